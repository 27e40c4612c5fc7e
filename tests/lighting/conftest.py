import pytest

import oneshade as osh
from oneshade.render import option_names


@pytest.fixture(scope="session")
def _one_renderer():
    with osh.Renderer() as renderer:
        yield renderer


@pytest.fixture
def draw(_one_renderer):
    """As `render`, on one backend. Conformance cases tie the others to it."""

    def run(scene, **options):
        usual = {"antialias": 1, "outputs": ("color", "radiance")}
        _one_renderer.configure(**dict.fromkeys(option_names()) | usual | options)
        return _one_renderer.render(scene)

    return run
