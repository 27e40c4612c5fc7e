"""Gradients of pictures and of BRDFs, and fits that follow them. The renderer meets it as a plugin."""

from typing import Any

from oneshade.hooks import DifferentiatorType, hookimpl


@hookimpl
def oneshade_differentiators() -> list[DifferentiatorType]:
    return [DifferentiatorType("reverse", _create, "Runs a pipeline's shaders backward")]


def _create(gpu: Any, tables: Any) -> Any:
    from oneshade.gradients.backward import Backward

    return Backward(gpu, tables)
