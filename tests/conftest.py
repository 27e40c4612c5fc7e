import contextlib
import functools
import os
import subprocess
from pathlib import Path

import msgspec
import pytest

import oneshade as osh
from oneshade.render import option_names
from oneshade_slang import Program, pool


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Also run the tests that are marked slow.")


def pytest_collection_modifyitems(config, items):
    """Leave out the slow tests, unless they are asked for by name or with --all."""
    if config.getoption("all") or config.getoption("keyword") or any(".py" in each for each in config.args):
        return
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
    items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session", autouse=True)
def validated_spirv():
    """Has spirv-val judge each program that a test compiles. One that fails never reaches the cache."""
    run = pool.run

    def run_and_validate(request):
        reply = run(request)
        if request.target == "spirv" and not request.unit.skipped_repairs:
            code = msgspec.msgpack.decode(reply.result, type=Program).code
            command = ["spirv-val", "--target-env", "vulkan1.1", "-"]
            verdict = subprocess.run(command, input=code, capture_output=True)
            assert verdict.returncode == 0, f"{request.unit.files}: {verdict.stderr.decode()}"
        return reply

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "run", run_and_validate)
        yield


def named_folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def assets():
    """The folder of third-party models, environments and reference images."""
    return named_folder("ONESHADE_ASSETS")


@pytest.fixture(scope="session")
def materials():
    """The folder of third-party glass models and measured materials, with other renderers' values."""
    return named_folder("ONESHADE_MATERIALS")


@pytest.fixture(scope="session")
def shaders():
    """The folder of third-party shaders: `falcor` and `brdf-explorer`."""
    return named_folder("ONESHADE_SLANG")


@pytest.fixture(scope="session")
def backend(osh_backend):
    return osh_backend


@pytest.fixture
def plugin():
    """Registers plugins for the length of one test."""
    added = []

    def add(source):
        added.append(osh.register(source))
        return added[-1]

    yield add
    for module in added:
        osh.unregister(module)


@pytest.fixture(scope="session")
def shared_renderer():
    """Gives the one renderer of a backend, so that tests share its shaders."""
    with contextlib.ExitStack() as opened:
        renderer_on = functools.cache(lambda backend: opened.enter_context(osh.Renderer(backend)))
        yield lambda backend="vulkan": renderer_on(backend)


@pytest.fixture(scope="session")
def render_with(shared_renderer):
    """Makes a function that renders with the `usual` options and its own, and all others unset."""

    def make(backend="vulkan", **usual):
        def render(scene, **options):
            renderer = shared_renderer(backend)
            renderer.configure(**dict.fromkeys(option_names()) | usual | options)
            return renderer.render(scene)

        return render

    return make


@pytest.fixture
def render(render_with, backend):
    """Renders on each backend: small, without anti-aliasing, and with radiance, unless told otherwise."""
    return render_with(backend, size=(64, 48), antialias=1, outputs=("color", "radiance"))
