"""The scenes that every renderer draws: a glTF model each, with a .json of its camera and lights."""

import colorsys
import json
import math
from pathlib import Path

import numpy as np
import trimesh
from trimesh.transformations import random_rotation_matrix, translation_matrix
from trimesh.visual.material import PBRMaterial


def material(rgb, metallic, roughness):
    return PBRMaterial(
        baseColorFactor=[*map(float, rgb), 1.0],
        metallicFactor=float(metallic),
        roughnessFactor=float(roughness),
    )


def add(scene, vertices, faces, normals, look, transform=None):
    mesh = trimesh.Trimesh(vertices, faces, vertex_normals=normals, process=False)
    mesh.visual = trimesh.visual.TextureVisuals(material=look)
    name = f"m{len(scene.geometry)}"
    scene.add_geometry(mesh, node_name=name, geom_name=name, transform=transform)


def uv_sphere(rings, segments):
    t, p = np.meshgrid(
        np.linspace(0, np.pi, rings + 1), np.linspace(0, 2 * np.pi, segments + 1), indexing="ij"
    )
    vertices = np.stack([np.sin(t) * np.cos(p), np.cos(t), np.sin(t) * np.sin(p)], -1).reshape(-1, 3)
    a = np.arange(rings)[:, None] * (segments + 1) + np.arange(segments)
    b = a + segments + 1
    upper, lower = np.stack([a, a + 1, b], -1)[1:], np.stack([a + 1, b + 1, b], -1)[:-1]
    return vertices, np.concatenate([upper, lower]).reshape(-1, 3)


def sphere_grid():
    """49 spheres of 1,984 triangles on a floor."""
    scene = trimesh.Scene()
    floor = [[-12, 0, -12], [-12, 0, 12], [12, 0, 12], [12, 0, -12]]
    add(scene, floor, [[0, 1, 2], [0, 2, 3]], [[0, 1, 0]] * 4, material([0.5] * 3, 0, 0.8))
    vertices, faces = uv_sphere(32, 32)
    for i, j in np.ndindex(7, 7):
        look = material([0.8, 0.45, 0.25], j / 6, 0.1 + 0.9 * i / 6)
        add(
            scene,
            vertices * 0.5,
            faces,
            vertices,
            look,
            translation_matrix([(i - 3) * 1.5, 0.5, (j - 3) * 1.1]),
        )
    return scene


def pebbles():
    """2,000 distinct meshes of 80 triangles, so that nothing can be instanced, in 50 materials."""
    rng, scene, ball = np.random.default_rng(0), trimesh.Scene(), trimesh.creation.icosphere(1)
    looks = [
        material(colorsys.hsv_to_rgb(k / 50, 0.7, 0.8), k % 5 == 0, rng.uniform(0.3, 0.9)) for k in range(50)
    ]
    for k in range(2000):
        radii = rng.uniform(0.13, 0.22, 3)
        normals = ball.vertices / radii
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        place = translation_matrix([(k % 50 - 24.5) * 0.34, (k // 50 - 19.5) * 0.24, rng.uniform(-0.5, 0.5)])
        pose = place @ random_rotation_matrix(rng.random(3))
        add(scene, ball.vertices * radii, ball.faces, normals, looks[rng.integers(50)], pose)
    return scene


def light(position, intensity, color=(1, 1, 1), range=0):
    return {
        "position": list(map(float, position)),
        "color": list(color),
        "intensity": intensity,
        "range": range,
    }


def close_up(model):
    """An eye and a target for which a model fills the picture's height, and two lamps that suit its size."""
    low, high = trimesh.load(model, skip_materials=True).bounds
    centre, size = (low + high) / 2, np.linalg.norm(high - low)
    lamps = [light(centre + size * np.array(place), 20 * size**2) for place in ((-2, 2, 3), (2, 0, 3))]
    return (centre + size * np.array([0.2, 0.2, 0.85])).tolist(), centre.tolist(), lamps


def write_all(folder: Path, assets: Path | None, materials: Path | None, models=()) -> list[str]:
    """Write the workloads, and return their names. Those with a real model need its folder."""
    folder.mkdir(parents=True, exist_ok=True)
    names = []

    def write(name, model, eye, target, lights=(), **features):
        near, far = min(0.1, 0.1 * math.dist(eye, target)), max(100, 3 * math.dist(eye, target))
        camera = {"eye": eye, "target": target, "yfov": 45, "near": near, "far": far}
        described = {"model": str(folder / model), "camera": camera, "lights": list(lights), **features}
        (folder / f"{name}.json").write_text(json.dumps(described))
        names.append(name)

    for name, build in (("spheres.glb", sphere_grid), ("objects.glb", pebbles)):
        (folder / name).write_bytes(build().export(file_type="glb", include_normals=True))
    above, four = ([0, 8.5, 5.5], [0, 0, 0.5]), [light([x, 5, z], 30) for x in (-4, 4) for z in (-3, 4)]
    rainbow = [
        light(
            [(i - 3.5) * 1.5, 1.3, (j - 3.5) * 1.1],
            2.0,
            colorsys.hsv_to_rgb((i * 8 + j) * 0.381966 % 1, 0.8, 1),
            2.5,
        )
        for i, j in np.ndindex(8, 8)
    ]
    write("spheres", "spheres.glb", *above, four)
    write("lights", "spheres.glb", *above, rainbow)
    write("objects", "objects.glb", [0, 0, 12.3], [0, 0, 0], [light([-5, 3, 8], 120), light([5, -2, 8], 120)])
    if assets:
        sky = str(assets / "env/spruit_sunrise_1k_HDR.hdr")
        wicker, close = assets / "gltf/ClearcoatWicker.glb", ([0, 0.5, 0.95], [0, 0.5, 0])
        write("textured", wicker, *close, [light([-2, 2, 3], 30), light([2, 0, 3], 20)], maps=True)
        write("default", wicker, *close, environment=sky, maps=True)
        bottle = assets / "gltf/WaterBottle/WaterBottle.gltf"
        eye, target, lamps = close_up(bottle)
        write("bottle", bottle, eye, target, lamps, maps=True)
        write("bottle_default", bottle, eye, target, environment=sky, maps=True)
        # Open3D ignores its nodes' transforms, and Panda3D draws nothing of a model so small.
        spheres = trimesh.load(assets / "gltf/MetalRoughSpheresNoTextures.glb").apply_scale(1000)
        trimesh.Scene(spheres.dump()).export(folder / "dense.glb", include_normals=True)
        write("dense", "dense.glb", *close_up(folder / "dense.glb"))
        for model in models:
            write(model.stem, model.absolute(), *close_up(model)[:2], environment=sky, maps=True)
        if materials:
            sofa = materials / "gltf/GlamVelvetSofa.glb"
            write("sofa_default", sofa, *close_up(sofa)[:2], environment=sky, maps=True)
    write("shadows", "spheres.glb", *above, sun=[-0.5, -0.8, -0.33])
    write("arrays", "spheres.glb", *above, four, arrays=True)
    return names
