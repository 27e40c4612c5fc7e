"""Passes that users turn on, and the steps that they become."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from oneshade import registry
from oneshade.device import Command, Format
from oneshade.errors import Error, ShaderError
from oneshade.hooks import PassType
from oneshade.options import parse_named
from oneshade.render.graph import ImageSpec, Resources, Step
from oneshade.render.inputs import FrameInputs
from oneshade.shading.models import Model, model_of

_IMAGE_TYPES = ("Image", "IdImage", "Texture2D")


class Pass:
    """A registered pass with values for its parameters. Never edited: make another."""

    def __init__(self, name: str, /, **parameters: Any) -> None:
        self.name = name
        self.parameters = {
            key: value for key, value in self.model.checked(parameters).items() if value is not None
        }

    @classmethod
    def of(cls, value: Pass | str) -> Pass:
        """Accept a pass's name, or `"name:key=value,..."`, wherever a `Pass` is wanted."""
        if isinstance(value, str):
            name, parameters = parse_named(value)
            return cls(name, **parameters)
        if not isinstance(value, Pass):
            raise Error(f"A pass must be a name or an osh.Pass, not {value!r}.")
        return value

    @property
    def type(self) -> PassType:
        return registry.passes.find(self.name)

    @property
    def model(self) -> Model:
        return model_of("pass", self.type)

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter's value by the path of its field, defaults included."""
        return {p.path: self.parameters.get(p.name, p.default) for p in self.model.own_parameters}

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.model.struct.fields if field.type_name in _IMAGE_TYPES)

    def step(self, inputs: FrameInputs) -> Step:
        return self.type.step(inputs, self) if self.type.step else self.simple_step(inputs)

    def simple_step(self, inputs: FrameInputs) -> Step:
        """The step that runs the pass's struct once for each pixel."""
        model, writes, shaders = self.model, self.type.writes, inputs.shaders
        if any(parameter.kind == "map" for parameter in model.own_parameters):
            raise ShaderError(f"The pass '{self.name}' has a map, which only materials and modes can have.")
        storage = [field.name for field in model.struct.fields if field.type_name == "WTexture2D"]
        if len(storage) > 1:
            raise ShaderError(
                f"The pass '{self.name}' has {len(storage)} WTexture2D fields; it writes one image."
            )

        def encode(read: Resources, written: Resources) -> Iterator[Command]:
            values = {**self.values, **read, **dict.fromkeys(storage, written[writes])}
            run = shaders.compute_pass if storage else shaders.pixel_pass
            yield run(self.name, model.slang_type, model.modules, values, written[writes])

        if not storage:
            return Step(self.name, encode, self.reads, {writes: None})
        program = shaders.compute_pipeline(shaders.pass_unit(model.slang_type, model.modules, True)).program
        stored = next(b.format for group in program.groups for b in group.bindings if b.name == storage[0])
        return Step(self.name, encode, self.reads, {writes: ImageSpec(Format(str(stored)), storage=True)})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pass) and (self.name, self.parameters) == (other.name, other.parameters)

    def __hash__(self) -> int:
        return hash((self.name, frozenset(self.parameters.items())))

    def __repr__(self) -> str:
        return f"Pass({self.name!r}{''.join(f', {k}={v!r}' for k, v in self.parameters.items())})"
