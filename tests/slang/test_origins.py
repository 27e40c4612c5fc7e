import subprocess

import pytest
from msgspec.structs import replace

from oneshade_slang import CompileError, Source, Unit, compile_unit, origins, spirv

ROOT = """import inner.math;
RWStructuredBuffer<float> output;
[shader("compute")] [numthreads(1, 1, 1)] void run() {
    output[0] = twice(output[1]);
    output[2] = D_GGX(float3(output[3]), float2(0.5));
}"""


@pytest.fixture
def unit(tmp_path):
    """It imports a file that is named as one of the library's is."""
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/math.slang").write_text("float twice(float x) {\n\n    return x * 2.5;\n}")
    return Unit((Source("// First.\n"), Source(ROOT, str(tmp_path / "root.slang"), 10)), ("run",), lines=True)


def test_spirv_names_the_authors_lines_only_on_request(unit, tmp_path):
    code = compile_unit(unit, "spirv").code
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=code, check=True)
    module = spirv.Module(code)
    files = origins.spirv_files(module)
    marks = [each for body in module.functions.values() for each in body if each[0] == spirv.LINE]
    found = {(files[file], line) for _, file, line, _ in marks}
    root, imported = str(tmp_path / "root.slang"), str(tmp_path / "inner/math.slang")
    assert {(root, 13), (root, 14), (imported, 3)} <= found
    assert b".slang" not in compile_unit(replace(unit, lines=False), "spirv").code


def test_each_line_of_wgsl_has_an_origin(unit, tmp_path):
    program = compile_unit(unit, "wgsl")
    lines = dict(zip(program.code.decode().split("\n"), program.origins, strict=True))
    assert [origin for line, origin in lines.items() if "2.5" in line] == [
        (str(tmp_path / "inner/math.slang"), 3)
    ]
    assert [origin.line for line, origin in lines.items() if "= D_GGX" in line] == [14]
    assert b"#line" not in program.code


def test_an_error_keeps_its_line(unit, tmp_path):
    (tmp_path / "inner/math.slang").write_text("\nfloat twice(float x) { return y; }")
    with pytest.raises(CompileError, match=r"math\.slang:2: error"):
        compile_unit(unit, "spirv")
