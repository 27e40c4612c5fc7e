"""Measures shading models on a device, and holds them to physical laws."""

from oneshade.physics.checking import Checker, Finding, Result, assert_physical, check
from oneshade.physics.laws import LAWS, directions
from oneshade.physics.plots import Curve, Curves, curves
from oneshade.physics.probe import Probe
from oneshade.physics.queries import Samples, albedo, brdf, brdf_pdf, bsdf, sample_brdf

__all__ = [
    "LAWS",
    "Checker",
    "Curve",
    "Curves",
    "Finding",
    "Probe",
    "Result",
    "Samples",
    "albedo",
    "assert_physical",
    "brdf",
    "brdf_pdf",
    "bsdf",
    "check",
    "curves",
    "directions",
    "sample_brdf",
]
