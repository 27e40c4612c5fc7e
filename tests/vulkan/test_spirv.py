"""What MoltenVK would make of our SPIR-V. It translates with SPIRV-Cross."""

import re
import subprocess

import pytest

from oneshade_slang import Source, Unit, compile_unit
from oneshade_vulkan.spirv import portable_name, with_portable_names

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
