"""What `oneshade doctor` says of containers."""

import pytest
from click.testing import CliRunner

from oneshade.cli.doctor import command


@pytest.mark.parametrize(
    ("capabilities", "hidden"),
    [("compute,utility", True), ("", True), ("compute,graphics", False), ("all", False)],
)
def test_doctor_says_when_a_container_hides_an_nvidia_card(monkeypatch, capabilities, hidden):
    monkeypatch.setenv("NVIDIA_VISIBLE_DEVICES", "all")
    monkeypatch.setenv("NVIDIA_DRIVER_CAPABILITIES", capabilities)
    monkeypatch.setattr("oneshade.registry.backends", {})
    assert ("lacks 'graphics'" in CliRunner().invoke(command).output) == hidden
