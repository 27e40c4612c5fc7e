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
