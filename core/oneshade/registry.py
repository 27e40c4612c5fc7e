"""Finds plugins, and looks up what they offer by name."""

from __future__ import annotations

import hashlib
import importlib.metadata
import importlib.util
import os
import re
import sys
import threading
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy

from oneshade import hooks
from oneshade.errors import Error, OneshadeWarning, choices, unknown
from oneshade.options import spelling
from oneshade.plumbing.sources import is_path, source_options

if TYPE_CHECKING:
    from oneshade_slang.source import Defines, Folders

T = TypeVar("T")

_SERVICES = importlib.metadata.EntryPoint("services", "oneshade.services", "oneshade")


class _Plugins:
    """The process's plugins. Entry points are loaded when something is first looked up."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.failures: dict[str, str] = {}
        self.added: dict[str, object] = {}
        self.options: dict[str, dict[str, Any]] = {}  # The `include` and `defines` of each added one.
        self.revision = 0
        self._manager: pluggy.PluginManager | None = None

    @property
    def manager(self) -> pluggy.PluginManager:
        with self.lock:
            if self._manager is None:
                self._manager = pluggy.PluginManager("oneshade")
                self._manager.add_hookspecs(hooks.Hooks)
                for entry in (_SERVICES, *importlib.metadata.entry_points(group="oneshade")):
                    taken = self._manager.has_plugin(entry.name)
                    name = f"{entry.name} ({entry.value})" if taken else entry.name
                    with self.surviving(name):
                        self.add(entry.load(), name)
            return self._manager

    @contextmanager
    def surviving(self, name: str) -> Iterator[None]:
        """Report a plugin's failure by name, and carry on without it."""
        try:
            yield
        except (Exception, SystemExit) as error:
            reason = reason_of(error)
            if self.failures.get(name) != reason:
                self.failures[name] = reason
                if name not in self.added:  # Otherwise `register` raises it.
                    warnings.warn(f"Plugin '{name}' failed and is left out. {reason}", OneshadeWarning, 3)

    def add(self, plugin: object, name: str) -> None:
        valid = [hook for hook in vars(hooks.Hooks) if hook.startswith("oneshade_")]
        for attribute in dir(plugin):
            options = self.manager.parse_hookimpl_opts(plugin, attribute)
            looks_like_hook = attribute.startswith("oneshade_") and callable(getattr(plugin, attribute))
            if options is None and not looks_like_hook:
                continue
            if (hook := (options and options.get("specname")) or attribute) not in valid:
                raise Error(f"Plugin '{name}' has an unknown hook '{hook}'. {choices(hook, valid)}")
            if options is None:
                raise Error(f"Plugin '{name}' defines {attribute} without @osh.hookimpl.")
        try:
            self.manager.register(plugin, name)
        except pluggy.PluginValidationError as error:
            self.manager.unregister(name=name)
            raise Error(str(error)) from error
        self.revision += 1


class Offering:
    """A plugin that offers a list of descriptions, each through its hook. It may stand for a `file`."""

    def __init__(self, offers: Iterable[object], file: Path | None = None, replaces: bool = False) -> None:
        self.replaces = replaces
        if file:
            self.__name__ = self.__file__ = str(file)
        offers = list(offers)
        for catalog in _catalogs:
            if items := [each for each in offers if isinstance(each, catalog.offered)]:
                setattr(self, catalog.hook, hooks.hookimpl(lambda items=items: items))


_plugins = _Plugins()
_catalogs: list[Catalog[Any]] = []


class Catalog(Mapping[str, T]):
    """All that plugins offer through one hook. A term is filed as `"role/name"`. Case is ignored."""

    def __init__(self, kind: str, hook: str, offered: type[T]) -> None:
        self.kind, self.hook, self.offered = kind, hook, offered
        self.has_sources = issubclass(offered, hooks.SlangType)
        self._revision = -1
        self._offers: dict[str, list[tuple[str, T]]] = {}
        self._answers: dict[pluggy.HookImpl, list[Any]] = {}
        _catalogs.append(self)

    def find(self, name: str) -> T:
        """Look a name up, or raise an `Error` that lists the valid ones."""
        offers = self._under(name)
        if not offers:
            raise missing(self.kind, name, list(self))
        if len(offers) > 1:
            plugins = " and ".join(f"'{plugin}'" for plugin, _ in offers)
            raise Error(f"The {self.kind} '{name}' is offered by plugins {plugins}. Rename or remove one.")
        return offers[0][1]

    def offers(self, name: str) -> list[T]:
        """All that is offered under a name, for those who must carry on past one that is offered twice."""
        return [offer for _, offer in self._under(name)]

    def offered_by(self, plugin: str) -> list[str]:
        return [name for name, offers in self._current().items() if plugin in dict(offers)]

    def plugin_of(self, name: str) -> str:
        return self._under(name)[0][0]

    def __getitem__(self, name: str) -> T:
        if name not in self:
            raise KeyError(name)
        return self.find(name)

    def __contains__(self, name: object) -> bool:
        return bool(self._under(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._current())

    def __len__(self) -> int:
        return len(self._current())

    def _under(self, name: object) -> list[tuple[str, T]]:
        """The offers of a name, each after its plugin's."""
        offers = self._current()
        return offers.get(spelling(name, offers), []) if isinstance(name, str) else []

    def _current(self) -> dict[str, list[tuple[str, T]]]:
        if self._revision != _plugins.revision:
            with _plugins.lock:
                implementations = getattr(_plugins.manager.hook, self.hook).get_hookimpls()
                self._answers = {
                    i: self._answers[i] if i in self._answers else self._ask(i) for i in implementations
                }
                offers: dict[str, list[tuple[str, T]]] = {}
                replacements: dict[str, list[tuple[str, T]]] = {}
                for implementation, items in self._answers.items():
                    plugin = implementation.plugin
                    filed = replacements if isinstance(plugin, Offering) and plugin.replaces else offers
                    for item in items:
                        name = f"{item.role}/{item.name}" if isinstance(item, hooks.TermType) else item.name
                        filed.setdefault(name, []).append((implementation.plugin_name, item))
                self._offers = dict(sorted((offers | replacements).items()))
                self._revision = _plugins.revision
        return self._offers

    def _ask(self, implementation: pluggy.HookImpl) -> list[Any]:
        with _plugins.surviving(implementation.plugin_name):
            answer: Any = implementation.function()
            items = list(answer) if isinstance(answer, Iterable) else [answer]
            if not all(isinstance(item, self.offered) for item in items):
                raise Error(f"{self.hook} must return a list of osh.{self.offered.__name__}.")
            for item in items:
                if not isinstance(item.name, str) or not re.fullmatch(r"[^:\n]+", item.name):
                    raise Error(
                        f"{item.name!r:.60} cannot name a {self.kind}. It must be a line with no ':'."
                    )
            options = _plugins.options.get(implementation.plugin_name)
            return [item.configured(**options) for item in items] if options and self.has_sources else items
        return []


materials = Catalog("material", "oneshade_materials", hooks.MaterialType)
shading_modes = Catalog("shading mode", "oneshade_shading_modes", hooks.ShadingType)
terms = Catalog("term", "oneshade_terms", hooks.TermType)
lights = Catalog("light", "oneshade_lights", hooks.LightType)
deformers = Catalog("deformer", "oneshade_deformers", hooks.DeformerType)
passes = Catalog("pass", "oneshade_passes", hooks.PassType)
pipelines = Catalog("pipeline", "oneshade_pipelines", hooks.PipelineType)
services = Catalog("service", "oneshade_services", hooks.ServiceType)
backends = Catalog("backend", "oneshade_backends", hooks.BackendType)
scenes = Catalog("scene", "oneshade_scenes", hooks.SceneType)
cases = Catalog("case", "oneshade_cases", hooks.CaseType)
importers = Catalog("importer", "oneshade_importers", hooks.ImporterType)
material_importers = Catalog("material importer", "oneshade_material_importers", hooks.MaterialImporterType)
plugin_importers = Catalog("plugin importer", "oneshade_plugin_importers", hooks.PluginImporterType)
commands = Catalog("command", "oneshade_commands", hooks.CommandType)


def revision() -> int:
    """A number that changes whenever a plugin is added, removed or `touched`."""
    return _plugins.revision


def touch() -> None:
    """Note that plugins' sources may have changed."""
    with _plugins.lock:
        _plugins.revision += 1


def term_names(role: str) -> list[str]:
    return [key.partition("/")[2] for key in terms if key.startswith(f"{role}/")]


def find_term(role: str, name: str) -> hooks.TermType:
    if f"{role}/{name}" not in terms:
        raise missing(role, name, term_names(role))
    return terms.find(f"{role}/{name}")


def missing(kind: str, name: object, valid: list[str]) -> Error:
    """The error for an unknown name, with the failed plugins that might have offered it."""
    notes = "".join(f"\nPlugin '{plugin}' failed. {reason}" for plugin, reason in failures().items())
    return Error(f"{unknown(kind, name, valid)}{notes}")


def reason_of(error: BaseException) -> str:
    """A plugin's exception as a sentence for a message."""
    return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"


def failures() -> dict[str, str]:
    """Why each broken plugin was left out."""
    return dict(_plugins.failures)


def plugin_files() -> dict[str, dict[str, Any]]:
    """The files of the plugins added with `register`, each with its options, for another process to add."""
    files = {name: getattr(plugin, "__file__", None) for name, plugin in _plugins.added.items()}
    return {file: _plugins.options[name] for name, file in files.items() if file}


def source_paths() -> set[str]:
    """The source of everything that is offered, and each place where that looks for a file, found or not."""
    from oneshade_slang import CompileError
    from oneshade_slang.tree import paths_of

    paths: set[str] = set()
    for catalog in (each for each in _catalogs if each.has_sources):
        for offer in (each for name in catalog for each in catalog.offers(name)):
            if is_path(offer.source):
                paths.add(str(Path(offer.origin[0]).parent.joinpath(offer.source).absolute()))
            with suppress(Error, CompileError):  # Whatever uses it reports that.
                paths.update(*map(paths_of, offer.modules()))
    return paths


def added() -> list[str]:
    """The names of the plugins added with `register`. For a file, that is its full path."""
    return list(_plugins.added)


def register(plugin: object, include: Folders = (), defines: Defines | None = None) -> object:
    """Add a plugin: a module, any object with hooks, or a .py, .slang or .brdf file. Returns the plugin.

    All its Slang is compiled with the `include` folders and the macros of `defines`.
    One whose hooks fail, or offer a name that is taken, raises an `Error` and is not added.
    """
    options = source_options(include, defines) if include or defines else {}
    with _plugins.lock:
        manager = _plugins.manager
        if isinstance(plugin, str | os.PathLike):
            path = Path(plugin).expanduser().resolve()
            for name, known in manager.list_name_plugin():
                if (file := getattr(known, "__file__", None)) and Path(file).resolve() == path:
                    if not options or options == _plugins.options.get(name):
                        return known
                    unregister(known)
            plugin, name = _read_file(path, options), str(path)
        else:
            name = getattr(plugin, "__name__", type(plugin).__name__)
        if not manager.is_registered(plugin):
            name = f"{name} ({id(plugin):x})" if manager.has_plugin(name) else name
            _plugins.add(plugin, name)
            _plugins.added[name], _plugins.options[name] = plugin, options
            try:
                _vet(plugin, name)
            except Error:
                unregister(plugin)
                raise
        return plugin


def _vet(plugin: object, name: str) -> None:
    implemented = {hook.name for hook in _plugins.manager.get_hookcallers(plugin) or ()}
    if not implemented:
        raise Error(f"Plugin '{name}' has no hooks. Mark one such as oneshade_terms with @osh.hookimpl.")
    for catalog in _catalogs:
        for offered in catalog.offered_by(name) if catalog.hook in implemented else ():
            catalog.find(offered)
    if reason := failures().get(name):
        raise Error(f"Plugin '{name}' failed. {reason}")


def unregister(plugin: object) -> None:
    """Remove a plugin that `register` returned."""
    with _plugins.lock:
        name = _plugins.manager.get_name(plugin)
        if name is not None:
            _plugins.manager.unregister(plugin)
            _plugins.added.pop(name, None)
            _plugins.options.pop(name, None)
            _plugins.failures.pop(name, None)
            _plugins.revision += 1


def _read_file(path: Path, options: Mapping[str, Any]) -> object:
    importers = {suffix: each for each in plugin_importers.values() for suffix in each.suffixes}
    if not path.is_file():
        raise Error(f"Plugin {path} is not a file that exists.")
    if importer := importers.get(path.suffix.lower()):
        return Offering(importer.load(path, **options), path, importer.replaces)
    # A name of its own, so that a plugin called select.py shadows nothing.
    name = f"oneshade_plugin_{hashlib.sha256(str(path).encode()).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise Error(f"Plugin {path} is of no known kind. The kinds are {', '.join(['.py', *importers])}.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}:{lines[-1]}" if lines else path
        raise Error(f"Plugin {place} failed to import. {type(error).__name__}: {error}") from error
    return module
