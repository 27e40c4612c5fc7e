"""A `@remembered` method's arguments are its inputs. An unused one stands in for a hidden input."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]


def remembered_methods(source):
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    return [each for each in functions if any("remembered" in ast.unparse(d) for d in each.decorator_list)]


def unused_arguments(method):
    arguments = {node.arg for node in ast.walk(method.args) if isinstance(node, ast.arg)}
    names = (node for statement in method.body for node in ast.walk(statement) if isinstance(node, ast.Name))
    return arguments - {name.id for name in names if isinstance(name.ctx, ast.Load)} - {"self"}


def test_an_argument_that_is_never_read_is_found():
    (method,) = remembered_methods("""
class Sync:
    def plain(self, ignored): ...
    @remembered
    def table(self, rows, revision, overwritten, *more, size):
        overwritten = self.revision
        return [row for row in rows]
""")
    assert unused_arguments(method) == {"revision", "overwritten", "more", "size"}


def test_every_remembered_method_uses_all_its_arguments():
    methods = [
        (path.relative_to(ROOT), method)
        for folder in ("core", "backends", "plugins", "scenes", "examples")
        for path in (ROOT / folder).rglob("*.py")
        if "remembered" in (source := path.read_text("utf-8"))
        for method in remembered_methods(source)
    ]
    assert methods
    assert not [(path, each.name, name) for path, each in methods for name in unused_arguments(each)]
