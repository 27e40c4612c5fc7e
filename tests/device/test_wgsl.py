"""What is particular to the two WebGPU backends."""

import http.client
from dataclasses import replace

import numpy as np
import pytest

from device.test_lifetime import on_linux, run
from oneshade.device import (
    BufferRange,
    ComputePass,
    ComputePipeline,
    Dispatch,
    Gpu,
    ReadBuffer,
    Usage,
)
from oneshade_browser.host import connect
from oneshade_slang import Source, Unit
from oneshade_webgpu import native

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["vulkan", "webgpu", "browser"])
def test_only_the_browser_spends_time_on_transport(name):
    with Gpu(name) as gpu:
        words = gpu.buffer(bytes(4), Usage.STORAGE)
        assert (gpu.run([ReadBuffer("word", BufferRange(words, 0, 4))]).transport > 0) == (name == "browser")


def test_the_browser_works_inside_an_asyncio_loop():
    script = """
        import asyncio
        async def main():
            print(use(Gpu("browser")).read().arrays["all"][0])
        asyncio.run(main())
    """
    assert run(script) == "7\n"


def test_the_page_is_served_on_loopback_and_only_with_its_token():
    line = connect()
    try:
        (address, port), path = line.socket.local_address, line.socket.request.path
        assert address == "127.0.0.1"
        statuses = []
        for target in ("/", "/wrong/page", "/wrong/socket", path.replace("/socket", "/page")):
            client = http.client.HTTPConnection(address, port, timeout=30)
            client.request("GET", target)
            statuses.append(client.getresponse().status)
            client.close()
        assert statuses == [403, 403, 403, 200]
    finally:
        line.close()


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ("sys.modules['playwright'] = None", "pip install 'oneshade[browser]'"),
        ("os.environ['ONESHADE_BROWSER'] = 'no-such-browser'", "not an executable. Install Chromium"),
        ("os.environ['ONESHADE_BROWSER'] = sys.executable", "did not start"),
    ],
)
def test_a_missing_extra_or_browser_says_what_to_install(setup, message):
    script = f"""
        {setup}
        try:
            Gpu("browser")
        except osh.DeviceError as error:
            print(error)
    """
    assert message in run(script)


@on_linux
def test_a_killed_browser_is_a_device_error_and_the_next_device_works():
    script = """
        import glob, signal
        def children(process):
            lists = glob.glob(f"/proc/{process}/task/*/children")
            return [int(child) for file in lists for child in open(file).read().split()]

        gpu = Gpu("browser")
        [driver] = children(os.getpid())
        [browser] = children(driver)
        os.killpg(browser, signal.SIGKILL)
        try:
            use(gpu).read()
        except osh.DeviceError as error:
            print(error)
        print(use(Gpu("browser")).read().arrays["all"][0])
    """
    assert run(script).endswith("Make a new renderer.\n7\n")


def test_wgpu_keeps_its_bounds_checks_on_hardware(monkeypatch):
    [(adapter, handle), *_] = native.adapters().items()
    monkeypatch.setattr(native, "adapters", lambda: {replace(adapter, kind="discrete"): handle})
    source = Source("""
        RWStructuredBuffer<uint> words;
        [shader("compute")] [numthreads(1, 1, 1)] void compute() { words[0] = words[words[0]]; }
    """)
    with Gpu("webgpu") as gpu:
        words = gpu.buffer(np.array([1000, 7, 7, 7], np.uint32), Usage.STORAGE)
        pipeline = ComputePipeline(gpu.compile(Unit((source,), ("compute",))))
        bindings = gpu.bind_all(pipeline.program, {"globals": {"words": words}})
        work = ComputePass("past the end", (Dispatch(pipeline, bindings, (1, 1, 1)),))
        read = gpu.run([work, ReadBuffer("word", BufferRange(words, 0, 4))]).arrays["word"]
        assert gpu._session._device._connection.shader_checks and read.view(np.uint32)[0] in (0, 7)
