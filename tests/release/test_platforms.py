"""What can be tried on this machine of macOS and Windows."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
OLDEST_SLANGPY = "slangpy==0.42.0"


def python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=os.environ | variables, capture_output=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout


@pytest.mark.parametrize(
    "platform",
    ["aarch64-apple-darwin", "x86_64-pc-windows-msvc", "x86_64-manylinux_2_34", "aarch64-manylinux_2_34"],
)
def test_every_dependency_has_a_wheel(platform):
    extras = [f"--extra={name}" for name in ("browser", "dask", "lab", "plot")]
    options = ["--only-binary=:all:", "--python-version=3.11", f"--python-platform={platform}", *extras]
    pinned = python("-m", "uv", "pip", "compile", "pyproject.toml", *options, MACOSX_DEPLOYMENT_TARGET="15.0")
    assert (OLDEST_SLANGPY if "apple" in platform else "slangpy==") in pinned.decode()


def test_the_compiler_of_macos_15_passes_its_tests_and_renders(tmp_path):
    # Only the compiler's library is loaded, so the wheel for any Python serves.
    options = ["--no-deps", "--only-binary=:all:", "--python-version=3.11", "--target", tmp_path]
    python("-m", "pip", "install", *options, OLDEST_SLANGPY)
    ahead = {"PYTHONPATH": str(tmp_path)}
    assert b"2026.5" in python("-c", "import oneshade_slang as s; print(s.compiler_version())", **ahead)
    tests = [
        "tests/slang",
        "tests/raster/test_backends.py",
        "tests/gradients/test_backward.py::test_a_hidden_surface_gets_nothing",
        "tests/gradients/test_fit.py::test_a_table_is_recovered_beside_a_number",
        "tests/path/test_light.py::test_a_glowing_panel_lights_by_its_form_factor",
    ]
    python("-m", "pytest", "-p", "no:cacheprovider", *tests, **ahead)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("list", "cook_torrance"),
        ("list cook_torrance", "fresnel"),
        ("check masking/kelemen --backend vulkan", "1 passed"),
        ("conform --list", "spheres"),
        ("doctor", "slangpy"),
        ("--help", "render"),
    ],
)
def test_commands_can_be_piped_in_the_code_page_of_windows(command, expected):
    assert expected in python("-m", "oneshade", *command.split(), PYTHONIOENCODING="cp1252").decode("cp1252")


def test_wgpu_is_told_of_dxc_on_windows():
    """No Direct3D is here, so this shows only that wgpu is handed the path, and starts."""
    script = """
import sys
from oneshade_webgpu import native

class Spy:
    def __getattr__(self, name):
        return getattr(real, name)

    def wgpuCreateInstance(self, descriptor):
        extras = native.ffi.cast("WGPUInstanceExtras *", descriptor.nextInChain)
        print(extras.dx12ShaderCompiler == real.WGPUDx12Compiler_Dxc, native._text(extras.dxcPath))
        return real.wgpuCreateInstance(descriptor)

real, native.lib, sys.platform = native.lib, Spy(), "win32"
assert native.adapters()
"""
    chosen, path = python("-c", script, NODEVICE_SELECT="1").decode().strip().split(" ", 1)
    assert chosen == "True" and Path(path).parts[-2:] == ("slangpy", "dxcompiler.dll")
