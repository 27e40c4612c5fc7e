"""A call of an `osh.Kernel` and of an `osh.Function`, beside the same work written by hand for wgpu-py.

Run this file with Python to see the processor time of each, which holds on a busy machine too.
"""

import functools
import time

import numpy as np
import pytest
import wgpu

import oneshade as osh

COUNTS, THREADS = (16, 4_000_000), 64
KERNEL = osh.Kernel(
    """StructuredBuffer<float> x;
    RWStructuredBuffer<float> y;
    uniform uint count;
    [numthreads(64, 1, 1)] void run(uint3 id : SV_DispatchThreadID)
    {
        if (id.x < count)
            y[id.x] += 2 * x[id.x];
    }"""
)
FUNCTION = osh.Function("float run(float x, float y) { return y + 2 * x; }", "run")
WGSL = """
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> count: u32;
@compute @workgroup_size(64) fn run(@builtin(global_invocation_id) id: vec3u) {
    if (id.x < count) { y[id.x] += 2 * x[id.x]; }
}"""


@functools.cache
def prepared(count):
    """All that a careful user of wgpu-py would keep between calls."""
    device, usage = wgpu.gpu.request_adapter_sync().request_device_sync(), wgpu.BufferUsage
    shader = {"module": device.create_shader_module(code=WGSL), "entry_point": "run"}
    pipeline = device.create_compute_pipeline(layout="auto", compute=shader)
    usages = usage.STORAGE | usage.UNIFORM | usage.COPY_DST | usage.COPY_SRC
    buffers = [device.create_buffer(size=size, usage=usages) for size in (4 * count, 4 * count, 4)]
    entries = [{"binding": index, "resource": {"buffer": each}} for index, each in enumerate(buffers)]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    return device, pipeline, buffers, group


def by_hand(x, y):
    device, pipeline, buffers, group = prepared(len(x))
    for buffer, data in zip(buffers, (x, y, np.uint32([len(x)])), strict=True):
        device.queue.write_buffer(buffer, 0, data)
    encoder = device.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    work.set_bind_group(0, group)
    work.dispatch_workgroups(-(-len(x) // THREADS))
    work.end()
    device.queue.submit([encoder.finish()])
    return np.frombuffer(device.queue.read_buffer(buffers[1]), np.float32)


def as_kernel(x, y, backend):
    return KERNEL(groups=-(-len(x) // THREADS), x=x, y=y, count=len(x), backend=backend)["y"]


CALLS = {"wgpu-py": by_hand} | {
    f"{name} on {backend}": functools.partial(call, backend=backend)
    for name, call in (("Kernel", as_kernel), ("Function", FUNCTION))
    for backend in ("vulkan", "webgpu")
}


def arrays(count):
    return np.random.default_rng(0).random((2, count), np.float32)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("count", COUNTS)
def test_call(benchmark, call, count):
    x, y = arrays(count)
    benchmark.group = f"a call on {count} elements"
    found = benchmark.pedantic(CALLS[call], (x, y), rounds=9 if count > 1000 else 300, warmup_rounds=2)
    np.testing.assert_allclose(found, y + 2 * x, rtol=1e-6)


if __name__ == "__main__":
    for count in COUNTS:
        for name, call in CALLS.items():
            given, times = arrays(count), []
            for _ in range(9 if count > 1000 else 301):
                start = time.process_time()
                call(*given)
                times.append(time.process_time() - start)
            print(f"{count:>9} {name:<19} {1000 * np.median(times):8.3f} ms")
