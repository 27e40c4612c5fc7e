"""Compute work, and the order in which writes, passes and submissions take effect."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import oneshade as osh
from oneshade.device import (
    Attachment,
    Buffer,
    BufferRange,
    ComputePass,
    Format,
    Gpu,
    ReadBuffer,
    ReadTexture,
    Recording,
    RenderPass,
    Texture,
    Usage,
    pack,
)

LAMP = {"position": (0, 0, 0), "kind": 0, "cone": (0, 0)}
SETTINGS = {"gain": 1, "offset": (0, 0, 0), "shift": 0, "placement": np.eye(4), "turn": np.eye(3)}
SETTINGS |= {"weights": [], "lamps": [], "sun": LAMP}


def job(kit, entry, result, source=None, groups=(1, 1, 1), **settings):
    work = {"source": source or Buffer(256, Usage.STORAGE), "result": result}
    return kit.dispatch("compute", entry, groups, settings=SETTINGS | settings, work=work)


def storage(gpu, values):
    return gpu.buffer(np.float32(values), Usage.STORAGE)


def reading(buffer, name="result"):
    return ReadBuffer(name, BufferRange(buffer, 0, buffer.size))


def first(results):
    return results.arrays["result"].view("f4")[0]


def test_buffers_start_as_zeros_even_in_reused_memory(kit):
    for _ in range(3):
        kit.read(storage(kit.gpu, np.ones(1024)))
        assert not kit.read(Buffer(4096, Usage.STORAGE)).any()


def test_writes_and_reads_take_any_aligned_range(gpu):
    buffer, data = gpu.buffer(b"abcdefghi", Usage.UNIFORM), bytearray(b"WXYZ")
    gpu.write(buffer, data, offset=4)
    data[:] = b"late"
    arrays = gpu.run([reading(buffer), ReadBuffer("part", BufferRange(buffer, 4, 8))]).arrays
    assert arrays["result"].tobytes() == b"abcdWXYZi" + bytes(7)
    assert arrays["part"].tobytes() == b"WXYZi\0\0\0"


def test_a_large_buffer_comes_back_as_written(kit):
    data = np.arange(2_500_000, dtype=np.uint32)
    assert np.array_equal(kit.read(kit.gpu.buffer(data, Usage.VERTEX), "u4"), data)


def test_threads_are_numbered_along_three_axes(kit):
    result = Buffer(96, Usage.STORAGE)
    kit.run(job(kit, "number", result, groups=(2, 3, 2)), job(kit, "accumulate", result, groups=(0, 1, 1)))
    z, y, x = np.mgrid[:2, :3, :4]
    assert_array_equal(kit.read(result), (x + 10 * y + 100 * z).ravel())


def test_a_workgroup_shares_memory(kit):
    result = Buffer(8, Usage.STORAGE)
    kit.run(job(kit, "total", result, storage(kit.gpu, np.arange(128)), groups=(2, 1, 1)))
    assert kit.read(result).tolist() == [63 * 32, 63 * 32 + 64 * 64]


def test_a_binding_starts_at_its_offset(kit):
    source, result = storage(kit.gpu, np.arange(128)), Buffer(512, Usage.STORAGE)
    kit.run(job(kit, "scale", BufferRange(result, 256, 256), BufferRange(source, 256, 256), gain=2))
    assert_array_equal(kit.read(result), np.r_[np.zeros(64), 2 * np.arange(64, 128)])


def test_packed_values_reach_the_shader(kit):
    result, placement = Buffer(44, Usage.STORAGE), np.arange(16).reshape(4, 4)
    turn, lamp = placement[1:, 1:], {"position": (1, 2, 3), "kind": 7, "cone": (0.25, 0.5)}
    values = {"offset": (1, 10, 100), "shift": -3, "placement": placement, "turn": turn}
    kit.run(job(kit, "echo", result, **values, weights=placement[:3], lamps=[LAMP, lamp], sun=lamp))
    expected = [*(placement @ (1, 10, 100, 1))[:3], *turn @ (1, 10, 100), -3, 9, 0.5, 7, 3]
    assert kit.read(result).tolist() == expected


def test_each_dispatch_and_pass_sees_those_before_it(kit):
    result = Buffer(4, Usage.STORAGE)
    one, two, three = (job(kit, "accumulate", result, gain=gain) for gain in (1, 2, 3))
    assert (
        first(kit.gpu.run([ComputePass("a", (one, two)), ComputePass("b", (three,)), reading(result)])) == 123
    )


def test_frames_in_flight_keep_their_own_inputs_and_results(kit):
    gpu, result = kit.gpu, Buffer(4, Usage.STORAGE)
    layout = kit.program("compute").groups[0].bindings[0].layout
    uniforms = Buffer(layout.size, Usage.UNIFORM)
    frame = Recording(
        (ComputePass("a", (job(kit, "accumulate", result, **{"": uniforms}),)), reading(result))
    )
    for _ in range(2):
        gpu.write(result, bytes(4))
        submissions = []
        for digit in range(1, 7):
            gpu.write(uniforms, pack(layout, SETTINGS | {"gain": digit}))
            submissions.append(gpu.submit(frame))
        results = {index: submissions[index].read() for index in (3, 0, 5, 1, 4, 2)}
        assert [first(results[index]) for index in range(6)] == [1, 12, 123, 1234, 12345, 123456]


def test_a_texture_write_waits_for_the_frames_before_it(gpu):
    texture = Texture((5, 5), Format.R32U)
    frame, submissions = Recording((ReadTexture("all", texture.level()),)), []
    for value in range(4):
        gpu.write_texture(texture, np.full((5, 5), value))
        submissions.append(gpu.submit(frame))
    assert [np.unique(s.read().arrays["all"]).tolist() for s in submissions] == [[0], [1], [2], [3]]


def test_work_outlives_its_descriptions_and_need_not_be_read(kit):
    result = Buffer(4, Usage.STORAGE)
    for digit in (1, 2, 3):
        kit.gpu.submit(Recording((ComputePass("a", (job(kit, "accumulate", result, gain=digit),)),)))
    submission = kit.gpu.submit(Recording((reading(result),)))
    del result
    gc.collect()
    kit.gpu.run([])
    assert first(submission.read()) == 123


def test_passes_are_timed_in_seconds(kit):
    target = Attachment(Texture((32, 32), Format.RGBA32F, Usage.ATTACHMENT).level())
    commands = [
        ComputePass("compute", (job(kit, "accumulate", Buffer(4, Usage.STORAGE)),)),
        RenderPass("spin", (target,), (kit.cover((20_000, 0, 0, 0), fragment="spin"),)),
    ]
    assert kit.gpu.run(commands).timings == {}
    start = time.perf_counter()
    results = kit.gpu.run(commands, timed=True)
    elapsed = time.perf_counter() - start
    assert list(results.timings) == ["compute", "spin"]
    assert min(results.timings.values()) >= 0 and sum(results.timings.values()) < elapsed
    # No device takes 20,000 dependent steps in 10 microseconds. They are in a render pass because lavapipe
    # takes timestamps on the threads that draw, and does not wait for those before it starts to compute.
    assert results.timings["spin"] > 1e-5
    assert 0 <= results.transport < elapsed


def test_threads_share_a_device(kit):
    def scaled(gain):
        result = Buffer(256, Usage.STORAGE)
        kit.run(job(kit, "scale", result, storage(kit.gpu, np.ones(64)), gain=gain))
        return kit.read(result)[63]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scaled, range(12))) == list(range(12))


def test_one_description_is_a_separate_object_on_each_device(kit):
    buffer = storage(kit.gpu, [1])
    with Gpu(kit.gpu.adapter.backend) as other:
        other.write(buffer, np.float32([2]))
        assert first(other.run([reading(buffer)])) == 2
        unread = other.submit(Recording((reading(buffer),)))
    assert kit.read(buffer)[0] == 1
    for use in (unread.read, lambda: other.write(buffer, bytes(4)), lambda: other.run([])):
        with pytest.raises(osh.DeviceError, match="closed"):
            use()
    other.close()
