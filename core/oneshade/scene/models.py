"""Registered names, resolved to Slang types and their parameters."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import Any

import oneshade_slang as slang
from oneshade import inputs, registry
from oneshade.device.workarounds import has_users_loop
from oneshade.errors import Error, ShaderError, unknown
from oneshade.hooks import SlangType, TermType
from oneshade.options import one_of, spelled_keys
from oneshade.plumbing.sources import source
from oneshade.scene import mistakes
from oneshade.scene.parameters import Parameter, ParameterError, fields_of, parameters_of
from oneshade_slang import constant
from oneshade_slang.tree import in_library, tree_of


@dataclass(frozen=True, eq=False)
class Model:
    """A material, shading mode, light, pass or term as a Slang type, with the terms that it is made of.

    Equal choices give the same object until `reload` is called.
    """

    kind: str
    type: SlangType
    terms: Mapping[str, TermType] = field(default_factory=dict)

    @cached_property
    def slang_type(self) -> str:
        for part in self.parts:
            if not re.fullmatch(r"[A-Za-z_][\w<>, .]*", part.struct_name):
                raise Error(
                    f"'{part.struct_name}' cannot name a Slang struct. Give struct= to '{part.name}'."
                )
        arguments = ", ".join(term.slang_name for term in self.terms.values())
        return f"{self.type.slang_name}<{arguments}>" if arguments else self.type.slang_name

    @property
    def parts(self) -> tuple[SlangType, ...]:
        return self.type, *self.terms.values()

    @cached_property
    def modules(self) -> tuple[slang.Source, ...]:
        return tuple(dict.fromkeys(module for part in self.parts for module in part.modules()))

    @cached_property
    def physical(self) -> bool:
        """Whether it scatters light by its BRDF alone. A stylised model does not, and must say so."""
        if not all(part.physical for part in self.parts):
            return False
        sources = (file.source for module in self.modules for file in tree_of(module).reached())
        if found := next(filter(None, map(self._stylising, filterfalse(in_library, sources))), None):
            raise ShaderError(
                f"The {self.kind} '{self.type.name}' overrides `{found}`, which the path tracer can follow "
                f"only in a stylised model. Give its {type(self.type).__name__} physical=False."
            )
        return True

    def _stylising(self, module: slang.Source) -> str | None:
        """A hook of stylised models that its struct overrides."""
        for definition in re.split(r"\bstruct\s+", module.code):
            if re.match(rf"{re.escape(self.type.struct_name)}\b", definition):
                found = re.search(r"\boverride\s+float3\s+(lit|finish)\b", definition)
                return found and found[1]
        return None

    @cached_property
    def struct(self) -> slang.Struct:
        try:
            struct = slang.reflect(self.slang_type, self.modules)
        except slang.CompileError as error:
            raise mistakes.not_compiled(self, error) from error
        if not getattr(self.type, "step", None):  # Such a pass binds what it likes.
            mistakes.check_declarations(self, struct)
        mistakes.check_outputs(self, getattr(self.type, "outputs", ()))
        return struct

    @cached_property
    def own_parameters(self) -> tuple[Parameter, ...]:
        """One for each field. Terms that share a parameter's name share its value."""
        try:
            parameters = tuple(parameters_of(self.struct))
        except ParameterError as error:
            raise mistakes.mistake(self, str(error), error.field) from None
        tables = {parameter.name: parameter for parameter in parameters if parameter.kind == "table"}
        defaults = {}
        for part in self.parts:
            for name, value in part.tables.items():
                if name not in tables:
                    raise unknown(f"table of '{part.name}':", name, tables)
                is_file = isinstance(value, str | Path)
                with inputs.unconfined():
                    defaults[name] = tables[name].checked(
                        Path(part.origin[0]).parent / value if is_file else value
                    )
        details = {name: each for part in self.parts for name, each in part.parameters.items()}
        names = {parameter.name for parameter in parameters}
        if strangers := details.keys() - names:
            raise unknown(f"parameter of '{self.type.name}':", min(strangers), names)
        filled = (dataclasses.replace(p, default=defaults.get(p.name, p.default)) for p in parameters)
        return tuple(p.detailed(details[p.name]) if p.name in details else p for p in filled)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """All that users can set, by name."""
        shared = coverage_model().own_parameters if self.kind == "material" else ()
        return {parameter.name: parameter for parameter in (*self.own_parameters, *shared)}

    @cached_property
    def has_loops(self) -> bool:
        return any(map(has_users_loop, self.modules))

    @cached_property
    def has_maps(self) -> bool:
        return any(parameter.kind == "map" for parameter in self.own_parameters)

    @cached_property
    def presets(self) -> dict[str, Mapping[str, Mapping[str, Any]]]:
        return {name: preset for part in self.parts for name, preset in part.presets.items()}

    @cached_property
    def settings(self) -> dict[str, None]:
        """The names of its parameters, presets and terms."""
        return dict.fromkeys([*self.parameters, *self.presets, *self.terms])

    @cached_property
    def fields(self) -> dict[str, slang.Field]:
        """Every field by its dotted path."""
        return dict(fields_of(self.struct))

    @cached_property
    def albedo_tables(self) -> dict[str, tuple[slang.Field, dict[str, str]]]:
        """The `AlbedoTable` of each `Microfacets`, even a `[Derived]` one, with its neighbours' types."""
        return {
            f"{path}.{field.name}": (field, {each.name: each.type_name for each in holder.struct.fields})
            for path, holder in fields_of(self.struct, derived=True)
            if holder.struct is not None and holder.count is None
            for field in holder.struct.fields
            if field.type_name == "AlbedoTable"
        }

    def paths_of(self, type_name: str) -> list[str]:
        """The fields that have a given Slang type."""
        return [path for path, each in self.fields.items() if each.type_name == type_name]

    @cached_property
    def may_read_object_position(self) -> bool:
        """False where it is sure not to: it has no `Point`, or its source names neither that nor a module."""
        words = re.compile(r"object_position|import|include")
        return bool(self.paths_of("Point")) and any(words.search(module.text) for module in self.modules)

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Validate parameter values, and replace presets by the values that they stand for."""
        values: dict[str, Any] = {}
        for name, value in spelled_keys(given, self.settings).items() if given else ():
            if name in self.presets:
                preset = self.presets[name]
                values = self.checked(preset[one_of(name, value, preset)]) | values
            elif name in self.parameters:
                values[name] = self.parameters[name].checked(value)
            else:
                raise unknown(f"parameter of {self.kind} '{self.type.name}':", name, self.settings)
        return values


@lru_cache(maxsize=1024)
def model_of(kind: str, type: SlangType, terms: tuple[TermType, ...] = ()) -> Model:
    return Model(kind, type, {term.role: term for term in terms})


def reload() -> None:
    """Forget the Slang sources that were read, so that the next frame sees the files as they are now."""
    model_of.cache_clear()
    source.cache_clear()
    constant.cache_clear()
    registry.touch()


_COVERAGE = SlangType("coverage")


def coverage_model() -> Model:
    """The parameters that every material has."""
    return model_of("library type", _COVERAGE)


def material_model(name: str) -> Model:
    return model_of("material", registry.materials.find(name))


def light_model(name: str) -> Model:
    return model_of("light", registry.lights.find(name))


def deformer_model(name: str) -> Model:
    return model_of("deformer", registry.deformers.find(name))


def shading_model(name: str, options: Mapping[str, Any]) -> Model:
    """The mode with the terms that `options` names."""
    mode = registry.shading_modes.find(name)
    defaults, terms = dict(mode.terms), []
    for role in mode.terms:
        term = options.get(role)
        terms.append(registry.find_term(role, defaults[role] if term is None else term))
        defaults |= terms[-1].suggests
    return model_of("shading mode", mode, tuple(terms))
