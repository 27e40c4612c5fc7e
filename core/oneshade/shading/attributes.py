"""A mesh's own named attributes, as the fields marked `[MeshAttribute]` read them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oneshade.errors import Error, ShaderError
from oneshade.scene import Floats, Mesh
from oneshade.scene.models import Model

MOST_NUMBERS = 8  # Two vertex streams.
VERTEX_COLOR = "vertex_color"
_THINNEST = 1e-12


class AttributeField(NamedTuple):
    """A field of `size` numbers, each of which is `otherwise` on a mesh with no attribute of its `name`."""

    name: str
    size: int
    otherwise: float

    def values(self, mesh: Mesh) -> Floats:
        given = mesh.attributes.get(self.name)
        if self.name == VERTEX_COLOR and mesh.colors is not None:
            given = mesh.colors[:, : self.size]
        if given is None:
            given = _chords(mesh) if self.name == "chord" else np.full((1, 1), self.otherwise, np.float32)
        if given.shape[1] not in (1, self.size):
            raise Error(
                f"A mesh's attribute '{self.name}' has {given.shape[1]} numbers for each vertex, "
                f"and its material reads {self.size}."
            )
        return np.broadcast_to(given, (len(mesh.positions), self.size))


def _chords(mesh: Mesh) -> Floats:
    """How thick a mesh is along each normal, were it the ellipsoid that fills its bounds."""
    sides = np.maximum(np.ptp(mesh.bounds, axis=0), _THINNEST)
    if mesh.normals is None:
        return np.full((1, 1), sides.min(), np.float32)
    thinness = np.linalg.norm(mesh.normals / sides, axis=1, keepdims=True)
    return np.asarray(1 / np.maximum(thinness, 1 / sides.max()), np.float32)


def attribute_fields(model: Model) -> Iterator[tuple[str, AttributeField]]:
    """A model's marked fields, with their paths."""
    names = {field: name for part in model.parts for field, name in part.mesh_attributes.items()}
    for path, field in model.fields.items():
        if marked := field.attributes.get("MeshAttribute"):
            if field.scalar != "float" or len(field.shape) > 1 or field.count is not None:
                raise ShaderError(f"[MeshAttribute] {model.struct.name}.{path} must be a float or a vector.")
            name = names.get(field.name, field.name)
            yield path, AttributeField(name, field.shape[0] if field.shape else 1, float(marked[0]))


def attribute_streams(mesh: Mesh, fields: Sequence[AttributeField]) -> dict[str, Floats]:
    """The numbers of `fields` one after another, four to a stream."""
    if not fields:
        return {}
    numbers = np.hstack([field.values(mesh) for field in fields])
    rows = np.pad(numbers, ((0, 0), (0, -numbers.shape[1] % 4)))
    return {f"attributes{n}": rows[:, 4 * n : 4 * n + 4].copy() for n in range(rows.shape[1] // 4)}
