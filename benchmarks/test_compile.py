"""The latency of the Slang toolchain, from a new compiler process down to a repeat in memory."""

import itertools
import subprocess
import sys

import pytest

from oneshade_slang import Source, Unit, compile_unit, compiler

KERNEL = Source("""
RWStructuredBuffer<float3> directions;
[shader("compute")] [numthreads(64, 1, 1)] void run(uint3 id : SV_DispatchThreadID)
{
    directions[id.x] = normalize(directions[id.x] + VARIANT);
}
""")
_numbers = itertools.count()


def variant():
    return Unit((Source(f"static const float VARIANT = {next(_numbers)};"), KERNEL), ("run",))


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ONESHADE_CACHE", str(tmp_path))


def test_first_reflection_of_a_new_process(benchmark):
    """Starts Python and the compiler, and checks the whole library."""

    def run():
        code = f"from oneshade_slang import *; reflect('S', (Source('struct S {{}} // {next(_numbers)}'),))"
        subprocess.run([sys.executable, "-c", code], check=True)

    benchmark.pedantic(run, rounds=3)


@pytest.mark.parametrize("target", ["spirv", "wgsl"])
def test_new_variant(benchmark, target):
    benchmark.pedantic(lambda: compile_unit(variant(), target), rounds=20, warmup_rounds=1)


def test_disk_hit(benchmark):
    unit = variant()
    compile_unit(unit, "spirv")
    benchmark.pedantic(compile_unit, (unit, "spirv"), setup=compiler._job.cache_clear, rounds=200)


def test_memory_hit(benchmark):
    unit = variant()
    compile_unit(unit, "spirv")
    benchmark.pedantic(compile_unit, (unit, "spirv"), rounds=200)
