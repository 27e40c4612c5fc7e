"""Meshes whose vertices are moved by Slang."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from oneshade import registry
from oneshade.errors import Error
from oneshade.scene.mesh import Mesh
from oneshade.scene.values import Floats
from oneshade.shading.models import deformer_model

# The attribute that says which vertex each came from, in a mesh whose vertices were split for tangents.
ORIGINAL_INDEX = "original index"
MOVED_UV_SETS = 2
MOST_DEFORMERS = 16

_MOVED = ("positions", "normals", "tangents", "colors", "uvs")


class Deformer(NamedTuple):
    """A registered kind of deformer, and the values that were given for its parameters."""

    type: str
    parameters: Mapping[str, Any]

    @classmethod
    def of(cls, type: str, parameters: Mapping[str, Any]) -> "Deformer":
        model = deformer_model(type)
        checked = model.checked(parameters)
        return cls(model.type.name, {name: value for name, value in checked.items() if value is not None})


class DeformedMesh(Mesh):
    """The mesh `rest` after `deformers`, in order. `Mesh.deformed` makes one.

    A device works out its vertices once: the first renderer that draws it, or the default device if they
    are read before that.
    """

    def __init__(self, rest: Mesh, deformers: tuple[Deformer, ...]) -> None:
        if len(deformers) > MOST_DEFORMERS:
            raise Error(
                f"A mesh takes at most {MOST_DEFORMERS} deformers. To start afresh, deform mesh.rest."
            )
        if rest.recentred:
            raise Error(
                "This mesh is too far from its own origin to be deformed in float32. "
                "Centre it, and place it with its node's transform."
            )
        self.__dict__.update(
            _rest=rest,
            deformers=deformers,
            indices=rest.indices,
            topology=rest.topology,
            attributes=dict(rest.attributes),
            _used=rest._used,
        )

    @property
    def rest(self) -> Mesh:
        mesh: Mesh = self.__dict__["_rest"]
        return mesh

    @property
    def is_pending(self) -> bool:
        """Whether its vertices have yet to be worked out."""
        return "positions" not in self.__dict__

    def fill(self, moved: Mapping[str, Floats]) -> None:
        """Take the arrays that a device worked out, by the names of `MeshVertex`'s fields."""
        uvs = [moved[name] for name in ("uv", "uv1") if name in moved]
        self.__dict__.update(
            normals=moved.get("normal"),
            tangents=moved.get("tangent"),
            colors=moved.get("color"),
            uvs=(*uvs, *self.rest.uvs[MOVED_UV_SETS:]),
            positions=moved["position"],
        )

    def _add_tangents(self, uv_set: int) -> Mesh:
        """Tangents are made once, for the mesh at rest, and are deformed with the rest of it."""
        return DeformedMesh(_numbered(self.rest).with_tangents(uv_set), self.deformers)

    def __getattr__(self, name: str) -> Any:
        if name not in _MOVED:
            raise AttributeError(f"A mesh has no attribute '{name}'.")
        work_out([self])
        return self.__dict__[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return DeformedMesh, (self.rest, self.deformers)

    def __repr__(self) -> str:
        return f"{repr(self.rest)[:-1]}, deformed by {' and '.join(each.type for each in self.deformers)}>"


def work_out(meshes: Iterable[DeformedMesh]) -> None:
    """Deform the meshes that are still pending, all together, on the device that functions run on."""
    if pending := [mesh for mesh in meshes if mesh.is_pending]:
        registry.services.find("deform").call(pending)


def _numbered(mesh: Mesh) -> Mesh:
    """The mesh with each vertex's index as an attribute, which follows the vertex when it is split."""
    if "_numbered" not in mesh.__dict__:
        numbers = {ORIGINAL_INDEX: np.arange(len(mesh.positions))}
        mesh.__dict__["_numbered"] = mesh.replace(attributes={**numbers, **mesh.attributes})
    numbered: Mesh = mesh.__dict__["_numbered"]
    return numbered
