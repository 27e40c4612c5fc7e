"""What `check` measures for each name: the material and mode, and which parameters are varied."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from oneshade import registry
from oneshade.errors import Error
from oneshade.hooks import ShadingType, SlangType, TermType
from oneshade.options import is_named, parse_named
from oneshade.scene import Material, Shading
from oneshade.scene.material_files import file_named
from oneshade.scene.models import Model
from oneshade.shading.binding import own_shading

STANDARD_MATERIAL = "pbr"
"""The material that modes and terms are measured and shown on."""

FACET_LAWS = ("normalisation", "weak furnace")
"""The laws that apply only to microfacet distributions and their masking."""

# Terms are seen without clearcoat or sheen, which would hide their faults and slow their compiling.
_BARE_SURFACE = ("base_color", "roughness", "metallic", "ior")
# Multiple scattering would make up for whatever energy a distribution or its masking got wrong.
_ISOLATED = {"distribution": {"multiscatter": "none"}, "masking": {"multiscatter": "none"}}
_LOSSLESS_ROLES = ("multiscatter", "coupling")


@dataclass(frozen=True, eq=False)
class ModelUnderTest:
    """A material under a mode, to be held to the laws. `swept` are the material's parameters to vary.

    `owner` is what the check is about, and the laws that it declares broken must break. `parts` are all the
    pieces of the shader, and what they declare broken may break. But the mode's declaration counts only if
    the law also breaks in `baseline`, which is the same mode with its default terms.
    """

    material: Material
    shading: Shading | None
    swept: tuple[str, ...]
    owner: SlangType | None
    baseline: "ModelUnderTest | None" = None
    lossless: bool = False
    facet_laws: tuple[str, ...] = ()

    @property
    def mode(self) -> Model | None:
        return self.shading.model if self.shading else None

    @property
    def parts(self) -> tuple[SlangType, ...]:
        return self.material.model.type, *(self.mode.parts if self.mode else ())

    @property
    def declared(self) -> Mapping[str, str]:
        """The laws that its owner declares broken, each with the reason."""
        return self.owner.breaks if self.owner else {}

    @property
    def lit(self) -> bool:
        """Whether the law of the environment applies. A material or term leaves that to its mode's check."""
        return self.owner is None or self.shading is None or isinstance(self.owner, ShadingType)

    @property
    def reads_tables(self) -> bool:
        models = [self.material.model, *([self.mode] if self.mode else [])]
        return any(parameter.kind == "table" for model in models for parameter in model.own_parameters)


@dataclass(frozen=True)
class CheckItem:
    """One row of the report. A pass or a tone mapper has no laws, and is only drawn with `options`."""

    kind: str
    name: str
    build: Callable[[], ModelUnderTest] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


def all_items() -> Iterator[CheckItem]:
    """An item for each registered material, mode, term and pass."""
    for name in registry.materials:
        yield CheckItem("material", name, partial(_material_type, name))
    for name in registry.shading_modes:
        yield CheckItem("mode", name, partial(_mode_type, name))
    for key in registry.terms:
        role, _, name = key.partition("/")
        if role == "tonemap":
            yield CheckItem(role, name, options={"tonemap": name})
        else:
            yield CheckItem(role, name, partial(_term, role, name))
    for name in registry.passes:
        yield CheckItem("pass", name, options={"passes": [name]})


def items_named(what: str | Material | Shading) -> list[CheckItem]:
    """The items that go by a name. `KIND/NAME` picks one; `NAME:key=value,...` is a mode or material."""
    if isinstance(what, str) and file_named(what):
        return items_named(Material.parse(what))
    if isinstance(what, str) and ":" in what:
        name, given = parse_named(what)
        has_kind = name.lower().startswith(("material/", "mode/"))
        kind, bare = name.split("/", 1) if has_kind else ("", name)
        if kind.lower() == "material" or (name in registry.materials and name not in registry.shading_modes):
            given.setdefault("name", what.removeprefix(f"{kind}/"))
            return items_named(Material(bare, **given))
        return items_named(Shading(bare, **given))
    if isinstance(what, Material):
        return [CheckItem("material", what.name or what.type, partial(_material, what, (), None))]
    if isinstance(what, Shading):
        options = ",".join(f"{key}={value}" for key, value in what.options.items())
        return [CheckItem("mode", f"{what.name}:{options}".rstrip(":"), partial(_full_mode, what))]
    known = list(all_items())
    if found := [item for item in known if is_named(what, f"{item.kind}/{item.name}")]:
        return found
    names = {f"{e.kind}/{e.name}" if "/" in str(what) else e.name for e in known}
    raise registry.missing("material, mode, term or pass", what, list(names))


def _material_type(name: str) -> ModelUnderTest:
    material = Material(name)
    return _material(material, _numbers(material.model), material.model.type)


def _material(material: Material, swept: tuple[str, ...], owner: SlangType | None) -> ModelUnderTest:
    shading = material.shading or own_shading(material.model)
    return ModelUnderTest(material, shading, swept, owner, lossless=bool(owner and owner.lossless))


def _mode_type(name: str) -> ModelUnderTest:
    shading, standard = Shading(name), Material(STANDARD_MATERIAL)
    swept, mode = _numbers(standard.model), shading.model
    return ModelUnderTest(standard, shading, swept, mode.type, None, _lossless(mode), FACET_LAWS)


def _full_mode(shading: Shading) -> ModelUnderTest:
    return _on_bare_surface(shading, None, _lossless(shading.model), FACET_LAWS)


def _term(role: str, name: str) -> ModelUnderTest:
    term = registry.find_term(role, name)
    laws: tuple[str, ...] = {"distribution": ("normalisation",), "masking": ("weak furnace",)}.get(role, ())
    laws += ("weak furnace",) if role == "distribution" and "masking" in term.suggests else ()
    lossless = role in _LOSSLESS_ROLES if term.lossless is None else term.lossless
    return _on_bare_surface(mode_for_term(term), term, lossless, laws)


def _on_bare_surface(
    shading: Shading, owner: SlangType | None, lossless: bool, laws: tuple[str, ...]
) -> ModelUnderTest:
    standard = Material(STANDARD_MATERIAL)
    swept: tuple[str, ...] = (*_BARE_SURFACE, "anisotropy") if laws else _BARE_SURFACE
    baseline = ModelUnderTest(standard, Shading(shading.name), _BARE_SURFACE, None)
    if isinstance(owner, TermType) and owner.role == "diffuse":
        # A highlight would hide what the body gains at grazing angles, so the sweep starts without one.
        standard, swept = Material(STANDARD_MATERIAL, specular=0), (*swept, "specular")
    return ModelUnderTest(standard, shading, swept, owner, baseline, lossless, laws)


def mode_for_term(term: TermType) -> Shading:
    """A mode that shows a term: with the terms that it was made for, and none that would hide it."""
    mode = _mode_that_takes(term)
    choices = {**_ISOLATED.get(term.role, {}), **_suggesting(term), **term.suggests, term.role: term.name}
    return Shading(mode.name, **{role: name for role, name in choices.items() if role in mode.terms})


def _mode_that_takes(term: TermType) -> ShadingType:
    """A mode that takes the term: the standard material's own, if it does."""
    modes = [mode for name in registry.shading_modes for mode in registry.shading_modes.offers(name)]
    if parts := [mode for mode in modes if term.role in mode.terms]:
        return max(parts, key=lambda mode: mode.name == registry.materials.find(STANDARD_MATERIAL).shading)
    roles = sorted({"tonemap", *(role for mode in modes for role in mode.terms)})
    raise Error(f"No shading mode takes the role '{term.role}' of '{term.name}'. Valid: {', '.join(roles)}.")


def _suggesting(term: TermType) -> dict[str, str]:
    """The terms that were made to go with this one."""
    others = [other for key in registry.terms for other in registry.terms.offers(key)]
    return {other.role: other.name for other in others[::-1] if other.suggests.get(term.role) == term.name}


def _lossless(mode: Model) -> bool:
    """Whether a mode claims to return all light, and none of its terms takes that back."""
    return bool(mode.type.lossless) and all(part.lossless is not False for part in mode.parts)


def _numbers(model: Model) -> tuple[str, ...]:
    return tuple(parameter.name for parameter in model.own_parameters if parameter.numeric)
