"""WGSL has no loop where SPIR-V has one instruction, and the author's own loops stay."""

import numpy as np

from oneshade.device import BufferRange, ComputePass, ComputePipeline, Dispatch, Gpu, ReadBuffer, Usage
from oneshade_slang import Source, Unit, compile_unit

KERNEL = """
struct Block { RWStructuredBuffer<float4> values; }
ParameterBlock<Block> block;

[shader("compute")] [numthreads(1, 1, 1)] void compute()
{
    let x = block.values[0];
    block.values[0] = rsqrt(x);
    block.values[1] = float4(log10(x.xyz), rsqrt(x.zw).y);
    %s
}
"""


def unit(more=""):
    return Unit((Source(KERNEL % more),), ("compute",))


def test_only_the_authors_loops_are_left():
    assert b"for(" not in compile_unit(unit(), "wgsl").code
    own = "for (int i = 0; i < 3; i++) block.values[i] += 1;"
    assert compile_unit(unit(own), "wgsl").code.count(b"for(") == 1


def test_each_component_gets_its_own_value(backend):
    x = np.float32([1, 4, 100, 25])
    with Gpu(backend) as gpu:
        program, values = gpu.compile(unit()), gpu.buffer(np.tile(x, 2), Usage.STORAGE)
        bindings = gpu.bind_all(program, {"block": {"values": values}})
        work = ComputePass("kernel", (Dispatch(ComputePipeline(program, "compute"), bindings, (1, 1, 1)),))
        results = gpu.run([work, ReadBuffer("values", BufferRange(values, 0, 32))])
    expected = [*x**-0.5, *np.log10(x[:3]), 0.2]
    np.testing.assert_allclose(results.arrays["values"].view(np.float32), expected, atol=1e-3)
