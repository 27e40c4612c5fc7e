import os
from pathlib import Path

import pytest

import oneshade as osh
from oneshade.render import option_names


@pytest.fixture(scope="session")
def assets():
    """The folder of third-party models, environments and reference images."""
    folder = os.environ.get("ONESHADE_ASSETS")
    if not folder:
        pytest.skip("ONESHADE_ASSETS is not set")
    return Path(folder)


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
