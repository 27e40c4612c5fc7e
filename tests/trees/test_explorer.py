"""BRDF Explorer's files as shading modes."""

import numpy as np
import pytest

import oneshade as osh
from oneshade import registry

UP = (0, 0, 1)
V, L = np.array([0.6, 0, 0.8]), np.array([-0.36, 0.48, 0.8])

EVERYTHING = """analytic
# A comment, with 'quotes' and a {
::begin parameters
float gain 0 1 2     # Its default is outside its range.
color tint .8 .5 2
bool turned 1
::end parameters

::begin shader
#define HALF 0.5
# Another comment.
const float PI = 3.0;
float twice = 2 * gain, unused, calls = max(0, -1);
float G(float x);
vec3 reflect(vec3 I, vec3 N) { calls += 1; return 2 * dot(I, N) * N - I; }  /* } */
float G(float x) { return x * HALF; }

vec3 BRDF(vec3 L, vec3 V, vec3 N, vec3 X, vec3 Y)
{
    float G = G(dot(reflect(L, N), V));
    mat3 frame = mat3(Y, -X, N);
    vec3 seen = turned ? frame * L : L * frame;
    float odd = pow(L.x, 3) + pow(L.x, 2) + mod(-0.25, 1) + atan(L.y, L.x) + fract(1.25);
    return mix(vec3(1), tint, HALF) * (twice * G + seen.y + odd + calls) / PI;
}
::end shader
::begin isFunc
This is not read.
::end isFunc
"""


def brdf_file(folder, value, name="mine", parameters="float k 0 1 .5"):
    """A file whose value is on line 7."""
    text = f"analytic\n::begin parameters\n{parameters}\n::end parameters\n::begin shader\n"
    text += f"vec3 BRDF(vec3 L, vec3 V, vec3 N, vec3 X, vec3 Y) {{\n  return {value};\n}}\n::end shader"
    (folder / f"{name}.brdf").write_text(text)
    return folder / f"{name}.brdf"


@pytest.mark.parametrize("turned", [True, False])
def test_glsl_keeps_its_meaning(plugin, tmp_path, backend, turned):
    (tmp_path / "All of it.BRDF").write_text(EVERYTHING, encoding="utf-8-sig", newline="\r\n")
    plugin(tmp_path / "All of it.BRDF")
    mirrored = L * (-1, -1, 1)
    odd = L[0] ** 3 + L[0] ** 2 + 0.75 + np.arctan2(L[1], L[0]) + 0.25
    total = 2 * 2 * 0.5 * mirrored @ V + (L[0] if turned else -L[0]) + odd + 1
    expected = (1 + np.array([0.8, 0.5, 2])) / 2 * total / 3 * L[2]
    found = osh.brdf("pbr", V, L, osh.Shading("all of it", turned=turned), backend=backend)
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_parameters_have_the_files_ranges(plugin, tmp_path):
    plugin(brdf_file(tmp_path, "vec3(k)", parameters="float k .25 4 1"))
    parameter = osh.Shading("mine").model.parameters["k"]
    assert (parameter.low, parameter.high, parameter.default) == (0.25, 4, 1)


def test_what_is_negative_or_not_finite_is_black(plugin, tmp_path, backend):
    plugin(brdf_file(tmp_path, "vec3(-k, k / L.x, L.x / L.y)"))
    assert not osh.brdf("pbr", UP, UP, "mine", backend=backend).any()


def test_a_file_takes_the_place_of_a_mode_of_its_name_while_it_is_registered(tmp_path):
    mine = osh.register(brdf_file(tmp_path, "vec3(k)", "lambert"))
    try:
        np.testing.assert_allclose(osh.brdf("pbr", UP, UP, "lambert"), 0.5)
    finally:
        osh.unregister(mine)
    assert registry.shading_modes.plugin_of("lambert") == "shading"


@pytest.mark.parametrize(
    "parameters", ["float k 0 1", "int k 0 1 1", "float k; 0 1 1", "float k 0 nan 1", "bool", "color k a b c"]
)
def test_a_bad_parameter_is_told_at_its_line(plugin, tmp_path, parameters):
    with pytest.raises(osh.Error, match=r"mine\.brdf:3: error: A parameter is written as"):
        plugin(brdf_file(tmp_path, "vec3(1)", parameters=parameters))


def test_bad_glsl_is_told_at_its_line(plugin, tmp_path):
    plugin(brdf_file(tmp_path, "vec3(kk)"))
    with pytest.raises(osh.ShaderError, match=r"mine\.brdf:7: error: .*'kk'"):
        osh.brdf("pbr", UP, UP, "mine")


def test_another_kind_of_file_is_refused(plugin, tmp_path):
    (tmp_path / "measured.brdf").write_bytes(bytes(range(256)))
    with pytest.raises(osh.Error, match="not a BRDF Explorer file"):
        plugin(tmp_path / "measured.brdf")


@pytest.mark.slow
def test_the_projects_own_files_agree_between_backends(plugin, shaders):
    directions = np.random.default_rng(0).normal(size=(2, 64, 3))
    directions[..., 2] = abs(directions[..., 2])
    files = sorted((shaders / "brdf-explorer").glob("*.brdf"))
    assert files
    for file in files:
        plugin(file)
        mode = osh.Shading(file.stem, **{"show_N": 1} if file.stem == "showVectors" else {})
        vulkan, webgpu = (osh.brdf("pbr", *directions, mode, backend=each) for each in ("vulkan", "webgpu"))
        assert vulkan.any() and np.isfinite(vulkan).all(), file.name
        np.testing.assert_allclose(webgpu, vulkan, rtol=1e-4, atol=1e-7, err_msg=file.name)
