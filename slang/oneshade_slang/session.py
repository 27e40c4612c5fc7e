"""Turn requests into modules of a long-lived compiler session, so that each is checked only once."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from oneshade_slang import binding, com, files, reflection, signatures, stages
from oneshade_slang.diagnostics import explain
from oneshade_slang.messages import Reply, Request
from oneshade_slang.program import TABLE_WORDS, CompileError, Program, Signature, Struct
from oneshade_slang.repairs import table
from oneshade_slang.source import Derivative, Source, Unit

_LIBRARY = "import oneshade;"
_MAX_MODULES = 128  # A session never forgets a module.


class _Stale(Exception):
    """The session holds a file that the request would not find, or would find changed."""


class CompilerService:
    """The service of a compiler's child process. It renews its session when that cannot be trusted."""

    def __init__(self, library: str) -> None:
        if sys.platform != "win32":
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash is reported, and needs no core file.
        try:
            self.compiler = binding.Compiler(library)
        except OSError as error:
            raise CompileError(f"Cannot load the Slang compiler: {error}. Reinstall slangpy.") from error
        self.session = _Session(self.compiler)
        self.session.load_library()

    def answer(self, request: Request) -> Reply:
        if request.unit.derivative:
            return self._differentiate(request, request.unit.derivative)
        if not self.session.usable():
            self._renew()
        try:
            return self.session.answer(request)
        except _Stale:
            self._renew()
            return self.session.answer(request)

    def _differentiate(self, request: Request, derivative: Derivative) -> Reply:
        from oneshade_slang import autodiff

        def joined(*parts: Source) -> Request:
            unit = replace(request.unit, parts=request.unit.parts + parts, derivative=None)
            return replace(request, unit=unit)

        first = self.answer(replace(joined(autodiff.undifferentiated(derivative)), target="hlsl"))
        flat = msgspec.msgpack.decode(first.result, type=Program)
        backward = autodiff.differentiated(derivative, flat.code.decode(), flat.groups)
        try:
            return self.answer(joined(backward))
        except CompileError as error:
            raise autodiff.refusal(error, backward) from None

    def _renew(self) -> None:
        self.session.slang.close()
        self.session = _Session(self.compiler)


class _Session:
    """The compiler sees only relative paths, so neither code nor keys depend on where files are."""

    def __init__(self, compiler: binding.Compiler) -> None:
        self.slang = binding.Session(compiler, self._read)
        self.modules: dict[str, binding.Module] = {}
        self.imports: dict[str, str] = {}  # Digests. Empty where a file was sought, but not found.
        self.parts: dict[str, tuple[Source, ...]] = {}  # What each path is made of, for diagnostics.
        self.folders: tuple[str, ...] = ()
        self.read_error: CompileError | None = None
        self.failed = False
        self.repairs = table.needed_by(compiler.version)

    def usable(self) -> bool:
        return not self.failed and len(self.modules) < _MAX_MODULES

    def load_library(self) -> None:
        """Check what every request needs, so that a child which is started early has that done."""
        try:
            self._load((), [_LIBRARY])
        except com.Refused:
            self.failed = True  # The first request will meet the fault again, and report it.

    def answer(self, request: Request) -> Reply:
        self.folders = request.folders
        inherited = dict(self.imports)
        try:
            root, *others = self._load_unit(request.unit)
        except com.Refused as refusal:
            self.failed = True  # The compiler remembers the failure, and would repeat it.
            self._check_current(inherited)
            raise self.read_error or CompileError(explain(str(refusal), self.parts)) from None
        used = root.file_names().union(*(module.file_names() for module in others))
        names = [name for name in self.imports if posixpath.basename(name).casefold() in used]
        self._check_current(name for name in names if name in inherited)
        try:
            result = self._build(root, others, request)
        except com.Refused as refusal:
            self.failed = True
            reason = explain(str(refusal), self.parts)
            raise CompileError(f"{reason}\nThis arose in making code from {request.unit.files}.") from None
        return Reply(msgspec.msgpack.encode(result), {name: self.imports[name] for name in names})

    def _check_current(self, names: Iterable[str]) -> None:
        if not files.unchanged({name: self.imports[name] for name in names}, self.folders):
            raise _Stale

    def _load_unit(self, unit: Unit) -> list[binding.Module]:
        """The root module, and that of the exports if there are any."""
        headers = [_LIBRARY, *map(self._load_module, unit.modules)]
        if not unit.exports:
            return [self.modules[self._load(unit.parts, headers)]]
        return [
            self.modules[self._load(unit.parts, [_LIBRARY])],
            self.modules[self._load(unit.exports, headers)],
        ]

    def _load_module(self, source: Source) -> str:
        """Load one of a unit's `modules`, and return the statement that brings its names into view."""
        try:
            return f"import {self._load((source,), [_LIBRARY])};"
        except com.Refused as refusal:
            if "ambiguous reference" not in str(refusal):
                raise
        # It declares a name that the library has too, perhaps a newer one. In a namespace, its own wins.
        space = f"own{files.digest(source.text.encode())[:8]}"
        name = self._load((source, Source("}", source.file)), [_LIBRARY, f"namespace {space} {{"])
        return f"import {name}; using namespace {space};"

    def _load(self, parts: tuple[Source, ...], headers: list[str]) -> str:
        header = Source(" ".join(dict.fromkeys(headers)), "<imports>")
        text = "\n".join(part.text for part in (header, *parts))
        name = f"source{files.digest(text.encode())}"
        self.parts[f"{name}.slang"] = (header, *parts)
        if name not in self.modules:
            self.modules[name] = self.slang.load(name, text)
        return name

    def _build(
        self, root: binding.Module, others: list[binding.Module], request: Request
    ) -> Program | Struct | Signature:
        try:
            linked = self.slang.link(root, request.unit.entries, others)
        except KeyError as missing:
            raise CompileError(
                f"There is no entry point {missing} in {request.unit.files}. Mark a function of that name "
                'with [shader("vertex")], [shader("fragment")] or [shader("compute")].'
            ) from None
        if request.function is not None:
            return signatures.find(linked.layout("spirv"), request.function, root.name(), request.unit.files)
        if request.target is None:
            return reflection.reflected_struct(linked.layout("spirv"))
        layout = linked.layout(request.target)
        stages.check(layout, request.target)
        groups = reflection.groups(layout, request.target)  # First, as it may refuse what would crash.
        repairs = [repair for repair in self.repairs if repair.__name__ not in request.unit.skipped_repairs]
        code = table.generate(linked, request.target, repairs)
        code = table.apply(code, request.target, repairs)
        if TABLE_WORDS.encode() not in code:  # Reflection keeps what the code has dropped.
            groups = tuple(group for group in groups if group.bindings[0].name != TABLE_WORDS)
        entries = stages.entries(layout, request.target, code)
        # Equal code can have unequal layouts, in fields that it does not read.
        return Program(code, files.digest(code + msgspec.msgpack.encode(groups)), entries, groups)

    def _read(self, path: str) -> bytes | None:
        name = posixpath.normpath(path)
        if name.endswith(".slang-module"):  # Precompiled modules would escape the cache's keys.
            return None
        try:
            file = files.find_import(name, self.folders)
        except CompileError as error:
            self.read_error = error
            return None
        self.imports.setdefault(name, file.digest if file else "")
        if file is None:
            return None
        self.parts[name] = (file.source,)
        return f"{file.source.text}\n".encode()  # A blob cannot be empty.
