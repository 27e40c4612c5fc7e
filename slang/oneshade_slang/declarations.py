"""Read what a module declares, and a function's parameters and result, into plain descriptions."""

import re
from collections.abc import Iterator
from typing import Literal

from oneshade_slang import entry_points
from oneshade_slang.binding import Module, Session
from oneshade_slang.layouts import Declaration, Function, Kind, Modifier, PlainType, ProgramLayout, Scope
from oneshade_slang.listing import Listing
from oneshade_slang.messages import Request
from oneshade_slang.names import LIBRARY_PREFIX
from oneshade_slang.program import CompileError, Outline, Scalar, Signature, StructOutline, Value


def outline(session: Session, module: Module, layout: ProgramLayout, request: Request) -> Outline:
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


def signature(layout: ProgramLayout, name: str, module: str, files: str) -> Signature:
    """The signature of the one function called `name`: in `module`, or its imports, or the library.

    The types of the parameters, as in "luma(float3)", choose among overloads.
    """
    bare, bracket, _ = name.partition("(")
    overloads = layout.functions(bare)
    if bracket:
        wanted = name.replace(" ", "")
        overloads = [each for each in overloads if _spelt(bare, each).replace(" ", "") == wanted]
    overloads = [each for each in overloads if each.module_name() == module] or overloads
    overloads = [each for each in overloads if not each.module_name().startswith(LIBRARY_PREFIX)] or overloads
    if not overloads:
        raise CompileError(f"There is no function '{name}' in {files}, or in what that imports.")
    if len(overloads) > 1:
        choices = " or ".join(repr(_spelt(bare, each)) for each in overloads[:4])
        raise CompileError(f"There are {len(overloads)} functions called '{name}'. Name one, as {choices}.")
    return _signature(overloads[0])


def _spelt(name: str, function: Function) -> str:
    """Its name and the types of its parameters, as an author writes them."""
    types = ", ".join(each.type().full_name() for each in function.parameters())
    types = re.sub(r"matrix<(\w+),(\d),(\d)>", r"\1\2x\3", re.sub(r"vector<(\w+),(\d)>", r"\1\2", types))
    return f"{name}({types})"


def _signature(function: Function) -> Signature:
    result = function.result()
    returned = None if result.full_name() == "void" else _value("", result, "out", has_default=False)
    return Signature(tuple(map(_declared, function.parameters())), returned)


def _declared(variable: Declaration) -> Value:
    direction: Literal["in", "out", "inout"] = "out" if variable.has(Modifier.OUT) else "in"
    if variable.has(Modifier.INOUT) or (variable.has(Modifier.IN) and direction == "out"):
        direction = "inout"
    return _value(variable.name(), variable.type(), direction, variable.has_default())


def _value(name: str, type_: PlainType, direction: Literal["in", "out", "inout"], has_default: bool) -> Value:
    counts = []
    while type_.kind() == Kind.ARRAY:
        counts.append(type_.element_count())
        type_ = type_.element()
    kind = type_.kind()
    scalar: Scalar | None = None
    if kind in (Kind.SCALAR, Kind.VECTOR, Kind.MATRIX, Kind.ENUM):
        scalar = "int" if kind == Kind.ENUM else type_.scalar()
    rows, columns = type_.rows_and_columns()
    shape = (rows, columns) if kind == Kind.MATRIX else (columns,) if kind == Kind.VECTOR else ()
    fields = tuple(map(_declared, type_.fields())) if kind == Kind.STRUCT else None
    return Value(name, type_.full_name(), tuple(counts), scalar, shape, fields, direction, has_default)
