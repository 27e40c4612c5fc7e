import gc
import itertools
import os
import subprocess
from pathlib import Path

import msgspec
import pytest
from playwright.sync_api import sync_playwright

import oneshade as osh
from oneshade.render import option_names
from oneshade_browser.chromium import FLAGS, find_executable
from oneshade_slang import Program, pool

FILES_BEGUN = itertools.count()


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
def materialx_examples():
    """The folder of MaterialX's own documents and images, which its repository calls `resources`."""
    return named_folder("ONESHADE_MATERIALX")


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
def open_renderers():
    renderers = {}
    yield renderers
    for renderer in renderers.values():
        renderer.close()


@pytest.fixture(scope="module", autouse=True)
def renewed_renderers(open_renderers):
    """Closes the shared renderers every few files. The pipelines that they keep would come to gigabytes."""
    if next(FILES_BEGUN) % 6 == 0:
        while open_renderers:
            open_renderers.popitem()[1].close()
        gc.collect()


@pytest.fixture(scope="session")
def shared_renderer(open_renderers):
    """Gives the one renderer of a backend, so that tests share its shaders. Keep it for one file at most."""

    def renderer_on(backend="vulkan"):
        if backend not in open_renderers:
            open_renderers[backend] = osh.Renderer(backend)
        return open_renderers[backend]

    return renderer_on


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


@pytest.fixture(scope="module")
def open_page():
    """Opens an HTML file in Chromium, with every request refused, and gives the page once it has a verdict.

    It lasts for one file only, since a thread can run only one Playwright.
    """
    with sync_playwright() as playwright:
        executable = find_executable(playwright.chromium.executable_path)
        browser, trouble = playwright.chromium.launch(executable_path=executable, args=FLAGS), []

        def show(path, width=1280, height=800, webgpu=True, **context):
            def refuse(route):
                trouble.append(route.request.url)
                route.abort()

            page = browser.new_page(offline=True, viewport={"width": width, "height": height}, **context)
            page.route(lambda url: url != path.as_uri(), refuse)
            page.on("pageerror", lambda error: trouble.append(error))
            page.on("console", lambda said: "Security Policy" in said.text and trouble.append(said.text))
            if not webgpu:
                page.add_init_script("delete Navigator.prototype.gpu")
            page.goto(path.as_uri())
            page.wait_for_selector("html[data-verdict]", state="attached", timeout=300_000)
            assert not trouble
            return page

        yield show
        browser.close()
    assert not trouble
