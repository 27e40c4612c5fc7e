import re
import subprocess

import pytest

from oneshade_slang import CompileError, Source, Unit, compile_unit, compile_units, compiler_version, reflect


def wgsl(unit):
    return compile_unit(unit, "wgsl").code.decode()


def error(unit, target="wgsl"):
    with pytest.raises(CompileError) as caught:
        compile_unit(unit, target)
    return str(caught.value)


@pytest.mark.parametrize(
    ("target", "sign"),
    [("wgsl", b"fn run("), ("glsl", b"#version"), ("hlsl", b"void run("), ("metal", b"[[kernel]]")],
)
def test_text_targets(kernel, target, sign):
    code = compile_unit(kernel("1234", file="where.py"), target).code
    assert sign in code and b"1234" in code
    assert b"#line" not in code and b"\0" not in code


def test_spirv_is_valid_version_1_3_and_keeps_entry_names(kernel):
    code = compile_unit(kernel(), "spirv").code
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=code, check=True)
    assert code[4:8] == bytes([0, 3, 1, 0])
    assert b"run\0" in code


def test_version_is_known():
    assert re.fullmatch(r"20\d\d\.[\d.]+", compiler_version())


def test_modules_are_visible_and_may_be_repeated(kernel):
    module = Source("uint fromModule() { return 4242; }")
    assert "4242" in wgsl(kernel("fromModule()", modules=(module, module)))


def test_a_module_of_an_earlier_unit_is_not_visible(kernel):
    wgsl(kernel("secret()", modules=(Source("uint secret() { return 1; }"),)))
    assert "secret" in error(kernel("secret()"))


def test_units_keep_their_order_and_are_compiled_once(kernel, compiled):
    units = [kernel(str(7000 + index)) for index in range(4)]
    programs = compile_units([*units, units[0]], "wgsl")
    assert [re.search(rb"700\d", program.code)[0][-1:] for program in programs] == b"0 1 2 3 0".split()
    assert len(compiled) == 4
    assert len(set(programs)) == len({program.key for program in programs}) == 4


def test_an_error_names_the_file_and_line_of_its_part(kernel):
    generated = Source("static const uint A = 1;\r\nstatic const uint B = 2;\n", "<generated>")
    written = Source("\nuint f()\n{\n    return misspelt;\n}", r"C:\my plug-ins\é.py", 40)
    message = error(Unit((generated, written, *kernel().parts), ("run",)))
    assert message.splitlines()[:3] == [
        r"C:\my plug-ins\é.py:43: error: undefined identifier 'misspelt'.",
        "    return misspelt;",
        "           ^",
    ]
    assert "\x1b" not in message


def test_an_error_in_a_module_names_where_it_stands_now(kernel):
    for line in (7, 90):
        module = Source("uint f() { return misspelt; }", "plugin.py", line)
        assert error(kernel(modules=(module,))).startswith(f"plugin.py:{line}: error:")


def test_an_error_in_an_import_names_that_file_and_goes_when_mended(kernel, tmp_path):
    helper = tmp_path / "helper.slang"
    unit = kernel("help()", "import helper;", tmp_path / "main.slang")
    assert error(unit).startswith(f"{tmp_path / 'main.slang'}:1: error: cannot open file 'helper.slang'")
    helper.write_text("\n\nuint help() { return misspelt; }", encoding="utf-8-sig")
    assert error(unit).startswith(f"{helper}:3: error:")
    helper.write_text("uint help() { return 555; }", encoding="utf-8-sig")
    assert "555" in wgsl(unit)


def test_each_folder_has_its_own_imports(kernel, tmp_path):
    for name in ("111", "222"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "helper.slang").write_text(f"uint help() {{ return {name}; }}")
        assert name in wgsl(kernel("help()", "import helper;", tmp_path / name / "main.slang"))
    assert "cannot open" in error(kernel("help()", "import helper;"))


def test_missing_entry_point_and_unknown_target(kernel):
    assert "no entry point 'walk' in plugin.py" in error(Unit(kernel(file="plugin.py").parts, ("walk",)))
    assert "spirv, wgsl" in error(kernel(), "dxil")


def test_a_modules_own_names_win_over_the_librarys():
    """So that a name which the library gains later breaks no plugin."""
    text = """struct BsdfSample { float a, b; };
    static const int FAR_AWAY = 3;
    struct Own { BsdfSample all[FAR_AWAY]; };"""
    assert reflect("Own", (Source(text),)).size == 24
