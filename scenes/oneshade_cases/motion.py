"""Meshes that are moved by the built-in deformers."""

import numpy as np

import oneshade as osh
from oneshade_cases.listing import Cases

cases = Cases()


@cases.add("deformers", covers=("deformer/skin", "deformer/morph"))
def bar() -> osh.Scene:
    """A bar that swells by morph targets and bends by a skin, with its shadow."""
    ball = osh.Mesh.sphere(1, 32)
    rest = ball.replace(
        positions=ball.positions * (1.5, 0.3, 0.3), colors=np.full((len(ball.positions), 3), 0.8)
    )
    x = rest.positions[:, :1]
    swelling = np.hstack([rest.positions * (0, 1, 1) * np.cos(4 * x), 0 * x])
    tint = np.hstack([0 * x, x / 3 - 0.5, -x / 3 - 0.5, 0 * x])
    swollen = rest.deformed("morph", offsets=[swelling, tint], weights=[(0.4, 0), (0.7, 3)])
    share = np.clip(x + 0.5, 0, 1)
    joints = np.broadcast_to((0, 1, 0, 0), (len(x), 4))
    influences = np.stack([joints, np.hstack([1 - share, share, 0 * x, 0 * x])], 1)
    bent = swollen.deformed(
        "skin", joints=osh.transform(rotation=[(0, 20, -10), (30, 0, 50)])[:, :3], influences=influences
    )
    scene = osh.Scene(camera=osh.Camera.look_at((0, 2, 5), (0, 0.5, 0), yfov=30))
    matte = osh.Material(shading="lambert", base_color=0.7)
    scene.add(osh.Mesh.plane(5), matte)
    scene.add(bent, matte, osh.transform((0, 0.5, 0)))
    scene.lights.append(osh.DirectionalLight((0.3, -0.8, -0.5), intensity=3, shadows=True))
    return scene
