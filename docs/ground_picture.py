"""Draws docs/images/ground.png: python docs/ground_picture.py WaterBottle.gltf Avocado.gltf

Both models are Microsoft's, from Khronos's glTF sample models, and are in the public domain (CC0).
"""

import sys
from pathlib import Path

import numpy as np

import oneshade as osh

bottle, avocado = map(osh.load, sys.argv[1:])
scene = osh.Scene(environment=osh.Environment.studio(0.85))
for model, place, rotation, scale in [
    (bottle, (-0.02, 0, -0.03), (0, -45, 0), 1),
    (avocado, (0.09, 0, 0.11), (-78, -50, 0), 1.8),
    (avocado, (-0.14, 0, 0.08), (-66, 35, 0), 1.8),
]:
    node = scene.include(model, osh.transform(place, rotation, scale))
    alone = osh.Scene()
    alone.include(model, node.transform)
    node.transform = osh.transform((0, -alone.bounds[0, 1], 0)) @ node.transform

box = np.array([-0.5, 0.7, 0.45])
scene.lights.append(osh.RectLight(box, -box, (0.35, 0.35), (1, 0.96, 0.9), 13, shadows=True))
scene.camera = osh.Camera.look_at((0.05, 0.3, 0.9), (0.01, 0.1, 0), yfov=22)
with osh.Renderer(size=(1100, 560), ground=True, background="white") as renderer:
    renderer.render(scene).save(Path(__file__).parent / "images/ground.png")
