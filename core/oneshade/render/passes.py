"""Passes that users turn on, and the steps that they become."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from oneshade import registry
from oneshade.errors import Error, ShaderError
from oneshade.hooks import PassType
from oneshade.options import parse_named
from oneshade.render.graph import Step, Task
from oneshade.render.inputs import FrameInputs
from oneshade.render.outputs import OUTPUTS, material_outputs
from oneshade.render.pass_plan import plan_of
from oneshade.shading.models import Model, model_of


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
        return plan_of(self.model).reads

    def step(self, inputs: FrameInputs) -> Step:
        return self.type.step(inputs, self) if self.type.step else self.simple_step(inputs)

    def simple_step(self, inputs: FrameInputs) -> Step:
        """The step that runs the pass's structs, each once for each pixel."""
        if self.model.has_maps:
            raise ShaderError(f"The pass '{self.name}' has a map, which only materials and modes can have.")
        return plan_of(self.model).step(inputs, self.values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pass) and (self.name, self.parameters) == (other.name, other.parameters)

    def __hash__(self) -> int:
        return hash((self.name, frozenset(self.parameters.items())))

    def __repr__(self) -> str:
        return f"Pass({self.name!r}{''.join(f', {k}={v!r}' for k, v in self.parameters.items())})"


def check_inputs(passes: Sequence[Pass], steps: Iterable[Step | Task]) -> None:
    """Refuse a pass that reads what none of a frame's steps writes, in the names that its author knows."""
    written = {name for step in steps for name in step.writes}
    valid = {*OUTPUTS, *material_outputs(), *(each.type.writes for each in passes)}
    for each in passes:
        plan_of(each.model).check_inputs(written | valid, valid)
