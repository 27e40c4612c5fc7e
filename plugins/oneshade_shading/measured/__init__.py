"""Measured materials, from the files of EPFL's RGL database and of MERL's."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from oneshade.hooks import CaseType, MaterialImporterType, MaterialType, hookimpl

if TYPE_CHECKING:
    from oneshade.scene import Material, Scene

MEASURED = MaterialType(
    "measured",
    "measured.slang",
    summary="A real surface's BRDF, from osh.Material.load. With no file it is matte grey.",
    shading=None,
    breaks={
        "reciprocity": "The two directions of a pair are measured apart, each with its error.",
        "non-negative": "A colour outside the gamut of sRGB has a negative channel.",
    },
)


@hookimpl
def oneshade_material_importers() -> list[MaterialImporterType]:
    return [
        MaterialImporterType("rgl", (".bsdf",), _load_rgl, "A material of EPFL's RGL database, in RGB."),
        MaterialImporterType("merl", (".binary",), _load_merl, "A material of the MERL database."),
    ]


@hookimpl
def oneshade_cases() -> list[CaseType]:
    summary = "Made-up measurements in each layout"
    return [CaseType("measured", _case_scenes, summary, covers=("material/measured",))]


def _load_rgl(path: Path) -> Material:
    from oneshade_shading.measured import rgl

    return rgl.material(rgl.parse(path.read_bytes()))


def _load_merl(path: Path) -> Material:
    from oneshade_shading.measured import merl

    return merl.material(merl.parse(path.read_bytes()))


def _case_scenes() -> list[Scene]:
    from oneshade_shading.measured import case

    return case.scenes()
