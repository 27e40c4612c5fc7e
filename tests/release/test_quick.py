"""Only this notices when a list that `./run test` reads is out of date."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["quick.txt", "slow.txt"])
def test_the_list_names_what_exists(name):
    listed = [line for line in (ROOT / "tests" / name).read_text().splitlines() if line[:1] != "#"]
    assert listed
    for line in listed:
        path, _, test = line.partition("::")
        assert (ROOT / path).exists()
        assert not test or test[0] == "*" or f"def {test.partition('[')[0]}(" in (ROOT / path).read_text()
