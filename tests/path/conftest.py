import pytest


@pytest.fixture(scope="module")
def tracer(shared_renderer):
    """The renderer of `trace`, with the options of its last picture."""
    return shared_renderer()


@pytest.fixture
def trace(render_with):
    """Traces on one backend, as each variant takes seconds to compile. Conformance ties the others to it."""
    return render_with(pipeline="path", size=(16, 16), antialias=1, outputs=("color", "radiance"))
