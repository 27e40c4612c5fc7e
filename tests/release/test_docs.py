"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import trimesh

from oneshade.cli import main

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = pytest.mark.parametrize("page", MANUAL, ids=lambda path: path.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if blocks(page, "python")], ids=lambda path: path.name
)
def test_python_examples_run(page, tmp_path):
    """A page's examples are one script, in a folder that holds `model.glb` and the `engine` tree."""
    trimesh.Scene({"Body": trimesh.creation.icosphere(2)}).export(
        tmp_path / "model.glb", include_normals=True
    )
    shutil.copytree(ROOT / "examples/engine", tmp_path / "engine")
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")))
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@PAGES
def test_commands_take_the_options_shown(page):
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("oneshade "):
                name, *words = shlex.split(line, comments=True)[1:]
                command = main.get_command(main.make_context("oneshade", [name]), name)
                known = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
                assert {word.partition("=")[0] for word in words if word.startswith("--")} <= {
                    *known,
                    "--help",
                }


@PAGES
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@PAGES
def test_links_lead_to_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (file or page.name)).read_text(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
