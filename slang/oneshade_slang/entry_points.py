"""Finds a module's entry points. As in HLSL, they need no `[shader]` attribute."""

import re
from collections import Counter
from collections.abc import Iterable

from oneshade_slang import stages
from oneshade_slang.binding import Linked, Module, Session
from oneshade_slang.listing import Listing
from oneshade_slang.program import CompileError
from oneshade_slang.repairs.adapters import PREFIX
from oneshade_slang.source import Unit

# Helpers take and return structs with semantics too, so of unmarked functions only these are looked at.
_USUAL_NAME = re.compile(r"main|vert|frag|pixel|^[vpf]s|[vpf]s$", re.IGNORECASE)


def find(session: Session, module: Module, unit: Unit) -> dict[str, Linked]:
    """The entry points that a unit names, or else all of its module's."""
    found = {}
    wanted = unit.entries or names(session, module) or uncalled(session, module, Listing(unit))
    for name in wanted or ["main"]:
        entry = session.entry_point(module, name) or _as_compute(session, module, name)
        if not (entry := entry or _by_semantics(session, module, name)):
            raise CompileError(
                f"There is no entry point '{name}' in {unit.files}. Mark a function of that name "
                'with [shader("vertex")], [shader("fragment")] or [shader("compute")].'
            )
        found[name] = entry
    return found


def callers(session: Session, module: Module, entries: Iterable[str]) -> dict[str, Linked]:
    """For each entry point, the one that a repair has added to call it."""
    return {name: entry for name in entries if (entry := session.entry_point(module, PREFIX + name))}


def names(session: Session, module: Module) -> list[str]:
    """Those with `[shader]` or `[numthreads]`. If none of them draws, also those that semantics show."""
    functions = dict.fromkeys(each.name() for each in module.scope().members() if each.kind() == "function")
    marked = {name: entry for name in functions if (entry := session.entry_point(module, name))}
    if any(entry.layout("spirv").entry_points()[0].stage() != "compute" for entry in marked.values()):
        return list(marked)
    usual = filter(_USUAL_NAME.search, functions)
    return [*marked, *(name for name in usual if name not in marked and _by_semantics(session, module, name))]


def uncalled(session: Session, module: Module, listing: Listing) -> list[str]:
    """The functions that nothing calls, and whose semantics show a stage, whatever their names."""
    if not listing.mentions(r"(?i:SV_\w+)"):
        return []
    mentions = Counter(re.findall(r"\w+", " ".join(listing.lines.values())))
    functions = (each.name() for each in module.scope().members() if each.kind() == "function")
    return [name for name in functions if mentions[name] == 1 and _by_semantics(session, module, name)]


def _by_semantics(session: Session, module: Module, name: str) -> Linked | None:
    """A function whose inputs and outputs all have semantics. One that gives a position is `vertex`."""
    for stage in ("vertex", "fragment"):
        if entry := session.entry_point(module, name, stage):
            (layout,) = entry.layout("spirv").entry_points()
            outputs = [each.semantic for each in stages.outputs(layout)]
            inputs = [(each.semantic, each.number) for each in stages.inputs(layout)]
            semantics = outputs + [semantic for semantic, _ in inputs]
            if len(set(inputs)) < len(inputs):  # Such as a helper that blends two vertices.
                return None
            if semantics and all(semantics) and ("SV_POSITION" in outputs) == (stage == "vertex"):
                return entry
    return None


def _as_compute(session: Session, module: Module, name: str) -> Linked | None:
    """A function that gives nothing, and takes only a thread's indices. Its workgroup is one thread."""
    if entry := session.entry_point(module, name, "compute"):
        (layout,) = entry.layout("spirv").entry_points()
        indices = (each.semantic.startswith(("SV_DISPATCH", "SV_GROUP")) for each in stages.inputs(layout))
        if not stages.outputs(layout) and all(indices):
            return entry
    return None
