import pytest

import oneshade as osh
from oneshade.render import option_names


@pytest.fixture(scope="session")
def tracer():
    with osh.Renderer() as renderer:
        yield renderer


@pytest.fixture
def trace(tracer):
    """Traces on one backend, as each variant takes seconds to compile. Conformance ties the others to it."""

    def run(scene, **options):
        usual = {"pipeline": "path", "size": (16, 16), "antialias": 1, "outputs": ("color", "radiance")}
        tracer.configure(**dict.fromkeys(option_names()) | usual | options)
        return tracer.render(scene)

    return run
