"""Passes that users turn on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from oneshade import registry
from oneshade.hooks import PassType
from oneshade.render.graph import Step, Task
from oneshade.render.outputs import OUTPUTS, material_outputs
from oneshade.render.pass_plan import plan_of
from oneshade.scene.configurable import Configurable
from oneshade.scene.models import Model, model_of


class Pass(Configurable):
    """A registered pass with values for its parameters, which are also attributes that can be edited."""

    def _model_with(self, options: Mapping[str, Any]) -> Model:
        return model_of("pass", self.type)

    @classmethod
    def of(cls, value: Pass | str) -> Pass:
        """Accept a pass's name, or `"name:key=value,..."`, wherever a `Pass` is wanted."""
        return cls._of(value, "A pass")

    @property
    def type(self) -> PassType:
        return registry.passes.find(self.name)

    @property
    def parameters(self) -> MappingProxyType[str, Any]:
        """Those that were given."""
        return self.options

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter's value by the path of its field, defaults included."""
        return {p.path: self._options.get(p.name, p.default) for p in self.model.own_parameters}


def check_inputs(passes: Sequence[Pass], steps: Iterable[Step | Task]) -> None:
    """Refuse a pass that reads what none of a frame's steps writes, in the names that its author knows."""
    written = {name for step in steps for name in step.writes}
    valid = {*OUTPUTS, *material_outputs(), *(each.type.writes for each in passes)}
    for each in passes:
        plan_of(each.model).check_inputs(written | valid, valid)
