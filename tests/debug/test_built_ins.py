"""Built-in plugins give no undefined results over their ranges, when their sources are a user's."""

import shutil
from pathlib import Path

import pytest

import oneshade as osh
import oneshade_post
from oneshade.physics.checklist import items_named
from oneshade.physics.laws import LawMeter

pytestmark = pytest.mark.slow


def test_a_model_is_defined_at_the_ends_of_its_ranges_and_at_the_horizon():
    """With no user's source in it, all of a probe counts as one."""
    (item,) = items_named("material/blinn_phong")
    assert LawMeter(item.build(), "vulkan").undefined() == []


def test_tone_mappers_are_defined_from_black_to_the_brightest(tmp_path):
    file = Path(shutil.copy(Path(oneshade_post.__file__).with_name("tonemaps.slang"), tmp_path))
    mapped = " + ".join(f"Tonemap{name}.apply(x)" for name in ("Reinhard", "Neutral", "Aces", "Agx"))
    file.write_text(f"{file.read_text()}\nfloat3 every(float3 x) {{ return {mapped}; }}")
    every, levels = osh.Function(file, "every"), (0, 1e-30, 0.08, 1, 65504)
    assert every.debug([(r, g, b) for r in levels for g in levels for b in levels], backend="vulkan") == []
    assert "division" in every.debug((-1, 0, 0), backend="vulkan")[0].text  # Which no frame gives them.
