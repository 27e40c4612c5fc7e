"""A backend's author runs the contract suite from a folder of their own."""

import os
import subprocess
import sys

import pytest

from conformance import faults


@pytest.mark.parametrize("fault", ["", "flipped"])
def test_the_suite_passes_a_sound_backend_and_fails_one_that_draws_upside_down(tmp_path, fault):
    (tmp_path / "theirs.py").write_text(f"import oneshade\noneshade.register({faults.__file__!r})")
    (switch := tmp_path / "planted").write_text(fault)
    command = [sys.executable, "-m", "pytest", "--pyargs", "oneshade.testing.contract", "-rA", "--tb=line"]
    command += ["-p", "theirs", "--osh-backend", "faulty", *(["-k", "clip_space"] if fault else [])]
    variables = os.environ | {"PLANTED_FAULT": str(switch)}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == (1 if fault else 0), done.stdout + done.stderr
    assert "test_clip_space_has_y_up_and_row_zero_is_the_top[faulty]" in done.stdout
    assert "[vulkan" not in done.stdout
