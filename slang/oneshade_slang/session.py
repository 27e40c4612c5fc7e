"""Turn requests into modules of a long-lived compiler session, so that each is checked only once."""

import posixpath
import re
import sys
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from oneshade_slang import (
    binding,
    com,
    declarations,
    entry_points,
    files,
    gate,
    names,
    origins,
    printing,
    reflection,
    stages,
)
from oneshade_slang.diagnostics import explain
from oneshade_slang.messages import Reply, Request
from oneshade_slang.program import CompileError, Origin, Outline, Program, Signature, Site, Struct
from oneshade_slang.repairs import table
from oneshade_slang.repairs.adapters import adapt_entry_points
from oneshade_slang.repairs.textures import declare_textures
from oneshade_slang.source import Derivative, Source, Unit
from oneshade_slang.staging import Stage
from oneshade_slang.tree import HEADER, Tree, Trees
from oneshade_slang.uses import without_idle_groups

_MAX_MODULES = 128  # A session never forgets a module.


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
        self.sessions = {(False, False): _Session(self.compiler, False, False)}  # By `lines` and `debug`.
        self.sessions[False, False].load_library()

    def answer(self, request: Request) -> Reply:
        if request.unit.derivative:
            return self._differentiate(request, request.unit.derivative)
        return gate.guarded(request, self._in_session)

    def _in_session(self, request: Request) -> Reply:
        kind = request.unit.lines, request.unit.debug
        if kind in self.sessions and not self.sessions[kind].usable():
            self.sessions.pop(kind).slang.close()
        if kind not in self.sessions:
            self.sessions[kind] = _Session(self.compiler, *kind)
        return self.sessions[kind].answer(request)

    def _differentiate(self, request: Request, derivative: Derivative) -> Reply:
        from oneshade_slang import autodiff

        def joined(*parts: Source) -> Request:
            unit = replace(request.unit, parts=request.unit.parts + parts, derivative=None)
            return replace(request, unit=unit)

        sources = Trees(request.unit).digest
        first = self.answer(replace(joined(autodiff.undifferentiated(derivative)), target="hlsl"))
        flat = msgspec.msgpack.decode(first.result, type=Program)
        backward = autodiff.differentiated(derivative, flat.code.decode(), flat.groups)
        try:
            return replace(self.answer(joined(backward)), sources=sources)
        except CompileError as error:
            raise autodiff.refusal(error, backward) from None


class _Session:
    """The compiler sees only relative paths, so neither code nor keys depend on where files are."""

    def __init__(self, compiler: binding.Compiler, lines: bool, debug: bool) -> None:
        self.slang = binding.Session(compiler, self._read, lines)
        self.modules: dict[str, binding.Module] = {}
        self.refusals: dict[str, str] = {}  # The compiler gives its reasons for each module only once.
        self.stage = Stage(debug)
        self.failed = False
        self.repairs = table.needed_by(compiler.version)

    def usable(self) -> bool:
        return not self.failed and len(self.modules) < _MAX_MODULES

    def load_library(self) -> None:
        """Check what every request needs, so that a child which is started early has that done."""
        try:
            self._load([Tree(HEADER, {})], {})
        except com.Refused:
            self.failed = True  # The first request will meet the fault again, and report it.

    def answer(self, request: Request) -> Reply:
        trees = Trees(request.unit)
        self.stage.begin()
        try:
            root, *others = self._load_unit(request.unit, trees)
        except com.Refused as refusal:
            self.failed = True  # The compiler remembers the failure, and would repeat it.
            raise CompileError(self._explained(refusal) + self.stage.renames.advice()) from None
        if request.function is not None:
            renames = self.stage.renames.within(trees[request.unit.parts[0]])
            request = replace(request, function=names.renamed(request.function, renames))
        try:
            result = self._build(root, others, request)
        except com.Refused as refusal:
            self.failed = True
            reason = self._explained(refusal)
            raise CompileError(f"{reason}\nThis arose in making code from {request.unit.files}.") from None
        result = names.restored(result) if self.stage.renames else result
        return Reply(msgspec.msgpack.encode(result), trees.digest)

    def _explained(self, refusal: com.Refused) -> str:
        return names.restored_text(explain(str(refusal), self.stage.parts))

    def _load_unit(self, unit: Unit, trees: Trees) -> list[binding.Module]:
        """The root module, and that of the exports if there are any."""
        self.stage.renames.foresee(trees, unit.entries)
        if not self.stage.renames:
            return self._load_unambiguous(unit, trees)
        try:
            return self._load_unambiguous(unit, trees)
        except com.Refused as refusal:
            self.stage.renames = names.Renames()  # Perhaps the author's only overload the library's.
            try:
                return self._load_unambiguous(unit, trees)
            except com.Refused as again:  # An import that has failed once gives no reasons.
                raise refusal if self.failed else again from None

    def _load_unambiguous(self, unit: Unit, trees: Trees) -> list[binding.Module]:
        """The same, with new names for all that the compiler finds ambiguous."""
        naming = "".join(source.text for source in unit.exports or unit.parts)
        plugins = [module for module in unit.modules if names.suffix(module) in naming]
        while True:
            try:
                if not unit.exports:
                    return [self._load_over(unit.parts, unit.modules, plugins, trees)]
                root = self._load_over(unit.parts, (), (), trees)
                return [root, self._load_over(unit.exports, unit.modules, plugins, trees)]
            except com.Refused as refusal:
                self.failed |= "import of module 'module" in str(refusal)  # Its reasons are not kept.
                if not self.stage.renames.learn(str(refusal), self.stage.parts, plugins):
                    raise

    def _load_over(
        self, parts: Sequence[Source], modules: Sequence[Source], plugins: Sequence[Source], trees: Trees
    ) -> binding.Module:
        """Load parts that see the library and `modules`. They tell the names of `plugins` by a suffix."""
        renames: dict[str, str] = {}
        imports = []
        for module in dict.fromkeys(modules):
            own = self.stage.renames.within(trees[module])
            imports.append(f"import {self._load([trees[HEADER], trees[module]], own, public=True).name()};")
            if module in plugins:
                marked = re.findall(rf"\b(\w+){names.suffix(module)}", "".join(part.text for part in parts))
                own = {name + names.suffix(module): own.get(name, name) for name in marked}
            renames |= own
        for part in parts:
            renames |= self.stage.renames.within(trees[part])
        header = Tree(Source(" ".join(imports), "<imports>"), {})
        return self._load([trees[HEADER], header, *(trees[part] for part in parts)], renames)

    def _load(
        self, trees: Sequence[Tree], renames: Mapping[str, str], public: bool = False
    ) -> binding.Module:
        name = self.stage.module(trees, renames, public)
        if name not in self.modules and name not in self.refusals:
            try:
                self.modules[name] = self.slang.load(name, self.stage.texts[f"{name}.slang"])
            except com.Refused as refusal:
                self.refusals[name] = str(refusal)
        if name in self.refusals:
            raise com.Refused(self.refusals[name])
        return self.modules[name]

    def _build(
        self, root: binding.Module, others: list[binding.Module], request: Request
    ) -> Program | Struct | Signature | Outline:
        named = entry_points.find(self.slang, root, request.unit) if request.target else {}
        linked = self.slang.link(root, named, others)
        layout = linked.layout("spirv")
        if request.function is not None:
            return declarations.signature(layout, request.function, root.name(), request.unit.files)
        if request.interfaces is not None:
            return declarations.outline(self.slang, root, layout, request)
        if request.target is None:
            return reflection.reflected_struct(layout)
        stages.check(layout)
        repairs = [repair for repair in self.repairs if repair.__name__ not in request.unit.skipped_repairs]
        adapts = request.target in ("spirv", "wgsl") and adapt_entry_points in repairs
        if adapts and (parts := adapt_entry_points(linked, request.unit.parts)):
            unit = replace(request.unit, parts=parts)
            root, *others = self._load_unambiguous(unit, Trees(unit))
            linked = self.slang.link(root, entry_points.callers(self.slang, root, named), others)
        groups = reflection.groups(linked, request.target)  # First, as it may refuse what would crash.
        raw, places = table.generate(linked, request.target, repairs), list[Origin | None]()
        if request.unit.lines:
            raw, places = origins.separate(raw, request.target, self.stage.parts)
        code = table.apply(raw, request.target, repairs)
        if request.target == "spirv" and not request.unit.skipped_repairs:
            gate.check(code, request.unit)
        entries = stages.entries(linked.layout(request.target))
        groups = reflection.with_uses(groups, entries, code, request.target, bool(request.unit.exports))
        code = declare_textures(code, request.target, groups) if declare_textures in repairs else code
        code, groups = without_idle_groups(code, request.target, groups)
        entries.pop(printing.ROOTS, None)
        sites: tuple[Site, ...] = ()
        if request.unit.debug:
            strings = linked.layout("spirv").hashed_strings()
            code, sites = printing.numbered(code, request.target, strings, self.stage.parts)
        # Equal code can have unequal layouts, in fields that it does not read.
        key = files.digest(code + msgspec.msgpack.encode((groups, sites)))
        return Program(code, key, entries, groups, origins.carry(places, raw, code), sites)

    def _read(self, path: str) -> bytes | None:
        text = self.stage.texts.get(posixpath.normpath(path))
        return None if text is None else text.encode()
