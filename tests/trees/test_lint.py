"""`oneshade lint`, and the guide that takes a tree of shaders to CI."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from oneshade.cli import main

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
TREE = {
    "draw.hlsl": """
        struct Varyings { float4 position : SV_Position; float2 uv : TEXCOORD0; };
        Texture2D albedo; SamplerState linearSampler;
        Varyings VSMain(float3 p : POSITION) { Varyings o; o.position = float4(p, 1); o.uv = p.xy; return o; }
        float4 PSMain(Varyings i) : SV_Target { return albedo.Sample(linearSampler, i.uv); }
        float4 Tint(Varyings i) : SV_Target { return i.uv.xyxy; }
        Varyings Blend(Varyings a, Varyings b) { return a; }""",
    "sums/two.slang": """RWStructuredBuffer<uint> values;
        #include "part.slang"
        [numthreads(64, 1, 1)] void sound(uint i : SV_DispatchThreadID) { double_it(i); }
        [numthreads(64, 1, 1)] void waves(uint i : SV_DispatchThreadID) { values[i] = WaveActiveSum(i); }
        [numthreads(1024, 1, 1)] void wide(uint i : SV_DispatchThreadID) { values[i] = i; }""",
    "sums/part.slang": "void double_it(uint i) { values[i] *= 2; }",
    "helpers.slang": "float twice(float x) { return 2 * x; }",
    "broken.slang": "\nfloat thrice(float x) { return 3 * y; }",
    ".cache/hidden.slang": "not Slang",
}


def lint(*arguments):
    return CliRunner().invoke(main, ["lint", *map(str, arguments)], catch_exceptions=False)


def test_every_entry_point_has_a_row_and_every_finding_a_line(tmp_path):
    for name, text in TREE.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    result = lint(tmp_path, "--json", tmp_path / "rows.json")
    assert result.exit_code == 1 and "5 passed, 3 failed" in result.output
    rows = {
        (Path(row["file"]).name, row["entry"]): row
        for row in json.loads((tmp_path / "rows.json").read_text())
    }
    for sound in (
        ("draw.hlsl", "VSMain"),
        ("draw.hlsl", "PSMain"),
        ("draw.hlsl", "Tint"),
        ("two.slang", "sound"),
    ):
        assert rows.pop(sound)["passed"] == dict.fromkeys(
            ("check", "spirv", "wgsl", "webgpu", "browser"), True
        )
    assert rows.pop(("helpers.slang", None))["passed"] == {"check": True}
    places = {key: re.search(r"\w+\.slang:\d+", row["findings"][0])[0] for key, row in rows.items()}
    assert places == {
        ("broken.slang", None): "broken.slang:2",
        ("two.slang", "waves"): "two.slang:4",
        ("two.slang", "wide"): "two.slang:5",
    }


@pytest.mark.parametrize(
    "mention", ["// import old;", '/* #include "old.slang" */', "#if 0\nimport old;\n#endif"]
)
def test_a_broken_file_is_found_though_a_sound_one_mentions_it(tmp_path, mention):
    (tmp_path / "new.slang").write_text(f"{mention}\nfloat one() {{ return 1; }}")
    (tmp_path / "old.slang").write_text("float two() { return y; }")
    result = lint(tmp_path)
    assert result.exit_code == 1 and "old.slang:1: error" in result.output


def test_a_browser_is_left_out_unless_it_is_asked_for(monkeypatch):
    monkeypatch.setenv("ONESHADE_BROWSER", "no-such-browser")
    engine = ROOT / "examples/engine"
    result = lint(engine, "-I", engine, "-D", "GROUP=8")
    assert result.exit_code == 0 and "browser is left out" in result.output
    assert lint(engine, "-I", engine, "-D", "GROUP=8", "--backend", "browser").exit_code == 2


def test_a_folder_with_no_shaders_does_not_pass(tmp_path):
    result = lint(tmp_path)
    assert result.exit_code == 2 and "holds no .slang or .hlsl file" in result.output


def test_a_real_tree_has_findings_only_at_its_own_lines(shaders, tmp_path):
    falcor = shaders / "falcor"
    assert lint(falcor, "-I", falcor, "--backend", "webgpu", "--json", tmp_path / "rows.json").exit_code == 1
    rows = json.loads((tmp_path / "rows.json").read_text())
    assert [row["findings"] for row in rows if row["file"].endswith("/AnisotropicGGX.slang")] == [[]]
    for finding in (each for row in rows for each in row["findings"]):
        assert re.match(rf"{re.escape(str(falcor))}/[\w/.]+:\d+: (fatal )?error: ", finding)


FAILING = """
[Test] void adds() { print("sum {}", 1 + 1);
    assert(1 + 1 == 3); }
namespace inner { [Test] void nested() {} }
void is_no_test() { assert(false); }
"""


def test_the_guides_tests_pass_and_a_failing_one_shows_its_line(tmp_path):
    shutil.copytree(ROOT / "examples/engine", tmp_path / "engine")
    guide = (ROOT / "docs/test-your-shaders.md").read_text()
    for language, name in {
        "python": "test_engine.py",
        "slang": "test_color.slang",
        "ini": "pytest.ini",
    }.items():
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", guide, re.DOTALL)[1])
    (tmp_path / "test_failing.slang").write_text(FAILING)
    command = [sys.executable, "-m", "pytest", "-rA", "-p", "no:hypothesispytest"]
    environment = os.environ | {"ONESHADE_DRIVERS": "", "ONESHADE_BROWSER": "no-such-browser"}
    said = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    assert "2 failed, 7 passed" in said, said
    for backend in "vulkan", "webgpu":
        assert f"PASSED test_color.slang::white_has_a_luma_of_one[{backend}]" in said
        assert f"FAILED test_failing.slang::adds[{backend}]" in said
    assert "test_failing.slang:3: assert" in said and "sum 2" in said
