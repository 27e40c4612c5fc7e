"""Materials, modes, terms, lights and passes as Slang types, with their parameters."""

from oneshade.scene.models import Model, deformer_model, light_model, material_model, reload, shading_model
from oneshade.scene.parameters import Parameter
from oneshade.shading.derivatives import SEE_THROUGH
from oneshade.shading.panels import folders, slider_scale

__all__ = [
    "SEE_THROUGH",
    "Model",
    "Parameter",
    "deformer_model",
    "folders",
    "light_model",
    "material_model",
    "reload",
    "shading_model",
    "slider_scale",
]
