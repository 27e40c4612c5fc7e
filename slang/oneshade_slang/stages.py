"""Describes entry points, with their inputs and outputs taken apart into numbers and vectors."""

from collections.abc import Iterator
from typing import NamedTuple

from oneshade_slang.layouts import Category, EntryPoint, Kind, Modifier, ProgramLayout, Type, Variable
from oneshade_slang.program import CompileError, Entry

RESULT = "result"
"""What the paths of an entry point's returned values begin with."""


class Varying(NamedTuple):
    """An input or output. `path` leads to it, as "given0.lit.normals[1]" does from the first parameter.

    `number` is that of its semantic. `location` is Slang's own choice, and None for a built-in value.
    """

    path: str
    variable: Variable
    type_name: str
    scalar: str
    size: int
    semantic: str
    number: int
    location: int | None

    @property
    def type(self) -> str:
        """As it passes between stages, such as "float3"."""
        return self.scalar + (str(self.size) if self.size > 1 else "")


def is_uniform(parameter: Variable) -> bool:
    return any(parameter.type().size(each) for each in (Category.BYTES, Category.DESCRIPTOR, Category.GROUP))


def inputs(entry: EntryPoint) -> list[Varying]:
    taken = {path: each for path, each in _parameters(entry).items() if not each.has(Modifier.OUT)}
    return [part for path, each in taken.items() for part in _parts(path, each, Category.VARYING_INPUT)]


def outputs(entry: EntryPoint) -> list[Varying]:
    given = {RESULT: entry.result()}
    given |= {at: p for at, p in _parameters(entry).items() if p.has(Modifier.OUT) or p.has(Modifier.INOUT)}
    return [part for path, each in given.items() for part in _parts(path, each, Category.VARYING_OUTPUT)]


def check(layout: ProgramLayout) -> None:
    """Refuse, before code is generated, the entry points that no device can run."""
    for entry in layout.entry_points():
        name, stage = entry.name(), entry.stage()
        if stage is None:
            raise CompileError(f"The entry point '{name}' must be a vertex, fragment or compute shader.")
        if stage == "compute" and 0 in entry.threads():
            raise CompileError(
                f"Slang cannot count the threads of '{name}'. Give [numthreads] plain numbers."
            )
        if stage == "vertex" and not any(each.semantic == "SV_POSITION" for each in outputs(entry)):
            raise CompileError(f"The vertex shader '{name}' gives no position. Mark one output SV_Position.")


def entries(layout: ProgramLayout) -> dict[str, Entry]:
    """Each entry point by name. Its inputs and outputs are plain, or have their locations as semantics."""
    found = {}
    for entry in layout.entry_points():
        name, stage = entry.name(), entry.stage()
        taken, given = located(inputs(entry)), located(outputs(entry))
        found[name] = Entry(
            name,
            stage,
            entry.threads() if stage == "compute" else (1, 1, 1),
            {each.variable.name(): location for location, each in taken.items() if stage == "vertex"},
            {location: each.type for location, each in taken.items()},
            {location: each.type for location, each in given.items()},
        )
    return found


def located(varyings: list[Varying]) -> dict[int, Varying]:
    """By location, those that are not built in."""
    return {v.number if v.semantic else v.location: v for v in varyings if v.location is not None}


def _parameters(entry: EntryPoint) -> dict[str, Variable]:
    return {f"given{index}": each for index, each in enumerate(entry.parameters())}


def _parts(
    path: str,
    variable: Variable,
    category: Category,
    base: int = 0,
    shift: int = 0,
    type_: Type | None = None,
) -> Iterator[Varying]:
    """`base` is the location of the struct around it. `shift` counts those before its element of an array."""
    type_, location = type_ or variable.type(), base + variable.offset(category)
    kind, (semantic, number) = type_.kind(), variable.semantic()
    if kind == Kind.STRUCT:
        for field in type_.fields() if type_.name() != "Conditional" else ():
            yield from _parts(f"{path}.{field.name()}", field, category, location, shift)
    elif not type_.size(category):
        if semantic.startswith("SV_"):
            yield Varying(path, variable, type_.full_name(), "", 0, semantic, number, None)
    elif kind == Kind.ARRAY:
        for at in range(type_.element_count()):
            step = shift + at * type_.element().size(category)
            yield from _parts(f"{path}[{at}]", variable, category, base, step, type_.element())
    else:
        rows, size = (1, 1) if kind == Kind.ENUM else type_.rows_and_columns()
        scalar = "int" if kind == Kind.ENUM else (type_.scalar() or "float").replace("bool", "uint")
        for at in range(shift, shift + rows):
            row = f"[{at - shift}]" if kind == Kind.MATRIX else ""
            name = f"{scalar}{size}" if row else type_.full_name()
            yield Varying(path + row, variable, name, scalar, size, semantic, number + at, location + at)
