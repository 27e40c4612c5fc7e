"""Fits materials and lights to pictures, and BRDFs to measurements."""

from oneshade.gradients.fitting.brdfs import fit_brdf
from oneshade.gradients.fitting.search import FitResult
from oneshade.gradients.fitting.views import fit

__all__ = ["FitResult", "fit", "fit_brdf"]
