"""Vulkan does not promise integer images with four samples, so a device without them must do as well."""

from dataclasses import replace

import numpy as np
import pytest

import oneshade as osh
from oneshade import registry
from oneshade.device import Texture
from stills import difference, matte


class Lacking:
    """A real device that says it has no such images, and refuses them."""

    def __init__(self, device, adapter):
        self._device, self.adapter = device, adapter

    def __getattr__(self, name):
        return getattr(self._device, name)

    def create(self, resource):
        if isinstance(resource, Texture) and resource.samples > 1 and resource.format.endswith("uint"):
            raise osh.DeviceError(f"No {resource.format} has {resource.samples} samples.")
        self._device.create(resource)


@pytest.fixture
def renderers(plugin, backend):
    with osh.Renderer(backend, size=(48, 32)) as usual:
        real = usual.adapter
        offered = replace(real, backend="lacking", index=0, integer_samples=False)

        def open_device(adapter):
            return Lacking(registry.backends.find(real.backend).open(real), adapter)

        class Plugin:
            @osh.hookimpl
            def oneshade_backends(self):
                return [osh.BackendType("lacking", lambda: [offered], open_device, priority=-1)]

        plugin(Plugin())
        with osh.Renderer("lacking", size=(48, 32)) as lacking:
            yield usual, lacking


def ring():
    scene = osh.Scene(camera=osh.Camera.look_at((0, 2, 4)), lights=[osh.PointLight((2, 4, 2), intensity=60)])
    scene.add(osh.Mesh.torus(segments=16), material := matte((0.8, 0.4, 0.2)))
    return scene, material


def test_the_picture_is_the_same(renderers):
    scene, _ = ring()
    scene.options = {"pipeline": "forward"}
    usual = renderers[0].render(scene).color
    assert len(np.unique(usual[..., 3])) == 5  # From none to all of four samples.
    for pipeline in ("auto", "deferred"):
        scene.options = {"pipeline": pipeline}
        assert difference(usual, renderers[1].render(scene).color).max() <= 1

    # It shows a pixel's first sample, or else its centre, so the two differ along the outline.
    scene.options = {"passes": ["gbuffer:channel=base_color"]}
    usual, lacking = (renderer.render(scene).color for renderer in renderers)
    assert (usual[..., 3] > 0).mean() > 0.1
    assert (usual == lacking).all(2).mean() > 0.95


def test_gradients_need_none(renderers):
    scene, material = ring()
    renderer = renderers[1]
    renderer.configure(outputs=("radiance",))
    radiance = renderer.render(scene).radiance
    (gradient,) = renderer.backward(scene, np.ones_like(radiance), [(material, "base_color")])
    # Lambert's light is in proportion to its colour.
    np.testing.assert_allclose(gradient * material.base_color, radiance.sum((0, 1)), rtol=0.01)
