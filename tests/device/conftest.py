import pytest

from oneshade.device import Gpu
from oneshade.testing.contract.kit import Kit


@pytest.fixture(scope="session")
def any_kit():
    """For what happens above the backends."""
    with Gpu("webgpu") as gpu:
        yield Kit(gpu)
