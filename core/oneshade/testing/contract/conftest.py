"""Runs each test on the backends that `--osh-backend` names, or else on all that are installed."""

import pytest

from oneshade import registry
from oneshade.device import Gpu
from oneshade.testing.contract.kit import Kit
from oneshade.testing.settings import settings


def pytest_generate_tests(metafunc):
    if "gpu" in metafunc.fixturenames:
        backends = settings.backends or list(registry.backends)
        metafunc.parametrize("gpu", backends, indirect=True, scope="session")


@pytest.fixture(scope="session")
def gpu(request):
    with Gpu(request.param) as gpu:
        yield gpu


@pytest.fixture(scope="session")
def kit(gpu):
    return Kit(gpu)
