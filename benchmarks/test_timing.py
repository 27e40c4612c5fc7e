"""Timing verdicts against real clocks. Run on a quiet machine, with -s to see the figures."""

import time
from pathlib import Path

import pytest

import oneshade as osh
from oneshade.conformance import Harness, Targets, all_cases, scene_case
from oneshade.conformance.bench import Benchmark, workloads

FAULTS = Path(__file__).parents[1] / "tests/conformance/faults.py"
RUNS = 20

# Each wave is a little more work for every light.
WAVY = """struct Wavy : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) {
        var x = l.z;
        [ForceUnroll]
        for (int i = 0; i < WAVES; i++) x = 0.5 + 0.5 * sin(x + v.z);
        return s.base_color * x * l.z / PI;
    }

    override Lobes lobes(Surface s, float3 v) { return Lobes(); }
};"""


class Wavy:
    def __init__(self, waves):
        self.source = WAVY.replace("WAVES", str(waves))

    @osh.hookimpl
    def oneshade_shading_modes(self):
        return [osh.ShadingType("wavy", self.source)]


def timing(targets, scene="spheres"):
    case, harness = scene_case(scene, osh.load(scene)), Harness(targets)
    result = harness.run([case]).cases[0]
    harness.time(case, result)
    first, second = result.timings
    print(
        f"{scene}: {first.frame.wall * 1000:.1f} ms on {first.target}; {second.target} takes {second.ratio}"
    )
    return second


@pytest.mark.parametrize("scene", ["spheres", "many_lights", "torus"])
def test_vulkan_and_wgpu_are_within_15_percent(scene):
    with Targets(["vulkan:lavapipe", "webgpu:lavapipe"]) as targets:
        assert timing(targets, scene).verdict == "match"


def test_a_backend_made_50_percent_slower_is_flagged(tmp_path, monkeypatch):
    (tmp_path / "planted").write_text("slow")
    monkeypatch.setenv("PLANTED_FAULT", str(tmp_path / "planted"))
    plugin = osh.register(FAULTS)
    with Targets(["vulkan:lavapipe", "faulty:lavapipe"]) as targets:
        verdict = timing(targets).verdict
    osh.unregister(plugin)
    assert verdict == "mismatch"


def test_an_honest_backend_is_never_flagged():
    with Targets(["vulkan:lavapipe", "webgpu:lavapipe"]) as targets:
        assert "mismatch" not in [timing(targets, "sphere").verdict for _ in range(RUNS)]


def cost(waves, baseline=None):
    """In new processes, as each run of `oneshade bench` is."""
    plugin, bench = osh.register(Wavy(waves)), Benchmark(baseline=baseline)
    try:
        with Targets(["vulkan"], one_each=True) as targets:
            (found,) = bench.costs(workloads(["wavy"]), targets)
            print(f"{waves} waves: {found.ratio} of pbr; over the baseline {found.change}, {found.verdict}")
            return found, bench.baseline_of([found], targets)
    finally:
        osh.unregister(plugin)


def test_a_plugin_made_30_percent_slower_is_flagged():
    (before, baseline), (doubled, _) = cost(8), cost(16)
    waves = 8 + round(8 * 0.3 / (doubled.ratio.value / before.ratio.value - 1))
    after, _ = cost(waves, baseline)
    assert after.change.value == pytest.approx(1.3, abs=0.1)
    assert after.verdict == "regression"


def test_an_honest_plugin_is_never_flagged():
    _, baseline = cost(8)
    assert "regression" not in [cost(8, baseline)[0].verdict for _ in range(RUNS)]


def test_the_pixel_suite_takes_under_three_minutes_warm():
    for _ in ("cold", "warm"):
        started = time.perf_counter()
        with Targets() as targets:
            report = Harness(targets).run(all_cases())
        seconds = time.perf_counter() - started
        print(f"{seconds:.0f} s: {report.summary}")
    assert report.passed
    assert seconds < 180
