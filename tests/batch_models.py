"""Seeded models for batches: lumpy balls, each within a metre of the origin and under one sun."""

from pathlib import Path

import numpy as np
import PIL.Image
import trimesh
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

SUN = 3.0  # Lux, along -z.


def _add_sun(tree):
    tree.setdefault("extensionsUsed", []).append("KHR_lights_punctual")
    tree["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": SUN}]}}
    tree["scenes"][0]["nodes"].append(len(tree["nodes"]))
    tree["nodes"].append({"extensions": {"KHR_lights_punctual": {"light": 0}}})


def model(seed, detail=4):
    """A .glb of up to 20 × 4^(detail + 1) triangles. Every other one has a map, 32 × 2^detail wide."""
    rng = np.random.default_rng(seed)
    mesh = trimesh.creation.icosphere(rng.integers(max(detail - 2, 1), detail + 2))
    round_points = mesh.vertices.copy()
    waves = np.sin(round_points @ rng.normal(0, 3, (3, 4))).mean(1, keepdims=True)
    mesh.vertices = round_points * (0.75 + 0.25 * waves)
    look = PBRMaterial(
        baseColorFactor=[*rng.uniform(0.2, 1, 3), 1.0], metallicFactor=0, roughnessFactor=rng.uniform(0.3, 1)
    )
    if seed % 2:
        blotches = PIL.Image.fromarray(rng.integers(0, 256, (16, 16, 3), np.uint8))
        look.baseColorTexture = blotches.resize((32 << detail,) * 2)
    mesh.visual = TextureVisuals(round_points[:, :2] / 2 + 0.5 if seed % 2 else None, look)
    return trimesh.Scene(mesh).export(file_type="glb", include_normals=True, tree_postprocessor=_add_sun)


def write_models(folder: Path, count, detail=4, broken_every=0):
    """Returns the good files, and those that are empty, cut short or not models at all."""
    folder.mkdir(parents=True, exist_ok=True)
    good, broken = [], []
    for index in range(count):
        path, data = folder / f"{index:04}.glb", model(index, detail)
        if broken_every and index % broken_every == broken_every - 1:
            data = (b"", data[: len(data) // 2], b"<html>Not found</html>")[len(broken) % 3]
            broken.append(path)
        else:
            good.append(path)
        path.write_bytes(data)
    return good, broken
