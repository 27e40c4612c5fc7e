"""Score oneshade against other renderers' pictures of the Khronos sample models.

    python benchmarks/fidelity.py ASSETS/fidelity/scenarios.json
    python benchmarks/fidelity.py ASSETS/fidelity/scenarios.json --pipeline path --against blender-cycles

The pictures are the thumbnails of KhronosGroup/glTF-Render-Fidelity. docs/accuracy.md has the method.
"""

import json
import statistics
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import click
import numpy as np
import PIL.Image

import oneshade as osh

SCROLL_BAR = 11  # Pixels. Two of the pictures caught their browser's.

environment = cache(osh.Environment.load)


@dataclass(frozen=True)
class Scenario:
    """One entry of scenarios.json, whose paths are relative to `folder`."""

    entry: dict
    folder: Path

    @property
    def name(self):
        return self.entry["name"].removeprefix("khronos-")

    def picture(self, renderer):
        """What another renderer drew, as RGBA bytes, or None if it has no picture of this."""
        if renderer not in self.entry["goldens"]:
            return None
        golden = self.entry["goldens"][renderer]
        with PIL.Image.open(self.folder / golden["file"]) as file:
            pixels = np.array(file.convert("RGBA"))
        if "scroll bars" in golden.get("note", ""):
            pixels[-SCROLL_BAR:] = pixels[:, -SCROLL_BAR:] = 0
        return pixels

    def scene(self):
        """The model with the scenario's camera, lighting and render options."""
        entry = self.entry
        scene = osh.load(self.folder / entry["model"])
        eye = np.array(entry["eye"])
        scene.camera = osh.Camera.look_at(eye, eye + entry["forward"], yfov=entry["verticalFoV"])
        scene.environment = environment((self.folder / entry["lighting"]).resolve())
        scene.options = {
            "size": entry["goldens"]["gltf-sample-viewer"]["size"],
            "tonemap": "aces",
            "background": "environment" if entry["renderSkybox"] else "transparent",
        }
        return scene


def scenarios(path):
    path = Path(path)
    return [Scenario(entry, path.parent) for entry in json.loads(path.read_text("utf-8"))["scenarios"]]


def drawn(renderer, scene, scale=1):
    """The scene's picture, rendered `scale` times as wide and reduced."""
    scene.options["size"] = [side * scale for side in scene.options["size"]]
    return np.asarray(PIL.Image.fromarray(renderer.render(scene).color).reduce(scale))


def difference(picture, reference):
    """The mean absolute difference in levels of 255, over the pixels that are opaque in both."""
    opaque = (picture[..., 3] == 255) & (reference[..., 3] == 255)
    return float(np.abs(picture[opaque, :3].astype(int) - reference[opaque, :3]).mean())


def overlap(picture, reference):
    """The silhouettes' intersection over their union, or None where a sky hides the reference's."""
    ours, theirs = picture[..., 3] > 127, reference[..., 3] > 127
    return None if theirs.all() else float((ours & theirs).sum() / (ours | theirs).sum())


def side_by_side(picture, reference):
    """Ours, theirs, and four times their difference, over grey."""
    ours, theirs = (128 + (each[..., :3] - 128.0) * (each[..., 3:] / 255) for each in (picture, reference))
    return PIL.Image.fromarray(
        np.hstack([ours, theirs, 4 * abs(ours - theirs)]).clip(0, 255).astype(np.uint8)
    )


def row(name, *values):
    formats = (".1f", ".1f", ".3f")
    cells = [
        "" if value is None else format(value, spec) for value, spec in zip(values, formats, strict=True)
    ]
    return f"| {' | '.join([name, *cells])} |"


@click.command(help=__doc__.partition("\n")[0])
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option("--against", default="gltf-sample-viewer", show_default=True, help="Whose pictures to match.")
@click.option("--beside", default="filament", show_default=True, help="Whose pictures to score the same way.")
@click.option("--backend")
@click.option("--pipeline")
@click.option("--samples", type=int, help="Paths per pixel, for the path pipeline.")
@click.option("--tonemap", help="In place of the scenarios' aces.")
@click.option("--scale", default=1, help="Render this many times as wide and reduce, as the others did.")
@click.option("--only", metavar="TEXT", multiple=True, help="The scenarios with this in their name.")
@click.option(
    "--pictures", type=click.Path(file_okay=False, path_type=Path), help="A folder for comparisons."
)
def main(file, against, beside, backend, scale, only, pictures, **options):
    chosen = [each for each in scenarios(file) if not only or any(text in each.name for text in only)]
    chosen = [each for each in chosen if against in each.entry["goldens"]]
    if not chosen:
        raise click.UsageError(f"No such scenario has a picture by {against}.")
    warnings.simplefilter("ignore", osh.OneshadeWarning)
    click.echo(f"| Scenario | oneshade | {beside} | Silhouette overlap |\n| --- | ---: | ---: | ---: |")
    scores = []
    with osh.Renderer(backend, **options) as renderer:
        for scenario in chosen:
            ours = drawn(renderer, scenario.scene(), scale)
            reference, peer = scenario.picture(against), scenario.picture(beside)
            peer_score = None if peer is None else difference(peer, reference)
            scores.append((difference(ours, reference), peer_score, overlap(ours, reference)))
            click.echo(row(scenario.name, *scores[-1]))
            if pictures:
                pictures.mkdir(parents=True, exist_ok=True)
                side_by_side(ours, reference).save(pictures / f"{scenario.name}.png")
    columns = ([value for value in column if value is not None] for column in zip(*scores, strict=True))
    click.echo(row("**Median**", *(statistics.median(column) if column else None for column in columns)))


if __name__ == "__main__":
    main()
