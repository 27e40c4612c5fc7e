import pytest

from batch_models import write_models


@pytest.fixture
def models(tmp_path):
    """Three small models, the second with a map."""
    return write_models(tmp_path / "models", 3, detail=1)[0]
