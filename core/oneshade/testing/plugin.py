"""The pytest plugin. It loads no renderer until a test asks for one of its fixtures."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from oneshade.testing.settings import Settings, chosen_backends, reference_calls, settings

if TYPE_CHECKING:
    from oneshade import Frame, Scene


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("oneshade")
    backends = "Backends to test on, each of which must be there. Default: the native ones for osh_backend."
    group.addoption("--osh-backend", action="append", metavar="NAME", help=f"{backends} Repeatable.")
    group.addoption("--osh-failures", metavar="FOLDER", help=f"For pictures. Default: {Settings.failures}.")
    group.addoption("--osh-update-references", action="store_true", help="Save references, and compare none.")
    parser.addini("osh_backends", backends, "args")
    parser.addini("osh_include", "Include folders for test_*.slang.", "paths")
    parser.addini("osh_defines", "Macros for test_*.slang, each NAME or NAME=VALUE.", "args")


def pytest_configure(config: pytest.Config) -> None:
    outer = dict(vars(settings))  # Pytest may be run from within a test.
    config.add_cleanup(lambda: setattr(settings, "__dict__", outer))
    settings.backends = config.getoption("osh_backend") or config.getini("osh_backends")
    folder = config.getoption("osh_failures")
    settings.failures = (
        config.invocation_params.dir / folder if folder else config.rootpath / Settings.failures
    )
    settings.update_references = config.getoption("osh_update_references")
    settings.root = config.rootpath


def pytest_runtest_logstart() -> None:
    reference_calls.clear()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marked = (mark.args[0] for mark in metafunc.definition.iter_markers("parametrize") if mark.args)
    if "osh_backend" in metafunc.fixturenames and not any("osh_backend" in names for names in marked):
        metafunc.parametrize("osh_backend", chosen_backends(), indirect=True, scope="session")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".slang" or not file_path.name.startswith("test_"):
        return None
    from oneshade.testing.slang_tests import SlangFile

    return SlangFile.from_parent(parent, path=file_path)


@pytest.fixture(scope="session")
def osh_backend(request: pytest.FixtureRequest) -> str:
    """Runs a test once on each backend, whose name this is. One that is missing is an error, never a skip."""
    from oneshade.device.selection import select

    select(request.param)
    return str(request.param)


@pytest.fixture
def osh_benchmark(request: pytest.FixtureRequest, osh_backend: str) -> Callable[..., Frame]:
    """`osh_benchmark(scene, **options)` times steady frames with pytest-benchmark, and returns the last."""
    import time

    from oneshade.render import Renderer

    try:
        benchmark = request.getfixturevalue("benchmark")
    except pytest.FixtureLookupError:
        pytest.fail("osh_benchmark needs pytest-benchmark. Run: pip install pytest-benchmark", pytrace=False)

    def run(scene: Scene, **options: Any) -> Frame:
        with Renderer(osh_backend, **{"timed": True} | options) as renderer:
            started = time.perf_counter()
            renderer.render(scene)
            first_frame = time.perf_counter() - started
            frame: Frame = benchmark(renderer.render, scene)
            benchmark.extra_info.update(
                adapter=renderer.adapter.name, first_frame=first_frame, passes=frame.timings
            )
        return frame

    return run
