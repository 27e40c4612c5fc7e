"""A `.slang` file as a plugin, with no Python."""

import numpy as np
import pytest

import oneshade as osh
from oneshade import registry
from oneshade_lab.reloading import SourceWatcher

UP = (0, 0, 1)

KINDS = """
#include "levels.h"
struct Helper { float unused; };
// struct Commented : IBrdf
interface IMine : IBrdf {};
struct FlatGGXLobe2 : IMine { float3 eval(Surface s, float3 v, float3 l) { return LEVEL * GAIN * l.z; } };
namespace studio {
    struct Banded : IBrdf {
        float3 eval(Surface s, float3 v, float3 l) { return 0; }
        override float3 finish(Surface s, float3 v, LightSums sums) { return float3(0, 1, 0); }
    };
}
struct Chalk : IMaterial { void describe(inout Surface s) {} };
struct Slate : IMaterial, IBrdf {
    void describe(inout Surface s) {}
    float3 eval(Surface s, float3 v, float3 l) { return 0.125; }
};
struct NoFresnel : IFresnel { float3 eval(Surface s, float3 f0, float c) { return f0; } };
struct Halve : ITonemap { static float3 apply(float3 radiance) { return radiance / 2; } };
struct Glow : IAmbientLight { float3 radiance(float3 direction, float roughness) { return 1; } };
struct Dim : IPixelPass { Image radiance; float4 shade(Pixel p) { return radiance[p.xy] / 2; } };
struct Swap : IPixelPass { Image color; float4 shade(Pixel p) { return color[p.xy].grba; } };
"""


@pytest.fixture
def kinds(tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/levels.h").write_text("#define LEVEL 0.25")
    (tmp_path / "kinds.slang").write_text(KINDS)
    added = osh.register(tmp_path / "kinds.slang", include=[tmp_path / "headers"], defines={"GAIN": 2})
    yield str(tmp_path / "kinds.slang")
    osh.unregister(added)


def test_each_struct_is_offered_by_its_interface(kinds):
    catalogs = ("materials", "shading_modes", "terms", "lights", "passes")
    assert {name: getattr(registry, name).offered_by(kinds) for name in catalogs} == {
        "materials": ["chalk", "slate"],
        "shading_modes": ["banded", "flat_ggx_lobe2"],
        "terms": ["fresnel/no_fresnel", "tonemap/halve"],
        "lights": ["glow"],
        "passes": ["dim", "swap"],
    }
    np.testing.assert_allclose(osh.brdf("chalk", UP, UP, "flat_ggx_lobe2"), 0.5)
    np.testing.assert_allclose(osh.brdf("slate", UP, UP), 0.125)


def test_a_stylised_mode_and_passes_need_nothing_said_of_them(kinds, render):
    scene = osh.Scene(lights=[osh.Light("glow")])
    scene.add(osh.Mesh.box(), osh.Material("chalk", shading="banded"))
    frame = render(scene, passes=["dim", "swap"], tonemap="none")
    np.testing.assert_allclose(frame.radiance[24, 32, :3], (0, 0.5, 0), atol=1e-3)
    assert frame.color[24, 32, 0] > 100 and frame.color[24, 32, 1] == 0


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("float helper() { return 1; }", "offers nothing"),
        ("\nstruct Bad : IBrdf { oops x; };", r"mine\.slang:2: error: .*'oops'"),
        ("struct Lambert : IBrdf { float3 eval(Surface s, float3 v, float3 l) { return 0; } };", "Rename"),
    ],
)
def test_a_file_that_cannot_be_offered_says_why(tmp_path, text, said):
    (tmp_path / "mine.slang").write_text(text)
    with pytest.raises(osh.Error, match=said):
        osh.register(tmp_path / "mine.slang")
    assert str(tmp_path / "mine.slang") not in registry.added()


def test_a_plugin_can_add_a_kind_of_plugin_file(plugin, tmp_path):
    def load(path):
        source = "struct Grey : IBrdf { float3 eval(Surface s, float3 v, float3 l) { return %g; } };"
        return [osh.ShadingType("grey", source % float(path.read_text()))]

    (tmp_path / "level.grey").write_text("0.25")
    with pytest.raises(osh.Error, match=r"no known kind.*\.brdf"):
        plugin(tmp_path / "level.grey")
    plugin(registry.Offering([osh.PluginImporterType("grey", (".grey",), load)]))
    plugin(tmp_path / "level.grey")
    np.testing.assert_allclose(osh.brdf("pbr", UP, UP, "grey"), 0.25)


def test_the_lab_offers_what_a_file_holds_once_it_is_saved(tmp_path):
    mode = "struct %s : IBrdf { float3 eval(Surface s, float3 v, float3 l) { return 0; } };"
    file = tmp_path / "edited.slang"
    file.write_text(mode % "First")
    osh.register(file)
    watcher = SourceWatcher()
    try:
        for text, offered in (mode % "Second", ["second"]), ("broken {", ["second"]), (mode % "It", ["it"]):
            file.write_text(text)
            assert watcher.changed()
            watcher.reload()
            assert registry.shading_modes.offered_by(str(file)) == offered
            assert bool(watcher.problem) == text.startswith("broken")
    finally:
        osh.unregister(osh.register(file))
