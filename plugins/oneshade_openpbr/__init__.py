"""OpenPBR Surface 1.1, and MaterialX documents."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from oneshade.hooks import MaterialImporterType, MaterialType, hookimpl

if TYPE_CHECKING:
    from oneshade.files import StrPath
    from oneshade.scene import Material, Node, Scene


@hookimpl
def oneshade_materials() -> list[MaterialType]:
    return [
        MaterialType(
            "openpbr",
            "openpbr.slang",
            struct="OpenPbr",
            shading=None,
            exact_lobes=True,
            lossless=True,
            summary="OpenPBR Surface 1.1: fuzz and a coat, over metal, glass, subsurface or paint.",
            breaks={"reciprocity": "Each layer is weighted by its albedo toward the eye, as specified."},
        )
    ]


@hookimpl
def oneshade_material_importers() -> list[MaterialImporterType]:
    return [MaterialImporterType("materialx", (".mtlx",), _load, "A MaterialX document", _load_look)]


def _load(path: Path, material: str | None = None, root: StrPath | None = None) -> Material:
    from oneshade_openpbr.materialx import Document

    return Document(path, root).material(material)


def _load_look(path: Path, scene: Scene, look: str | None, root: StrPath | None) -> dict[Node, Material]:
    from oneshade_openpbr.materialx import load_look

    return load_look(path, scene, look, root)
