"""Compile and reflect: from memory, else from the disk cache, else in a child process."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar, get_args

import msgspec
from msgspec.structs import replace

from oneshade_slang import cache, files, pool, printing
from oneshade_slang.messages import REFLECTED, Request
from oneshade_slang.program import CompileError, CompileTarget, Outline, Program, Signature, Struct
from oneshade_slang.source import Source, Unit
from oneshade_slang.tree import Trees

Compiled = TypeVar("Compiled", Outline, Program, Signature, Struct)


def compile_unit(unit: Unit, target: CompileTarget) -> Program:
    """Compile a unit's entry points into one program, or raise `CompileError`."""
    return compile_units([unit], target)[0]


def compile_units(units: Iterable[Unit], target: CompileTarget) -> list[Program]:
    """Compile several units. Those that are not cached are compiled side by side."""
    if target not in get_args(CompileTarget):
        targets = ", ".join(get_args(CompileTarget))
        raise CompileError(f"Unknown target {target!r}. The targets are {targets}.")
    jobs = [_job(Request(unit, target)) for unit in units]
    programs = {job: program for job in jobs if (program := job.cached(Program))}
    misses = [job for job in dict.fromkeys(jobs) if job not in programs]
    if len(misses) == 1:
        programs[misses[0]] = misses[0].run(Program)
    elif misses:
        from concurrent.futures import ThreadPoolExecutor

        threads = ThreadPoolExecutor(pool.SIZE)
        try:
            programs.update(zip(misses, threads.map(lambda job: job.run(Program), misses), strict=True))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
    return [programs[job] for job in jobs]


def reflect(type_name: str, modules: tuple[Source, ...] = ()) -> Struct:
    """The fields and attributes of a struct of the library or of `modules`, such as "Lobe<Ggx>".

    Offsets are those that the struct has as the element of a structured buffer.
    """
    probe = Source(f"StructuredBuffer<{type_name}> {REFLECTED};", file=f"<type {type_name}>")
    job = _job(Request(Unit((probe,), (), tuple(modules)), None))
    return job.cached(Struct) or job.run(Struct)


def signature(function: str, source: Source) -> Signature:
    """The parameters and result of a function of `source`, or of a module that it sees."""
    job = _job(Request(Unit((source,)), None, function))
    return job.cached(Signature) or job.run(Signature)


def outline(source: Source, interfaces: tuple[str, ...] = ()) -> Outline:
    """Check a source, and say what it declares, and which of `interfaces` each of its structs has."""
    job = _job(Request(Unit((source,)), None, interfaces=interfaces))
    return job.cached(Outline) or job.run(Outline)


def sources_of(unit: Unit) -> list[Source]:
    """All the Slang of a unit, with the files that it includes or imports."""
    trees = Trees(unit)
    return list(dict.fromkeys(file.source for tree in trees.values() for file in tree.reached()))


def warm_up_if_cold() -> None:
    """Start the compiler in the background if this is its first use with this cache."""
    if cache.load(key := f"slang started {_toolchain()}") is None:
        pool.warm_up()
        cache.store(key, b"")


class _Job:
    """One request, and its latest result."""

    def __init__(self, request: Request) -> None:
        self.request = replace(request, unit=printing.prepared(request.unit))
        self.latest: tuple[str, object] = ("", None)

    def cached(self, kind: type[Compiled]) -> Compiled | None:
        # Reading the files here also shows them to whatever watches this process's inputs, as a batch does.
        sources = Trees(self.request.unit).digest
        known, result = self.latest
        if isinstance(result, kind) and known == sources:
            return result
        encoded = cache.load(self._key(sources))
        return None if encoded is None else self._remember(sources, encoded, kind)

    def run(self, kind: type[Compiled]) -> Compiled:
        reply = pool.run(self.request)
        cache.store(self._key(reply.sources), reply.result)
        return self._remember(reply.sources, reply.result, kind)

    def _key(self, sources: str) -> str:
        bare = replace(self.request, unit=replace(self.request.unit, parts=(), modules=(), exports=()))
        says_where = bare.unit.lines or bare.unit.debug
        named = Trees(self.request.unit).values() if says_where else ()
        places = [(file.source.file, file.source.line) for tree in named for file in tree.reached()]
        return f"slang result {sources} {files.digest(msgspec.msgpack.encode((_toolchain(), bare, places)))}"

    def _remember(self, sources: str, encoded: bytes, kind: type[Compiled]) -> Compiled:
        result = msgspec.msgpack.decode(encoded, type=kind)
        self.latest = (sources, result)
        return result


_job = functools.lru_cache(maxsize=512)(_Job)


@functools.cache
def _toolchain() -> tuple[str, ...]:
    """All that decides a result besides its sources: the compiler, and the code that drives it."""
    code = (*sorted(Path(__file__).parent.rglob("*.py")), files.PRELUDE)
    return (files.compiler_version(), *(files.digest(file.read_bytes()) for file in code))
