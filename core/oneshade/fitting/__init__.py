"""Fits materials and lights to pictures, and BRDFs to measurements."""

from oneshade.fitting.brdfs import fit_brdf
from oneshade.fitting.search import FitResult
from oneshade.fitting.views import fit

__all__ = ["FitResult", "fit", "fit_brdf"]
