"""The pixel suite, on Vulkan and wgpu on lavapipe and on SwiftShader, and in a browser."""

from pathlib import Path

import pytest

import oneshade as osh
from drivers import FIVE
from oneshade import registry
from oneshade.conformance import all_cases, chart
from oneshade.render import OUTPUTS
from oneshade.testing import assert_conforms

pytestmark = pytest.mark.slow

CASES = all_cases()
EXAMPLES = Path(__file__).parents[2] / "examples"
MODES, PASSES = ("toon", "gooch", "matcap"), ("auto_exposure", "accumulate")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_five_targets_agree(case):
    report = assert_conforms(case, backends=FIVE)
    kinds = [check.kind for check in report.cases[0].checks if check.kind != "answer"]
    assert sorted(kinds) == ["across drivers", *["one driver"] * (len(FIVE) - 2)]


def test_a_model_with_8_bit_normal_maps_agrees(assets):
    assert_conforms(assets / "gltf/ClearcoatWicker.glb", backends=FIVE)


def test_everything_registered_is_covered():
    wanted = {*registry.terms, *(f"output/{name}" for name in OUTPUTS)}
    for kind, catalog in {
        "material": registry.materials,
        "mode": registry.shading_modes,
        "deformer": registry.deformers,
        "pass": registry.passes,
        "pipeline": registry.pipelines,
    }.items():
        wanted |= {f"{kind}/{name}" for name in catalog}
    assert wanted <= {name for case in CASES for name in (case.name, *case.covers)}


def test_the_stylised_and_temporal_examples_are_short_and_agree(plugin):
    for name in (*MODES, *PASSES, "worn_paint"):
        assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) < 60
        plugin(EXAMPLES / f"{name}.py")
    materials = [osh.Material(base_color=(0.6, 0.2, 0.1), roughness=0.4, shading=mode) for mode in MODES]
    scene = chart([*materials, osh.Material("worn_paint", spacing=4, shading="lambert")], passes=PASSES)
    scene.environment = None  # Its shaders would take most of the time.
    assert_conforms(scene, backends=FIVE)
