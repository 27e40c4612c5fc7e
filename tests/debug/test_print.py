"""`print`, `assert` and `printf` in functions: what they say, and that other builds are without them."""

import numpy as np
import pytest

import oneshade as osh
from oneshade_slang import Source, Unit, compile_unit

SPEAKS = r"""float speaks(float x, int3 v) {
    print("x {} v {} 100%s {0} <b>\"print(1)\"", x, v);
    for (int i = 0; i < 3; i++) print("turn {}", i);
    print("{} {} {} {}", float2x3(1, 2, 3, 4, 5, 0.1), v > 1, 4000000000u, vector<int, 2>(-1, 1));
    if (x < 0) print("never"); else assert(x < 2,
        "too large: {}", x);
    assert(v > 0);  // print("in a comment");
    printf("%5.2f, %d%% {}\n", x, v.x);
    print(x * 2);
    return x;
}"""


@pytest.fixture
def written(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_each_site_tells_its_values_line_and_count(backend, written):
    file = written("speaks.slang", SPEAKS)
    # Five is no multiple of a thread's calls or of a group's threads.
    messages = osh.Function(file, "speaks").debug(np.arange(5.0), [1, 2, 3], backend=backend)
    assert {each.file for each in messages} == {str(file)}
    assert [(each.kind, each.line, each.text, each.count, each.element) for each in messages] == [
        ("print", 2, 'x 0.0 v (1, 2, 3) 100%s {0} <b>"print(1)"', 5, (0,)),
        ("print", 3, "turn 0", 15, (0,)),
        ("print", 4, "((1.0, 2.0, 3.0), (4.0, 5.0, 0.1)) (false, true, true) 4000000000 (-1, 1)", 5, (0,)),
        ("print", 8, " 0.00, 1% {}", 5, (0,)),
        ("print", 9, "x * 2 = 0.0", 5, (0,)),
        ("assert", 5, "x < 2: too large: 2.0", 3, (2,)),
    ]
    assert [each.values for each in messages[-1].samples] == [(2,), (3,), (4,)]


def test_a_flood_is_counted_and_a_late_element_is_found(backend, written):
    x = np.zeros((300, 1000))  # More than one dispatch.
    x[299, 7] = 9
    messages = osh.Function(written("speaks.slang", SPEAKS), "speaks").debug(x, [1, 2, 3], backend=backend)
    assert [each.count for each in messages] == [300_000, 900_000, 300_000, 300_000, 300_000, 1]
    assert max(len(each.samples) for each in messages) == 8
    assert messages[-1].element == (299, 7)


def test_imported_and_included_files_speak_from_where_they_now_are(backend, tmp_path):
    for folder in (tmp_path / "first", tmp_path / "copy"):
        folder.mkdir()
        (folder / "helper.slang").write_text('module helper;\npublic void help() { print("help"); }')
        (folder / "check.h").write_text(
            '#define CHECK(x) assert(x, \\\n "checked")\n\nvoid h() { print("h"); }'
        )
        (folder / "main.slang").write_text(
            'import helper;\n#include "check.h"\n[Test] void run() { help(); h(); CHECK(1 > 2); }'
        )
        messages = osh.Function(folder / "main.slang", "run").debug(backend=backend)
        expected = [("helper.slang", 2), ("check.h", 4), ("main.slang", 3)]
        assert [(each.file, each.line) for each in messages] == [(str(folder / f), n) for f, n in expected]


def test_generic_code_and_macros_that_pass_a_format_on(backend):
    source = """#define LOG(...) printf(__VA_ARGS__)
        #define SHOW(v) print(#v " is {}", v)
        #define CHECK assert
        void twice<T : __BuiltinFloatingPointType>(T x) { print("{}", x + x); }
        void f(float x) { LOG("%s %03d", "Name", -7); SHOW(x); twice(half(x));
            CHECK(x > 2); CHECK(x > 3, "only {}", x); }"""
    messages = osh.Function(source, "f").debug(1.5, backend=backend)
    assert [each.text for each in messages] == ["Name -07", "x is 1.5", "3.0", "x > 2", "x > 3: only 1.5"]


def test_a_macro_speaks_where_it_is_used_and_a_method_named_print_leaves_ours(backend, written):
    source = """#define CHECK(c) do { assert(c); } while (false)
        #define POSITIVE(v) CHECK(v > 0)
        struct Hit { float t; void print() { print("public t {}", t); } void show() { print(); } };
        void f(float x) {
            static_assert(sizeof(Hit) == 4, "one float");
            POSITIVE(x);
            CHECK(max(x, 1) > 90);
            Hit(x).show();
        }"""
    messages = osh.Function(written("f.slang", source), "f").debug(np.arange(-19, 81), backend=backend)
    assert [(each.line, each.text, each.count) for each in messages] == [
        (6, "x > 0", 20),
        (7, "max(x, 1) > 90", 100),
        (3, "public t -19.0", 100),
    ]
    assert ("on vulkan alone" in str(messages)) == (backend != "vulkan") != messages.checks_undefined


def test_an_assertion_may_not_rest_on_an_undefined_result():
    source = "void f(float x) { let y = log(x); assert(y != y || y < 9); assert(sqrt(x) != 7); }"
    assert [each.text[:10] for each in osh.Function(source, "f").debug(-1, backend="vulkan")] == [
        "sqrt(-1.0)"
    ]


def test_an_authors_own_print_and_assert_win(backend, written):
    written("own.slang", "static float total = 0;\nvoid\nprint<T : IFloat>(String text, T x) { total += 1; }")
    written("own.h", "#define assert(x) total += 10")
    text = 'import own;\n#include "own.h"\nfloat f(float x) { print("x", x); assert(false); return total; }'
    function = osh.Function(written("main.slang", text), "f")
    assert function(0, backend=backend) == 11
    assert function.debug(0, backend=backend) == []


def test_a_kernel_speaks_by_thread_with_every_group_and_buffer_taken(backend):
    """WebGPU has four groups and eight storage buffers, and the channel needs a buffer too."""
    kernel = osh.Kernel("""struct Two { RWStructuredBuffer<float> x; RWStructuredBuffer<float> y; };
        ParameterBlock<Two> a, b, c, d;
        float sum(Two two) { return two.x[0] + two.y[0]; }
        [numthreads(2, 2, 1)] void main(uint3 group : SV_GroupID, uint lane : SV_GroupIndex) {
            if (group.x == 1 && lane == 3) printf("sum %g\\n", sum(a) + sum(b) + sum(c) + sum(d));
        }""")
    two = {"x": np.ones(1, "f4"), "y": np.ones(1, "f4")}
    (message,) = kernel.debug(groups=2, backend=backend, **dict.fromkeys("abcd", two))
    assert (message.text, message.count, message.element) == ("sum 8", 1, (3, 1, 0))


@pytest.mark.parametrize("type_", ["uint", "int3"])
def test_a_kernel_may_take_its_thread_in_any_type_and_wait_at_a_barrier(backend, type_):
    kernel = osh.Kernel(f"""RWStructuredBuffer<float> words; groupshared float kept[4];
        [numthreads(4, 1, 1)] void main({type_} id : SV_DispatchThreadID) {{
            kept[id.x] = id.x; assert(id.x != 2);
            GroupMemoryBarrierWithGroupSync();
            words[id.x] = kept[3 - id.x];
        }}""")
    (message,) = kernel.debug(groups=1, backend=backend, words=np.zeros(4, "f4"))
    assert (message.kind, message.element) == ("assert", (2, 0, 0))


def test_a_wrong_count_of_values_is_an_error_at_its_line(written):
    file = written(
        "wrong.slang", '#if 0\nprint("{}");\n#endif\nfloat f(float x) {\nprint("{} {}", x); return x; }'
    )
    for call in (osh.Function(file, "f"), osh.Function(file, "f").debug):
        with pytest.raises(osh.ShaderError, match=r"wrong\.slang:5: .*takes 2 values.* has 1"):
            call(1)


@pytest.mark.parametrize("target", ["spirv", "wgsl", "glsl", "hlsl", "metal"])
def test_an_ordinary_build_is_the_same_without_them(target):
    entry = """RWStructuredBuffer<float> out;
        [shader("compute")] [numthreads(1, 1, 1)] void compute() { out[0] = speaks(out[1], int3(out[2])); }"""
    silent = "float speaks(float x, int3 v) { return x; }"
    with_them, without = (Unit((Source(text + entry),), ("compute",)) for text in (SPEAKS, silent))
    assert compile_unit(with_them, target).code == compile_unit(without, target).code
