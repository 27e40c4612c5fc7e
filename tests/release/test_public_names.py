"""Built-in plugins use only what the manual shows, so they can do nothing that a stranger's plugin cannot."""

import ast
import re
from pathlib import Path

import oneshade as osh

ROOT = Path(__file__).parents[2]
PAGES = [path.read_text() for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))]


def names_used(source):
    """Each (module, name) of oneshade that the source imports, or reads as an attribute."""
    nodes = list(ast.walk(ast.parse(source)))
    used, modules = set(), {}
    for node in nodes:
        if isinstance(node, ast.Import):
            modules |= {each.asname or each.name: each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            for each in node.names:
                whole = f"{node.module}.{each.name}"
                if whole.islower() and is_module(whole):
                    modules[each.asname or each.name] = whole
                else:
                    used.add((node.module or "", each.name))
    for node in nodes:
        if isinstance(node, ast.Attribute) and (module := modules.get(ast.unparse(node.value))):
            used.add((module, node.attr))
    return {(module, name) for module, name in used if module.partition(".")[0] == "oneshade"}


def is_module(name):
    path = ROOT / "core" / name.replace(".", "/")
    return path.is_dir() or path.with_suffix(".py").is_file()


def is_shown(module, name):
    """Whether it is written as code on a page that names its module. `osh.NAME` may be on any page."""
    pages = PAGES if name in osh.__all__ else [page for page in PAGES if module in page]
    code = " ".join(span for page in pages for span in re.findall(r"```.*?```|`[^`]+`", page, re.DOTALL))
    return bool(re.search(rf"\b{name}\b", code))


def test_every_way_to_reach_a_name_is_found():
    source = """import oneshade as osh, oneshade.color, numpy as np
from oneshade import files as f, Scene
def later():
    from oneshade.errors import unknown
    return osh.load, f.atomic, oneshade.color.to_srgb, np.pi"""
    assert {f"{module}.{name}" for module, name in names_used(source)} == {
        "oneshade.Scene",
        "oneshade.load",
        "oneshade.errors.unknown",
        "oneshade.files.atomic",
        "oneshade.color.to_srgb",
    }
    assert is_shown("oneshade.files", "atomic")
    assert not is_shown("oneshade.files", "remove_partials")


def test_the_manual_shows_every_name_that_a_built_in_plugin_uses():
    hidden = {
        f"{module}.{name}, in {path.relative_to(ROOT)}"
        for folder in ("plugins", "scenes", "backends")
        for path in (ROOT / folder).rglob("*.py")
        for module, name in names_used(path.read_text())
        if not is_shown(module, name)
    }
    assert not hidden, "Add to docs/plugins.md, or stop using:\n" + "\n".join(sorted(hidden))
