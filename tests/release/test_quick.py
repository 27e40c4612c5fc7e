"""CI runs the whole suite, so only this notices when the list for `./run test --quick` is out of date."""

from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_quick_list_names_what_exists():
    listed = [line for line in (ROOT / "tests/quick.txt").read_text().splitlines() if line[:1] != "#"]
    assert listed and [line for line in listed if not (ROOT / line).exists()] == []
