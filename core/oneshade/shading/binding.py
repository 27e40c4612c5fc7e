"""A material seen through a shading mode, split into what is compiled and what is data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.scene import Material, Mesh, Shading, Texture
from oneshade.scene.material import AlphaMode
from oneshade.scene.mistakes import require
from oneshade.scene.models import Model, coverage_model
from oneshade.scene.parameters import Parameter
from oneshade.shading.albedo import request_albedo
from oneshade.shading.attributes import VERTEX_COLOR, AttributeField, attribute_streams
from oneshade.shading.loading import Content, Loader
from oneshade.shading.specialization import Specialization, alias, constants, loader
from oneshade.shading.tables import TablePlaces, TableStore
from oneshade_slang import Source
from oneshade_slang.names import restored_text


@dataclass(frozen=True)
class Shader:
    """The compiled part of a material: an `IShader` that copies numbers and texels into their fields.

    Materials that differ only in their numbers and images have equal shaders.
    """

    material: str
    brdf: str
    assignments: tuple[str, ...]
    modules: tuple[Source, ...]
    definitions: Specialization = field(default_factory=Specialization)  # Of the library's constants.

    @property
    def names(self) -> tuple[str, str]:
        """The types of the material and the BRDF, as their authors call them."""
        return restored_text(self.material), restored_text(self.brdf)

    def declaration(self, name: str = "Shader") -> str:
        signature = (
            "void load<I : IInputs>(I inputs, out Material material, out Coverage coverage, out Brdf brdf)"
        )
        types = {"Material": self.material, "Brdf": self.brdf}
        return loader(name, "IShader", types, signature, self.assignments)

    @cached_property
    def specialization(self) -> Specialization:
        """Defines `extern struct Shader : IShader`."""
        declared = Specialization(self.declaration("Loader"))
        return declared + alias("Shader : IShader", "Loader", self.modules) + self.definitions

    def merged(self, numbers: Sequence[int]) -> "Shader":
        """One shader for those declared as `Shader0` and so on, which share this one's types.

        Every one loads, and `inputs.shader()` then picks, so that the compiler can fold what they share.
        """
        first, *others = numbers
        lines = [f"Shader{first}.load(inputs, material, coverage, brdf)"]
        lines += [
            f"Material m{n}; Coverage c{n}; Brdf b{n}; Shader{n}.load(inputs, m{n}, c{n}, b{n})"
            for n in others
        ]
        keeps = [f"if (number == {n}) {{ material = m{n}; coverage = c{n}; brdf = b{n}; }}" for n in others]
        lines += ["let number = inputs.shader()", " else ".join(keeps)] if others else []
        return replace(self, assignments=tuple(lines))


class VertexNeeds(NamedTuple):
    """What a material reads of a mesh, beyond its positions, normals and colours.

    `uv_sets` maps the shader's coordinate sets to the mesh's. A `directional` one reads tangents, which
    are generated along `tangent_set` if that is given and the mesh has none.
    """

    uv_sets: tuple[int, ...] = ()
    directional: bool = False
    tangent_set: int | None = None
    attributes: tuple[AttributeField, ...] = ()
    object_position: bool = False
    transform: bool = False  # Of its object.
    outer_first: bool = False  # Its triangles may be drawn in any order, and hidden ones cost much to shade.

    def prepared(self, mesh: Mesh) -> Mesh:
        return mesh if self.tangent_set is None else mesh.with_tangents(self.tangent_set)

    def streams(self, mesh: Mesh) -> dict[str, NDArray[Any]]:
        """Those attributes that a prepared mesh has, by the names of the shader's inputs."""
        streams = {
            "position": mesh.positions,
            "normal": mesh.normals,
            "tangent": mesh.tangents if self.directional else None,
            "color": None if any(each.name == VERTEX_COLOR for each in self.attributes) else mesh.colors,
        }
        streams |= {f"uv{index}": mesh.uvs[uv] for index, uv in enumerate(self.uv_sets) if uv < len(mesh.uvs)}
        streams |= attribute_streams(mesh, self.attributes)
        return {name: array for name, array in streams.items() if array is not None}


@dataclass(frozen=True, eq=False)
class MaterialInstance:
    """A `Shader` with its data."""

    shader: Shader
    unmapped: Shader  # It reads the same numbers, and no map.
    numbers: NDArray[np.float32]  # (N, 4). With `tables`, shaders need `TableStore.numbers` instead.
    tables: TablePlaces
    textures: tuple[Texture, ...]  # One for each slot, with its colour space settled.
    contents: tuple[Content, ...]  # Of each slot.
    places: tuple[tuple[Parameter, int], ...]  # As `Loader` has them.
    needs: VertexNeeds
    alpha_mode: AlphaMode
    double_sided: bool
    procedural: bool  # It reads the point that it is shaded at, or the mesh's attributes there.
    has_images: bool  # It reads some map through a `MapImage`, as one with a border or tiles is read.
    physical: bool  # Or else its mode is stylised.
    transmits: bool  # Light comes through, even if the shader is not specialised.
    solid: bool  # That light enters a medium.
    scatters: bool  # That medium scatters it.
    translucent: bool  # No texel of it is wholly opaque.
    exact_lobes: bool  # Its BRDF is known to need no lobe table.
    has_lobe_table: bool = False  # A scene has given it one.

    def numbers_in(self, store: TableStore) -> NDArray[np.float32]:
        """Its numbers, with the starts of its tables in `store` filled in. They hold while it lives."""
        return store.filled(self.numbers, self.tables, self)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Those in use: given maps, and numbers that are not compiled in."""
        return tuple(parameter for parameter, _ in self.places)

    @cached_property
    def layout(self) -> tuple[object, ...]:
        """Equal for instances that differ only in their numbers, which are drawn by the same commands."""
        see_through = self.alpha_mode, self.transmits, self.solid, self.scatters, self.translucent
        return self.shader, self.textures, self.contents, self.needs, self.double_sided, see_through


def bind(
    material: Material, shading: Shading | None = None, *, specialize: bool = True, maps: bool = True
) -> MaterialInstance:
    """Resolve a material under `shading`, or under its own mode.

    Without `specialize`, features that are off are loaded like any number, so that turning one on
    needs no compile. Without `maps`, the material is as if it had none.
    """
    model, chosen, alpha_mode = material.model, shading or material.shading, _alpha_mode(material)
    mode, given = chosen or own_shading(model), dict(material.parameters)
    if alpha_mode == "opaque":
        given |= {"opacity": None, "opacity_map": None}
    elif "opacity_map" not in given and (color := given.get("base_color_map")):
        given["opacity_map"] = replace(color, channel="a", srgb=color.srgb is not False)
    variables: dict[str, tuple[Model, Mapping[str, Any]]]
    variables = {"material": (model, given), "coverage": (coverage_model(), given)}
    if mode:
        variables["brdf"] = mode.model, mode.options
    if not maps:
        variables = {name: (each, without_maps(values)) for name, (each, values) in variables.items()}

    _check_interfaces(model, mode.model if mode else None)
    load = Loader(specialize)
    for name, (each, values) in variables.items():
        load.load_numbers(name, each, values, fixed=name == "coverage" and alpha_mode == "opaque")
    scatterer = "brdf" if mode else "material"
    request_albedo(load, scatterer, *variables[scatterer], specialize)
    numbers = tuple(load.assignments)
    load.load_maps(variables)

    brdf, setup = mode.model if mode else model, getattr(model.type, "setup", "")
    last = [f"material.{setup}()"] * bool(setup) + ["brdf = material"] * (mode is None)
    modules = tuple(dict.fromkeys(model.modules + brdf.modules))
    definitions = constants(TERMS_HAVE_LOOPS=True) if brdf.has_loops else Specialization()
    along = [parameter for parameter, _ in load.places if "Tangent" in parameter.marks]
    named = {**(mode.options if mode else {}), **given}
    tangent_sets = [named[parameter.name].uv for parameter in along if parameter.kind == "map"]
    tangent_sets += [0] * ("TangentSpace" in load.geometry)
    reads_tangents = bool(along or tangent_sets)
    return MaterialInstance(
        shader=Shader(model.slang_type, brdf.slang_type, (*load.assignments, *last), modules, definitions),
        unmapped=Shader(model.slang_type, brdf.slang_type, (*numbers, *last), modules, definitions),
        numbers=np.array(load.rows or [[0] * 4], np.float32),
        tables=tuple(load.tables),
        textures=tuple(load.textures),
        contents=tuple(load.contents),
        places=tuple(load.places),
        needs=VertexNeeds(
            uv_sets=tuple(load.uv_sets),
            # A BRDF that is known only by its `eval` may be anisotropic without saying so.
            directional=mode is None or chosen is not None or reads_tangents or not brdf.type.exact_lobes,
            tangent_set=next(iter(tangent_sets), None),
            attributes=tuple(load.attributes),
            object_position=model.may_read_object_position or brdf.may_read_object_position,
            transform="ObjectFrame" in load.geometry,
            outer_first=bool(load.textures) and alpha_mode != "blend" and "Transmits" not in load.active,
        ),
        alpha_mode=alpha_mode,
        double_sided=bool(material.double_sided),
        procedural=bool(load.attributes or load.geometry),
        has_images=load.has_images,
        physical=brdf.physical,
        transmits="Transmits" in load.active,
        solid=load.solid,
        scatters=load.solid and "Scatters" in load.active,
        translucent=alpha_mode == "blend" and given.get("opacity", 1) < 1,
        exact_lobes=brdf.type.exact_lobes and not (specialize and "Reshapes" in load.active),
    )


@lru_cache(maxsize=1024)
def _check_interfaces(material: Model, mode: Model | None) -> None:
    require(material, "IMaterial")
    require(mode or material, "IScattering", "IBrdf", why="" if mode else "With shading=None, ")


def own_shading(model: Model) -> Shading | None:
    """The mode that a type of material is offered with."""
    offered: Any = model.type
    return None if offered.shading is None else Shading(offered.shading, **offered.options)


def _alpha_mode(material: Material) -> AlphaMode:
    given = material.parameters
    see_through = any(
        name in given and (parameter.kind == "map" or given[name] < 1)
        for name, parameter in material.model.parameters.items()
        if "Opacity" in parameter.marks
    )
    return material.alpha_mode or ("blend" if see_through else "opaque")


def without_maps(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not isinstance(value, Texture)}
