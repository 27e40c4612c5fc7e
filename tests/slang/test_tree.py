"""Trees of files: where they are found, the macros that they get, and whose names win."""

import re

import pytest

from oneshade_slang import CompileError, Source, Unit, compile_unit, reflect, signature


@pytest.fixture
def tree(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path

    return write


def main(before, *values):
    stores = "".join(f"output[{index}] = {value};" for index, value in enumerate(values))
    entry = f'[shader("compute")] [numthreads(1, 1, 1)] void run() {{ {stores} }}'
    return f"{before}\nRWStructuredBuffer<uint> output;\n{entry}"


def numbers(source, *modules):
    """Those of four digits in the code."""
    code = compile_unit(Unit((source,), ("run",), modules), "wgsl").code.decode()
    return set(map(int, re.findall(r"(?<![\w.])\d{4}(?!\d)", code)))


def test_a_tree_as_editors_leave_it(tree):
    includes = '#include "..\\shared\\one.hlsli"\n#include <lib/two.h>\n# include "../shared/one.hlsli"'
    uses = "one()", "TWO", "three()", "four()", "five()", "LOCAL"
    root = tree(
        {
            "app/main.hlsl": main(
                f"module app;\n{includes}\nimport deep.my_three;\nimport oneshade.math;", *uses
            ),
            "app/lib/two.h": "#define TWO 9002",
            "shared/one.hlsli": b'#pragma once\r\n#include "a.slangh" // \xe9\r\nuint one() {return A;}',
            "shared/a.slangh": '#pragma once\n#include "one.hlsli"\n#define A 1001'.encode("utf-8-sig"),
            "first/lib/two.h": "#define TWO 1002".encode("utf-16"),
            "first/a.slangh": "#define A 9001",
            "second/lib/two.h": "#define TWO 9002",
            "second/deep/my-three.slang": 'module three; __include "four"; public uint three() { return N; }',
            "second/deep/four.slang": "implementing three; public uint four() { return N + 1; }",
            "second/oneshade/math.slang": "uint five() { return 1005; }",
        }
    )
    include, defines = [root / "first", root / "second"], {"N": 1003, "LOCAL": 1006, "PI": 3}
    assert numbers(Source.read(root / "app/main.hlsl", include, defines)) == set(range(1001, 1007))


def test_folders_and_macros_are_in_the_key_and_stay_with_their_source(tree, compiled):
    root = tree(
        {
            "main.slang": main("import common;", "common()"),
            "a/common.slang": "module common; public uint common() { return 1000 + K; }",
            "b/common.slang": "module common; public uint common() { return 2000 + K; }",
            "plugin.slang": "import common; uint NAME() { return common(); }",
        }
    )
    choices = [("a", 1, 1001), ("a", 2, 1002), ("b", 1, 2001)]
    for folder, k, expected in choices * 2:
        assert numbers(Source.read(root / "main.slang", [root / folder], {"K": k})) == {expected}
    assert len(compiled) == 3
    plugins = [
        Source.read(root / "plugin.slang", [root / folder], {"K": k, "NAME": f"f{n}"})
        for folder, k, n in choices
    ]
    together = main("#ifdef K\n#error\n#endif", "f1001()", "f1002()", "f2001()")
    assert numbers(Source(together), *plugins) == {1001, 1002, 2001}


def test_an_error_names_the_included_file_and_line(tree):
    root = tree({"main.slang": main("import a;"), "a.slang": '#include "b.h"', "in/b.h": "\nuint x = K + y;"})
    with pytest.raises(
        CompileError, match=re.escape(f"{root / 'in' / 'b.h'}:2: error: undefined identifier 'y'")
    ):
        numbers(Source.read(root / "main.slang", [root / "in"], {"K": 1, "L": None}))
    with pytest.raises(CompileError, match=r"a\.slang:1: error: .*b\.h"):
        numbers(Source.read(root / "main.slang"))


OWN = """static const uint PI = 1001;
struct Camera { uint zoom = 1002; float square; };
float square(float x) { return 1003; }"""


@pytest.mark.parametrize("how", [OWN, '#include "own.slang"', "import own;", "import between;"])
def test_an_authors_names_win_over_the_librarys(tree, how):
    between = "import oneshade; __exported import own; uint pi() { return PI; }"
    shot = "Camera shot(Camera c) { return c; } struct Shot { Camera c; Frame f; };"
    text = main(f"{how}\n{shot}", "PI", "shot({}).zoom", "uint(square(pow5(output[0])))")
    root = tree(
        {"main.slang": text, "own.slang": OWN, "between.slang": between, "plugin.slang": f"{how}\n{shot}"}
    )
    source = Source.read(root / "main.slang")
    assert numbers(source) == {1001, 1002, 1003}
    assert signature("shot", source).result.type_name == "Camera"
    assert signature("square", source).parameters[0].name == "x"
    camera = reflect("Shot", (Source.read(root / "plugin.slang"),)).fields[0]
    assert (camera.type_name, [field.name for field in camera.struct.fields]) == (
        "Camera",
        ["zoom", "square"],
    )


@pytest.mark.parametrize(
    ("before", "value"),
    [
        ("T square<T : IArithmetic>(T x) { return T(1001); }", "uint(square(float(output[0])))"),
        ("import packing;", "packSnorm2x16(float2(output[0]))"),  # Slang has one too.
        ("import first; import second;", "first() + second()"),
        ("import more;", "uint(max3(float4(output[0])))"),
        (
            """float square(float x) { return 1001; }
            float apply(functype(float) -> float f) { return f(output[0]); }""",
            "uint(apply(square))",
        ),
        (
            """float luminance(float4 c) { return 1001 * luminance(c.rgb); }
            float dim(float4 c) { float luminance = c.a; return luminance < 1 ? 0 : luminance; }""",
            "uint(luminance(float4(output[0])) + dim(output[0]))",
        ),
    ],
)
def test_an_authors_function_wins_even_as_a_worse_match_and_may_overload(tree, before, value):
    own = "import oneshade; static const uint PI = 1001; public uint {}() {{ return PI; }}"
    files = {f"{name}.slang": own.format(name) for name in ("first", "second")}
    files["more.slang"] = "import oneshade; float max3(float4 v) { return 1001 * max3(v.xyz); }"
    root = tree(files | {"packing.slang": "uint packSnorm2x16(float2 v) { return 1001; }"})
    assert numbers(Source(main(before, value), str(root / "main.slang"))) == {1001}


def test_a_plugin_need_not_make_public_what_generated_code_sets():
    plugin = Source("module velvet;\npublic struct Velvet { uint sheen; };\nuint helper() { return 1001; }")
    assert numbers(Source(main("", "Velvet(helper()).sheen")), plugin) == {1001}
