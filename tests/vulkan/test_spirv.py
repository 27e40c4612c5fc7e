"""This backend's changes to SPIR-V, as the validator sees them, and SPIRV-Cross, which MoltenVK uses."""

import re
import subprocess

import pytest

from oneshade_slang import Source, Unit, compile_unit
from oneshade_vulkan.spirv import only_entry, portable_name, with_portable_names

STAGES = {"vertex": "vert", "fragment": "frag", "kernel": "comp"}
KEYWORDS = Source("""
RWStructuredBuffer<float> result;
[shader("vertex")] float4 vertex() : SV_Position { return 1; }
[shader("fragment")] float4 fragment() : SV_Target { return 1; }
[shader("compute")] [numthreads(1, 1, 1)] void kernel() { result[0] = 1; }
""")


def metal_function(code, entry, stage):
    command = ["spirv-cross", "--msl", "--entry", entry, "--stage", stage, "-"]
    metal = subprocess.run(command, input=code, check=True, capture_output=True).stdout.decode()
    return re.search(r"^(?:vertex|fragment|kernel) \w+ (\w+)\(", metal, re.MULTILINE)[1]


@pytest.mark.parametrize("name", STAGES)
def test_no_entry_point_becomes_a_keyword_of_metal(name):
    code = with_portable_names(compile_unit(Unit((KEYWORDS,), tuple(STAGES)), "spirv").code)
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=code, check=True)
    assert metal_function(code, portable_name(name), STAGES[name]) == portable_name(name) not in STAGES


def test_one_entry_point_keeps_only_what_it_uses():
    source = Source("""
    StructuredBuffer<float4> places, colors;
    float4 doubled(float4 value) { return 2 * value; }
    float4 placed(uint index) { precise float4 place = doubled(places[index]) + 1; return place; }
    [shader("vertex")] float4 vertex(uint index : SV_VulkanVertexID) : SV_Position { return placed(index); }
    [shader("fragment")] float4 fragment() : SV_Target { return doubled(colors[0]); }
    """)
    code = compile_unit(Unit((source,), ("vertex", "fragment")), "spirv").code
    for entry, functions, binding in (("vertex", 3, "0"), ("fragment", 2, "1")):
        alone = only_entry(code, entry)
        subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=alone, check=True)
        text = subprocess.run(
            ["spirv-dis", "-"], input=alone, check=True, capture_output=True
        ).stdout.decode()
        assert (text.count("OpFunctionEnd"), re.findall(r"Binding (\d)", text)) == (functions, [binding])
