import os
import re
from pathlib import Path

import pytest

import oneshade as osh
from oneshade.render import option_names


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Also run the tests in tests/slow.txt.")


def pytest_collection_modifyitems(config, items):
    """Leave out the slow tests, unless they are asked for by name or with --all."""
    if config.getoption("all") or config.getoption("keyword") or any("::" in each for each in config.args):
        return
    lines = [
        line for line in (Path(__file__).parent / "slow.txt").read_text().splitlines() if line[:1] != "#"
    ]
    slow = re.compile("|".join(re.escape(line).replace(r"\*", ".*") for line in lines))
    config.hook.pytest_deselected(items=[item for item in items if slow.match(item.nodeid)])
    items[:] = [item for item in items if not slow.match(item.nodeid)]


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
def _renderer(backend):
    with osh.Renderer(backend) as renderer:
        yield renderer


@pytest.fixture
def render(_renderer):
    """Renders on each backend: small, without anti-aliasing, and with radiance, unless told otherwise."""

    def run(scene, **options):
        usual = {"size": (64, 48), "antialias": 1, "outputs": ("color", "radiance")}
        _renderer.configure(**dict.fromkeys(option_names()) | usual | options)
        return _renderer.render(scene)

    return run
