"""What pytest's options tell the assertions, which also work without pytest."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path


class Settings:
    backends: Sequence[str] = ()
    failures = Path("oneshade-failures")
    update_references = False
    root: Path | None = None  # The folder that tests' ids start from.


settings = Settings()

reference_calls: Counter[tuple[Path, str, bool]] = Counter()
"""The calls so far, by their folder of references, their test, and whether they save."""


def chosen_backends() -> Sequence[str]:
    """Those that a test runs on, one by one: the native ones, unless others were asked for."""
    import pytest

    from oneshade import registry

    native = [name for name, backend in registry.backends.items() if backend.priority is not None]
    if not (backends := settings.backends or native):
        raise pytest.UsageError("No oneshade backend is installed, so nothing would be tested.")
    return backends
