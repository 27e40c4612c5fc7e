"""The Slang that moves a mesh's vertices, as a mesh lists it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from oneshade.scene.models import deformer_model

# The attribute that says which vertex each came from, in a mesh whose vertices were split for tangents.
ORIGINAL_INDEX = "original index"
MOVED_UV_SETS = 2
MOST_DEFORMERS = 16


class Deformer(NamedTuple):
    """A registered kind of deformer, and the values that were given for its parameters."""

    type: str
    parameters: Mapping[str, Any]

    @classmethod
    def of(cls, type: str, parameters: Mapping[str, Any]) -> "Deformer":
        model = deformer_model(type)
        checked = model.checked(parameters)
        return cls(model.type.name, {name: value for name, value in checked.items() if value is not None})
