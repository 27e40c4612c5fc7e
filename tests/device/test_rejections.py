"""A shader that a device refuses is told at the line that ends in `// here`, not in the driver's words."""

import contextlib
import functools

import numpy as np
import pytest

import oneshade as osh
from oneshade import device
from oneshade.device import ComputePass, ComputePipeline, Dispatch, Gpu, Usage
from oneshade_slang import Source, Unit

pytestmark = pytest.mark.slow

KERNEL = """RWStructuredBuffer<float> data;
{before}
[shader("compute")] [numthreads({threads}, 2, 1)] void run(uint thread : SV_DispatchThreadID) {{ {mark}
    data[0] = 1;
    {body}
}}"""


@pytest.fixture(scope="module")
def gpu_of():
    with contextlib.ExitStack() as opened:
        yield functools.cache(lambda name: opened.enter_context(Gpu(name)))


def refusal(gpu, body="", before="", threads=1):
    """The first line of the error after its place, which must be the marked line or the entry point's."""
    mark = "" if "// here" in before + body else "// here"
    text = KERNEL.format(before=before, body=body, threads=threads, mark=mark)
    with pytest.raises(osh.Error) as caught:
        program = gpu.compile(Unit((Source(text, "kernel.slang"),), ("run",)))
        data = gpu.buffer(np.zeros(4, np.float32), Usage.STORAGE)
        work = Dispatch(
            ComputePipeline(program, "run"), gpu.bind_all(program, {"globals": {"data": data}}), (1, 1, 1)
        )
        gpu.run([ComputePass("run", (work,))])
    place, _, reason = str(caught.value).split("\n")[0].partition(": error: ")
    assert place == f"kernel.slang:{text[: text.index('// here')].count(chr(10)) + 1}"
    assert gpu.run([]).arrays == {}
    return reason


@pytest.mark.parametrize("name", ["vulkan", "webgpu", "browser"])
def test_every_backend_refuses_alike(gpu_of, name):
    gpu = gpu_of(name)
    assert refusal(gpu, threads=256) == "'run' needs 512 threads in a workgroup, and WebGPU's limit is 256."
    assert refusal(gpu, "data[1] = ddx(data[2]);  // here").startswith("'ddx' needs neighbouring pixels")
    # The library takes this derivative.
    body, before = "data[1] = fine_width(data[2]).x;  // here", "import oneshade.workarounds;"
    assert refusal(gpu, body, before, threads=2).startswith("This needs neighbouring")


@pytest.mark.parametrize("name", ["webgpu", "browser"])
def test_rejected_wgsl_is_told_at_its_statement(gpu_of, name):
    before = """float nonsense(float x) {
        __target_switch { case wgsl: __intrinsic_asm "nothing($0)"; default: return x; }
    }
    float called(float x) {
        let y = x * 2;
        return y + nonsense(y);  // here
    }"""
    reason = refusal(gpu_of(name), "data[1] = called(data[2]);", before)
    assert "WebGPU does not accept" in reason and "nothing" not in reason


def test_what_only_a_browser_refuses_has_its_own_advice(gpu_of):
    gpu = gpu_of("browser")
    body = "if (thread > 1)\n GroupMemoryBarrierWithGroupSync();  // here"
    assert "to reach a barrier" in refusal(gpu, body, threads=4)
    body = "big[thread] = data[1]; data[2] = big[int(data[3])];"
    assert "16,384 bytes of `groupshared`" in refusal(gpu, body, "groupshared float big[5000];  // here")


@pytest.mark.parametrize("name", ["vulkan", "webgpu", "browser"])
def test_a_derivative_in_a_branch_is_not_refused(gpu_of, name):
    source = Source("""
    [shader("vertex")] float4 vertex(uint i : SV_VertexID) : SV_Position {
        return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
    }
    [shader("fragment")] float4 fragment(float4 at : SV_Position) : SV_Target {
        if (at.x > 2)
            return ddx(3 * at.x);
        return 0;
    }""")
    gpu, target = gpu_of(name), device.ColorTarget(device.Format.R32F)
    pipeline = device.RasterPipeline(gpu.compile(Unit((source,), ("vertex", "fragment"))), targets=(target,))
    picture = device.Texture((4, 2), target.format, Usage.ATTACHMENT).level()
    draw = device.RenderPass("draw", (device.Attachment(picture),), (device.Draw(pipeline, (), 3),))
    slopes = gpu.run([draw, device.ReadTexture("slopes", picture)]).arrays["slopes"]
    assert slopes.reshape(2, 4).tolist() == [[0, 0, 3, 3]] * 2
