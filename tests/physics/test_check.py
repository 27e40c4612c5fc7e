import json
import linecache
import re
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade import registry
from oneshade.cli import main
from oneshade.physics import check, checking
from oneshade.physics.checklist import items_named

pytestmark = pytest.mark.slow

# Drivers let a clamp's bounds cross. WGSL calls that an error.
UNPORTABLE = """
struct CrossedSlope : IPixelPass {
    Image radiance;
    float steepness(float x) { return clamp(x, 1.0, 0.5); }
    float4 shade(Pixel p) { return radiance[p.xy] + steepness(p.uv.x); }
};
"""

PEAKED = """
struct Peaked : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) { return 0.1 * l.z * clamp(v.z * l.z, 1.0, 0.5); }
};
"""

TWO_FACED = """
struct TwoFaced : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) {
        __target_switch { case wgsl: return 0.1 * l.z; default: return 0.2 * l.z; }
    }
};
"""


def run(*arguments):
    return CliRunner().invoke(main, ["check", "--no-gradients", *map(str, arguments)], catch_exceptions=False)


def test_all_built_ins_pass(tmp_path):
    result = run("--backend", "vulkan", "--json", tmp_path / "all.json")
    assert result.exit_code == 0, result.output
    report = {
        f"{row['kind']}/{row['name']}": row["findings"]
        for row in json.loads((tmp_path / "all.json").read_text())
    }
    assert {*registry.terms, *(f"mode/{name}" for name in registry.shading_modes)} <= report.keys()
    assert {f"material/{name}" for name in registry.materials} <= report.keys()

    # The published models' own faults, at their published sizes.
    for name, law, value in (
        ("mode/legacy_lambert", "energy", 3.1416),
        ("coupling/fresnel_mix", "energy", 1.83),
        ("masking/neumann", "weak furnace", 0.1),
    ):
        assert report[name][law]["verdict"] == "declared"
        assert report[name][law]["measured"] == pytest.approx(value, rel=0.01)
    assert "(3.14)" in result.output


def test_the_default_material_is_the_same_on_three_backends():
    (result,) = check("pbr:metallic=0.5", backends=["vulkan", "webgpu", "browser"])
    assert {finding.verdict for finding in result.findings.values()} == {"holds"}
    assert "backends" in result.findings


def test_a_difference_between_backends_fails(plugin):
    plugin(
        SimpleNamespace(
            oneshade_shading_modes=osh.hookimpl(lambda: [osh.ShadingType("two_faced", TWO_FACED)])
        )
    )
    result = run("two_faced", "--backend", "vulkan", "--backend", "webgpu")
    assert result.exit_code == 1
    assert "backends: eval differs by 4" in result.output
    assert "between vulkan and webgpu" in result.output


def test_wgsl_that_only_a_browser_rejects_is_traced_to_its_slang(plugin):
    plugin(SimpleNamespace(oneshade_passes=osh.hookimpl(lambda: [osh.PassType("crossed_slope", UNPORTABLE)])))
    assert run("crossed_slope", "--backend", "webgpu").exit_code == 0
    result = run("crossed_slope")
    assert result.exit_code == 1
    line = re.search(r"test_check.py:(\d+): error: WebGPU refuses constant bounds", result.output)[1]
    assert "float steepness(" in linecache.getline(__file__, int(line))


def test_the_check_of_everything_has_a_browser_build_each_brdf(plugin, monkeypatch):
    plugin(SimpleNamespace(oneshade_shading_modes=osh.hookimpl(lambda: [osh.ShadingType("peaked", PEAKED)])))
    monkeypatch.setattr(checking, "all_items", lambda: items_named("peaked"))
    (result,) = check()
    assert [failure.partition(":")[0] for failure in result.failures] == ["backends"]
    assert re.search(r"test_check.py:\d+: error: .*\n.*clamp\(v.z", result.findings["backends"].detail)


def test_a_mismatched_pair_is_told_what_it_breaks():
    result = run(
        "cook_torrance:distribution=beckmann,masking=smith_ggx_correlated,multiscatter=none",
        "--backend=vulkan",
    )
    assert result.exit_code == 1
    assert "weak furnace: ∫ G1" in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bekmann"], "Did you mean 'beckmann'?"),
        (["fresnel/ggx"], "fresnel/schlick"),
        (["cook_torrance:masking=smith"], "Unknown masking 'smith'"),
        (["ggx", "--backend", "vulcan"], "Did you mean 'vulkan'?"),
    ],
)
def test_bad_input_is_status_2_with_the_valid_names(arguments, message):
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.output
