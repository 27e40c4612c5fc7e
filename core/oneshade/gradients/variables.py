"""The things that a gradient can be taken with respect to, each named by an `(owner, parameter)` pair."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade.errors import Error, unknown
from oneshade.render.backward import Wrt
from oneshade.render.device_scene.maps import ImageAlias
from oneshade.scene import Environment, Image, Light, Material, Scene, Shading, Table, Texture
from oneshade.scene.parameters import Parameter
from oneshade.scene.texture import linear_values
from oneshade.shading.albedo import shapes_albedo
from oneshade.shading.binding import MaterialInstance, own_shading
from oneshade.shading.derivatives import SEE_THROUGH

Array = NDArray[Any]

_OF_ENVIRONMENT = {
    "intensity": Parameter("intensity", "intensity", "number", 1.0, 0.0, 1e29),
    "image": Parameter("image", "image", "map", None, marks=frozenset({"Unbounded"})),
}
_NUDGE = 1e-6  # Small, but not lost in float32.
# Of a central difference, as shares of a value's scale. The tables that the device integrates are too
# rough for less: the quadrature of a lobe table moves with the numbers, and its error with it.
_LEAST_STEP, _STEP = 0.01, 0.03
_MOST_TABLES = 6  # Each read of each gets code for its gradient, and a driver takes minutes over that.
_COVERED = "Gradients cover the direct and environment lighting of opaque and masked surfaces."


@dataclass(frozen=True)
class Variable:
    """A parameter of `owners`: one light, environment or material, or with `in_mode`, materials' shading."""

    parameter: Parameter
    owners: tuple[Any, ...]
    in_mode: bool = False
    override: Shading | None = None  # The renderer's mode, which takes the place of each material's.
    shares_mode: bool = False  # A material that is no owner has an owner's very `Shading`.

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def materials(self) -> tuple[Material, ...]:
        return self.owners if isinstance(self.owners[0], Material) else ()

    @property
    def is_numerical(self) -> bool:
        """Whether an albedo table is integrated from it, so that its gradient takes differences."""
        return shapes_albedo(self.parameter) and self.parameter.kind != "map"

    @property
    def switches_lobes(self) -> bool:
        """Whether any change to it has its material lit in another way, so that it takes differences too."""
        parameter = self.parameter
        return parameter.numeric and "Reshapes" in parameter.marks and self.held() == parameter.default

    @property
    def is_direction(self) -> bool:
        """Whether it is a light's, which is made a unit vector as it is set."""
        return self.name == "direction" and isinstance(self.owners[0], Light)

    def held(self, owner: Any = None) -> Any:
        """Its value as an owner holds it: a float, a tuple, a `Texture`, an `Image` or a `Table`."""
        owner = owner or self.owners[0]
        if not self.in_mode:
            return getattr(owner, self.name)
        options = _mode_of(owner, self.override).options
        given = options.get(self.name)
        return self.parameter.implied(options.get(f"{self.name}_map") is not None) if given is None else given

    def get(self) -> NDArray[np.float64]:
        """Its value as an array. A map's texels are linear, and shaped as they were given."""
        held = self.held()
        held = Texture(held) if isinstance(held, Image) else held
        if isinstance(held, Texture):
            srgb = "Srgb" in self.parameter.marks if held.srgb is None else held.srgb
            channels = {1: [0], 2: [0, 3], 3: [0, 1, 2], 4: [0, 1, 2, 3]}[held.image.channels]
            return linear_values(held.image, srgb)[..., channels].reshape(held.image.shape).astype(float)
        return np.array(held, float)

    def set(self, value: ArrayLike) -> None:
        self.hold(self.wrapped(value))

    def hold(self, held: Any) -> None:
        """Give its owners a value in the form that `held` returns."""
        if self.in_mode and self.override:
            raise Error(
                f"{self.name} of the option `shading` cannot be fitted. Give the materials that shading."
            )
        for owner in self.owners:
            if self.in_mode and owner.shading and not self.shares_mode:
                setattr(owner.shading, self.name, held)  # In place, since the user may hold it.
                continue
            for name, each in self._changes(owner, held).items():
                setattr(owner, name, each)

    def wrapped(self, value: ArrayLike) -> Any:
        """An array as an owner takes it."""
        if self.parameter.kind == "map":
            image = Image(np.asarray(value, np.float32))
            return dataclasses.replace(self.held(), image=image) if self.materials else image
        return np.asarray(value, float).tolist() if self.parameter.numeric else value

    def _changes(self, owner: Any, held: Any) -> dict[str, Any]:
        """The attributes of an owner that give it this value."""
        if not self.in_mode:
            return {self.name: held}
        mode = _mode_of(owner, None)
        return {"shading": Shading(mode.name, **mode.options | {self.name: held})}

    def copy_with(self, material: Material, held: Any) -> Material:
        return material.copy(**self._changes(material, held))

    def ends(self, index: int) -> Iterator[tuple[Array, Array]]:
        """The values, within its range, for a central difference along one component.

        A small number in a wide range, as an angle of 0 is, gives no hint of its scale. Wider pairs follow.
        """
        value, parameter = self.get(), self.parameter
        low, high = (parameter.low, parameter.ceiling) if parameter.numeric else (-np.inf, np.inf)
        step, size = np.zeros_like(value), abs(value.flat[index])
        scales = (1, 10, 100) if size < 1 else (size,)
        for scale in sorted({min(high - low, each) for each in scales}):
            step.flat[index] = np.clip(size / 10, _LEAST_STEP * scale, _STEP * scale)
            behind, ahead = (value - step).clip(low, high), (value + step).clip(low, high)
            yield _nudged(parameter, behind) if "Feature" in parameter.marks else behind, ahead

    def difference(self, index: int, measure: Callable[[Any], Any]) -> Any:
        """The central difference, along one component, of a function of what is held."""
        behind, ahead = next(self.ends(index))
        return (measure(self.wrapped(ahead)) - measure(self.wrapped(behind))) / (ahead - behind).sum()

    def places(self, material: Material, instance: MaterialInstance) -> list[int]:
        """Its slots, or where its numbers start. Terms that share a parameter's name each have a place."""
        model = _mode_of(material, self.override).model if self.in_mode else material.model
        own = {id(each) for each in model.own_parameters if each.name == self.name}
        return [place for parameter, place in instance.places if id(parameter) in own]

    def slope(self) -> Any:
        """How fast the number that a shader reads changes with the value."""
        if "Cosine" not in self.parameter.marks:
            return 1.0
        ahead, behind = (np.array(self.parameter.stored(self.get() + step)) for step in (1e-4, -1e-4))
        return (ahead - behind) / 2e-4

    def chained(self, gradient: Array) -> Array:
        """Its gradient, from that of the numbers that a shader reads."""
        value = self.get()
        return np.asarray(
            gradient - value * (gradient @ value) if self.is_direction else gradient * self.slope()
        )

    def stretch(self, given: ArrayLike) -> float:
        """How many times longer a value is than what it is held as. Its gradient is as many times less."""
        return float(np.linalg.norm(np.asarray(given))) if self.is_direction else 1.0


def as_wrt(variables: Iterable[Variable]) -> Wrt:
    """For `Renderer.backward`, which hands them to `variables_of`. So they are checked only once."""
    return cast(Wrt, variables)


def variables_of(wrt: Wrt, scene: Scene, shading: Shading | None = None) -> list[Variable]:
    """Check pairs against a scene, whose materials are drawn with `shading` if that is given."""
    pairs: list[Any] = list(wrt) if isinstance(wrt, Iterable) else []
    if pairs and all(isinstance(each, Variable) for each in pairs):
        return pairs
    if not pairs or not all(isinstance(p, Sequence) and len(p) == 2 and isinstance(p[1], str) for p in pairs):
        raise Error(
            f"wrt must list pairs of an owner and a name, such as [(paint, 'roughness')], not {wrt!r}."
        )
    materials, variables = scene.items().materials, []
    for owner, name in pairs:
        if isinstance(owner, Material | Shading):
            variables.append(material_variable(owner, name, materials, shading))
        elif owner is None:
            raise Error(
                f"The owner of {name} in wrt is None. The default studio is osh.Environment.studio()."
            )
        elif not isinstance(owner, Light | Environment):
            raise Error(
                f"{type(owner).__name__}.{name} has no gradient: geometry is out of scope. {_COVERED}"
            )
        elif owner is not scene.environment and not any(owner is light for light in scene.lights):
            raise Error(f"The {type(owner).__name__} whose {name} is in wrt is not in this scene.")
        else:
            variables.append(Variable(_light_parameter(owner, name), (owner,)))
    keys = [(id(owner), each.name, each.in_mode) for each in variables for owner in each.owners]
    if len(set(keys)) < len(keys):
        raise Error(f"wrt names {next(key[1] for key in keys if keys.count(key) > 1)} of one owner twice.")
    return variables


def material_variable(
    owner: Material | Shading, name: str, materials: Sequence[Material], shading: Shading | None = None
) -> Variable:
    """A parameter of one of `materials` or else of its mode, or that of a mode which some of them have."""
    if isinstance(owner, Shading):
        owners = tuple(each for each in materials if _mode_of(each, shading) == owner)
        own, mode = {}, owner
    else:
        owners = (owner,) if any(owner is each for each in materials) else ()
        own, mode = owner.model.parameters, _mode_of(owner, shading)
    if not owners:
        raise Error(f"{owner!r}, whose {name} is in wrt, shades nothing in this scene.")
    known = (mode.model.parameters if mode else {}) | own
    if name not in known:
        raise unknown(f"parameter of {owner!r}:", name, known)
    shares_mode = isinstance(owner, Material) and sum(each.shading is mode for each in materials) > 1
    variable, marks = Variable(known[name], owners, name not in own, shading, shares_mode), known[name].marks
    if "Opacity" in marks or name == "alpha_cutoff":
        raise Error(f"{name} has no gradient: visibility is out of scope. {_COVERED}")
    if marks & SEE_THROUGH:
        raise Error(f"{name} has no gradient: light that comes through is out of scope. {_COVERED}")
    if variable.held() is None:
        raise Error(f"{name} has no texels to take a gradient of. Give it an image first.")
    if variable.parameter.kind == "table" and sum(p.kind == "table" for p in known.values()) > _MOST_TABLES:
        raise Error(f"{name} has no gradient: its material and mode have more than {_MOST_TABLES} tables.")
    return variable


def stand_ins(variables: Iterable[Variable]) -> dict[Material, Material]:
    """Copies of materials that look the same, but in which each variable is data with a place of its own."""
    changed: dict[Material, Material] = {}
    for place, variable in enumerate(variables):
        for original in variable.materials:
            material = changed.get(original) or original.copy(shading=variable.override or original.shading)
            changed[original] = variable.copy_with(material, _set_apart(variable, material, place))
    return changed


def _set_apart(variable: Variable, material: Material, place: int) -> Any:
    held, parameter = variable.held(), variable.parameter
    if isinstance(held, Table):  # Equal tables would share their cells.
        table = copy.copy(held)
        table.__dict__["key"] = f"{held.key} {variable.name} {variable.in_mode}"
        return table
    if isinstance(held, Texture):  # Maps of one image would share a slot.
        others = {**material.parameters, "opacity_map": None}.values()
        maps = (*others, *(material.shading.options.values() if material.shading else ()))
        if sum(isinstance(each, Texture) and each.image is held.image for each in maps) < 2:
            return held
        return dataclasses.replace(held, image=ImageAlias(held.image, (variable.name, variable.in_mode)))
    return _nudged(parameter, np.array(held, float), 1 + place % 8).tolist()


def _nudged(parameter: Parameter, numbers: Array, hairs: int = 1) -> Array:
    """Numbers moved a few hairs, so that their gradient is that of a side on which they can move.

    That takes them off its ends, off a default at which a feature is left out, and off a tie with another.
    """
    step = hairs * _NUDGE * np.where(numbers == 0, 1, abs(numbers))
    return np.asarray(numbers + np.where(numbers + step > parameter.high, -step, step))


def _mode_of(material: Material, override: Shading | None) -> Any:
    """The `Shading` that a material is drawn with, or None if it is its own BRDF."""
    return override or material.shading or own_shading(material.model)


def _light_parameter(owner: Light | Environment, name: str) -> Parameter:
    if isinstance(owner, Environment):
        if name not in _OF_ENVIRONMENT:
            raise Error(f"Of an environment, only the intensity and the image have a gradient, not '{name}'.")
        return _OF_ENVIRONMENT[name]
    if name not in owner.names:
        raise unknown(f"attribute of light '{owner.type}':", name, owner.names)
    parameter = owner.model.parameters.get(name)
    if not parameter or name == "range" or parameter.marks & {"Extent", "Feature"}:
        raise Error(f"A light's {name} has no gradient: its size and its reach are out of scope. {_COVERED}")
    if not parameter.numeric:
        raise Error(f"A light's {name} has no gradient. Of a light, only numbers and colours have one.")
    return parameter
