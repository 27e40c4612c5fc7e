"""The package works away from its checkout. To save time, it borrows this environment's dependencies."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(folder, *requirements):
    """The scripts folder of a new environment that has the requirements."""
    venv.create(folder)
    layout = {"base": folder, "platbase": folder}
    packages, scripts = (Path(sysconfig.get_path(name, "venv", layout)) for name in ("purelib", "scripts"))
    pip = (sys.executable, "-m", "pip", "--python", folder)
    run(*pip, "install", "--no-deps", *requirements, cwd=folder)
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert run(scripts / "python", "-c", "import oneshade; print(oneshade.__file__)", cwd=folder).startswith(
        str(packages)
    )
    return scripts


def wheel_of(project, folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, project, cwd=project)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def from_wheels(tmp_path_factory):
    projects = (ROOT, ROOT / "examples/thin_film")
    wheels = [wheel_of(project, tmp_path_factory.mktemp("wheel")) for project in projects]
    return installed(tmp_path_factory.mktemp("environment"), *wheels)


def assert_renders(scripts, folder, *options):
    run(scripts / "oneshade", "render", "spheres", "-o", "out.png", "--size", "64x36", *options, cwd=folder)
    assert np.asarray(PIL.Image.open(folder / "out.png"))[..., :3].std() > 20


def test_a_wheel_renders(from_wheels, backend, tmp_path):
    assert_renders(from_wheels, tmp_path, "--backend", backend)


def test_the_example_package_passes_its_own_tests(from_wheels, tmp_path):
    shutil.copytree(ROOT / "examples/thin_film/tests", tmp_path / "tests")
    targets = ("--osh-backend", "vulkan:lavapipe", "--osh-backend", "webgpu:lavapipe")
    report = run(from_wheels / "python", "-m", "pytest", *targets, "--benchmark-disable", cwd=tmp_path)
    assert "passed" in report and "skipped" not in report


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="This is not a git checkout")
def test_a_git_url_renders(tmp_path):
    assert_renders(installed(tmp_path / "environment", f"git+{ROOT.as_uri()}"), tmp_path)
