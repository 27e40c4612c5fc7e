import numpy as np
import pytest

import oneshade as osh

pytestmark = pytest.mark.slow


def test_every_map_and_every_kind_of_light_fit_webgpus_limits(render):
    """Every device refuses a pipeline past those limits, so it is enough that this draws."""
    rng = np.random.default_rng(0)
    names = [name for name in osh.Material().model.parameters if name.endswith("_map")]
    assert len(names) >= 16
    maps = {name: rng.uniform(0.5, 1, (4, 4, 4)) for name in names}
    material = osh.Material(**maps, metallic=0.5, anisotropy=0.5, emissive=0.1)
    scene = osh.Scene(environment=osh.Environment.studio())
    scene.add(osh.Mesh.sphere(segments=16), material)
    scene.lights.append(osh.DirectionalLight((0, -1, -1), shadows=True))
    scene.lights += [osh.PointLight(rng.uniform(1, 2, 3), intensity=2, range=4) for _ in range(40)]
    frame = render(scene, pipeline="deferred", antialias=4)
    assert np.isfinite(frame.radiance).all()
    assert frame.radiance[24, 32].min() > 0.05
