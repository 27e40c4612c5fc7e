"""Read what a module declares into a plain description."""

from __future__ import annotations

from collections.abc import Iterator

from oneshade_slang import entry_points
from oneshade_slang.binding import Module, Session
from oneshade_slang.layouts import ProgramLayout, Scope
from oneshade_slang.listing import Listing
from oneshade_slang.messages import Request
from oneshade_slang.program import Outline, StructOutline


def find(session: Session, module: Module, layout: ProgramLayout, request: Request) -> Outline:
    structs, tests = [], []
    for name, declaration in _declarations(module.scope()):
        if declaration.kind() == "struct":
            implemented = tuple(each for each in request.interfaces or () if layout.implements(name, each))
            members = tuple(each.name() for each in declaration.members())
            structs.append(StructOutline(name, implemented, members))
        elif declaration.kind() == "function" and declaration.is_test():
            tests.append(name)
    entries = entry_points.names(session, module)
    entries += entry_points.uncalled(session, module, Listing(request.unit))
    return Outline(tuple(dict.fromkeys(entries)), tuple(structs), tuple(tests))


def _declarations(scope: Scope, prefix: str = "") -> Iterator[tuple[str, Scope]]:
    """Each with its dotted name, those in namespaces too."""
    for member in scope.members():
        if member.kind() == "namespace":
            yield from _declarations(member, f"{prefix}{member.name()}.")
        else:
            yield prefix + member.name(), member
