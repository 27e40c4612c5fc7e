"""Scenes that several tests share, so that they share shaders too."""

import numpy as np

import oneshade as osh


def noise(*shape, low=0.2, high=0.8):
    return np.random.default_rng(sum(shape)).uniform(low, high, shape)


def within(limit, errors):
    assert max(errors.values()) < limit, str(errors)


def ball(material):
    scene = osh.Scene()
    scene.add(osh.Mesh.sphere(segments=24), material)
    scene.lights.append(osh.DirectionalLight(direction=(-1, -1, -2), intensity=3))
    return scene


def painted():
    paint = osh.Material(base_color_map=noise(16, 16, 3), roughness=0.4)
    return ball(paint), [(paint, "base_color_map"), (paint, "roughness")]


def views(renderer, scene):
    cameras = [osh.Camera.look_at(eye, (0, 0, 0), yfov=35) for eye in ((0, 0, 4), (3, 2, 2))]
    return [(camera, renderer.render(scene, camera).radiance) for camera in cameras]
