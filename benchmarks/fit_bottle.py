"""Recovers WaterBottle's colour, roughness and normal maps from 16 views and flat first guesses.

    python benchmarks/fit_bottle.py [--height 192] [--texels 128] [--steps 60] [--photographs] [-o sheet.png]

The views show the model's own 2048x2048 maps, in the default studio. It prints the error of those views, of
four that the fit did not see, and of the maps where they are seen. ONESHADE_ASSETS names the models' folder.
"""

import argparse
import os
from pathlib import Path

import numpy as np

import oneshade as osh
from oneshade.color import from_srgb, to_srgb
from oneshade.pictures import Tile, sheet
from oneshade_fit.targets import compared

FLAT = {"base_color_map": (0.5, 0.5, 0.5), "roughness_map": (0.5,), "normal_map": (0.5, 0.5, 1)}


def true_map(material, name, side):
    """Linear, and averaged down to the size that is fitted."""
    texels = getattr(material, name).image.pixels[..., :3] / np.float32(255)
    texels = {"base_color_map": from_srgb(texels), "roughness_map": texels[..., 1:2]}.get(name, texels)
    return texels.reshape(side, len(texels) // side, side, len(texels) // side, -1).mean((1, 3))


def unit(normal_map):
    vectors = 2 * normal_map - 1
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def share(found, wanted, weights=1):
    return float(np.sqrt((weights * (found - wanted) ** 2).sum() / (weights * wanted**2).sum()))


def recover(assets, height, side, steps, photographs=False, backend=None, **more):
    """The errors by name, and the tiles of a sheet."""
    scene = osh.load(Path(assets) / "gltf/WaterBottle/WaterBottle.gltf")
    (bottle,), size = scene.materials, (height * 5 // 8, height)
    renderer = osh.Renderer(backend, size=size, outputs=["radiance", "color"])
    square = height, height  # A narrow frame would be filled by the bottle's bounding sphere.
    cameras = osh.Orbit(16, (-50, 50)).cameras(scene, square) + osh.Orbit(4, 20).cameras(scene, square)
    wanted = list(renderer.render_views(scene, cameras))
    truths = {name: true_map(bottle, name, side) for name in FLAT}
    bottle.update(**{name: np.tile(texel, (side, side, 1)) for name, texel in FLAT.items()})
    wrt = [(bottle, name) for name in FLAT]
    ones = np.ones((*size[::-1], 3))
    seen = sum(renderer.backward(scene, ones, wrt, camera)[0] for camera in cameras[:16]).sum(
        2, keepdims=True
    )

    views = [(each.camera, each.color if photographs else each.radiance) for each in wanted[:16]]
    result = osh.fit(scene, views, wrt, steps=steps, backend=backend, **more)

    found = np.array([each.radiance for each in renderer.render_views(scene, cameras)])
    wanted = np.array([each.radiance for each in wanted])
    errors = {"views": share(found[:16], wanted[:16]), "other views": share(found[16:], wanted[16:])}
    tiles = [tile for index in (3, 8, 17) for tile in compared(wanted[index], found[index], f"view {index}")]
    for (name, truth), texels in zip(truths.items(), result.values, strict=True):
        # Each texel counts for as much light as it sends to the views.
        errors[name] = share(*(map(unit, (texels, truth)) if name == "normal_map" else (texels, truth)), seen)
        for label, each in ((name, truth), ("fit", texels), ("seen", seen / np.quantile(seen, 0.9))):
            shown = to_srgb(each) if name == "base_color_map" else each
            pixels = np.broadcast_to(255 * shown.clip(0, 1), (side, side, 3)).astype(np.uint8)
            tiles.append(Tile(pixels.repeat(max(256 // side, 1), 0).repeat(max(256 // side, 1), 1), label))
    return errors, tiles


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--height", type=int, default=192)
    parser.add_argument("--texels", type=int, default=128)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--photographs", action="store_true", help="fit to 8-bit pictures")
    parser.add_argument("--backend")
    parser.add_argument("-o", "--output", default="out/bottle.png")
    given = parser.parse_args()
    errors, tiles = recover(
        os.environ["ONESHADE_ASSETS"],
        given.height,
        given.texels,
        given.steps,
        given.photographs,
        given.backend,
    )
    print(", ".join(f"{name} {error:.1%}" for name, error in errors.items()))
    Path(given.output).parent.mkdir(parents=True, exist_ok=True)
    sheet(tiles, 6).save(given.output)
