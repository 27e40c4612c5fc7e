"""How near lobe tables are to the path tracer, and what they cost. With `-s`, it prints the figures."""

import os
import time
from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
from lighting import brdfs
from lighting.integrals import ball

TAN = (0.8, 0.6, 0.4)

# The fit was developed with the BRDFs of tests/lighting/brdfs.py. These had no part in that.
UNSEEN = {
    # Dür 2006, turned by 30 degrees.
    "ward_dur": """struct WardDur : IBrdf {
        float3 eval(Surface s, float3 v, float3 l) {
            let h = v + l;
            let slope = float2(0.866 * h.x + 0.5 * h.y, 0.866 * h.y - 0.5 * h.x) / (h.z * float2(0.35, 0.15));
            let gloss = exp(-dot(slope, slope)) / (4 * PI * 0.35 * 0.15 * v.z);
            return s.base_color * (0.1 * l.z / PI + 0.7 * gloss);
        }
    };""",
    # Koenderink and Pont 2003, over a dark body.
    "asperity": """struct Asperity : IBrdf {
        float3 eval(Surface s, float3 v, float3 l) {
            return (0.15 * s.base_color / PI + 0.08 / (v.z + l.z)) * l.z;
        }
    };""",
    # Belcour et al. 2014: microfacets about the back vector.
    "beads": """struct Beads : IBrdf {
        float3 eval(Surface s, float3 v, float3 l) {
            return s.base_color * (0.1 / PI + 0.8 * DV_GGX(float3(-v.xy, v.z), l, 0.15)) * l.z;
        }
    };""",
    "front_and_back": """struct FrontAndBack : IBrdf {
        float3 eval(Surface s, float3 v, float3 l) {
            let front = 102 / (2 * PI) * pow(saturate(dot(float3(-v.xy, v.z), l)), 100);
            let back = 12 / (2 * PI) * pow(saturate(dot(v, l)), 10);
            return (0.4 * front + 0.5 * s.base_color * back) * l.z;
        }
    };""",
}
MATERIALS = {
    **{name: {"roughness": 0.4, "shading": name} for name in [*brdfs.SOURCES, *UNSEEN]},
    "disney, half metal": {"roughness": 0.25, "metallic": 0.5, "shading": "disney"},
    "anisotropy": {"metallic": 1, "roughness": 0.4, "anisotropy": 0.5},
    "sheen": {"base_color": 0.1, "roughness": 0.8, "sheen_color": 1, "sheen_roughness": 0.5},
    "blinn_phong": {"metallic": 0.5, "roughness": 0.4, "shading": "blinn_phong"},
}


class Modes:
    @osh.hookimpl
    def oneshade_shading_modes(self):
        return [osh.ShadingType(name, source) for name, source in (brdfs.SOURCES | UNSEEN).items()]


@pytest.fixture(scope="module")
def renderer():
    modes = osh.register(Modes())
    with osh.Renderer() as renderer:
        yield renderer
    osh.unregister(modes)


@pytest.fixture(scope="module")
def environments():
    if "ONESHADE_ASSETS" not in os.environ:
        pytest.skip("ONESHADE_ASSETS is not set")
    paths = sorted(Path(os.environ["ONESHADE_ASSETS"], "env").iterdir())
    return {path.stem: osh.Environment.load(path) for path in paths}


@pytest.mark.parametrize("name", MATERIALS)
def test_accuracy(renderer, environments, name):
    material, errors = osh.Material(**{"base_color": TAN} | MATERIALS[name]), {}
    renderer.configure(size=(20, 20), antialias=1, outputs=("radiance",))
    for label, environment in environments.items():
        scene = ball(material, environment=environment)
        renderer.configure(pipeline="forward", samples=None)
        drawn = renderer.render(scene).radiance
        renderer.configure(pipeline="path", samples=2048)
        traced = renderer.render(scene).radiance
        errors[label] = abs(drawn - traced).sum() / traced.sum()
    print(f"\n{name}:", *(f"{label} {error:.1%}" for label, error in errors.items()), end="")
    assert max(errors.values()) < 0.1


def cpu_ms(work, rounds=5):
    times = []
    for step in range(rounds + 2):
        start = time.process_time()
        work(step)
        times.append(time.process_time() - start)
    return 1e3 * np.median(times[2:])


@pytest.mark.parametrize("mode", ["disney", "retro", "ward"])
@pytest.mark.parametrize("mapped", [False, True], ids=["plain", "mapped"])
def test_cost(renderer, mode, mapped):
    """In CPU time, under default options: a frame beside one of `pbr`, and the move of a slider."""
    random = np.random.default_rng()  # Unseeded, so that no earlier run has cached the slider's tables.
    color, packed = map(
        osh.Texture, random.integers(40, 255, (2, 32, 32, 3), np.uint8).repeat(16, 1).repeat(16, 2)
    )
    maps = {"base_color_map": color, "roughness_map": packed, "metallic_map": packed} if mapped else {}
    material = osh.Material(**maps, shading=mode)
    scenes = [osh.Scene(), osh.Scene()]
    for scene, each in zip(scenes, (osh.Material(**maps), material), strict=True):
        scene.add(osh.Mesh.sphere(), each)
    with osh.Renderer(size=(1280, 720)) as first, osh.Renderer(size=(1280, 720)) as second:
        pbr, own = cpu_ms(lambda _: first.render(scenes[0])), cpu_ms(lambda _: second.render(scenes[1]))

        def slide(_):
            material.base_color = random.uniform(0.5, 1)
            second.render(scenes[1])

        second.size = (16, 16)
        print(
            f"\n{mode}, {mapped=}: {own:.0f} ms, {own / pbr:.2f} of pbr's; an edit {cpu_ms(slide):.0f} ms",
            end="",
        )
