"""From a scene and options to a frame. Pipelines and passes build on it through `oneshade.pipeline`."""

from oneshade.render.frame import Frame
from oneshade.render.graph import Step
from oneshade.render.inputs import Pipeline
from oneshade.render.options import LARGEST_SIDE, Options, checked, option_names
from oneshade.render.outputs import OUTPUTS
from oneshade.render.passes import Pass
from oneshade.render.progress import Interrupted
from oneshade.render.renderer import Renderer

__all__ = [
    "LARGEST_SIDE",
    "OUTPUTS",
    "Frame",
    "Interrupted",
    "Options",
    "Pass",
    "Pipeline",
    "Renderer",
    "Step",
    "checked",
    "option_names",
]
