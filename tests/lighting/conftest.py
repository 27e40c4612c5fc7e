import pytest


@pytest.fixture
def draw(render_with):
    """As `render`, on one backend. Conformance cases tie the others to it."""
    return render_with(antialias=1, outputs=("color", "radiance"))
