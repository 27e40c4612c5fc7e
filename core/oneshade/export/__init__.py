"""Shading models for other engines: as a whole forward shader, or as the BRDF alone."""

from oneshade.export.function import PREFIX, export_function
from oneshade.export.languages import LANGUAGES
from oneshade.export.program import SUFFIXES, export

__all__ = ["LANGUAGES", "PREFIX", "SUFFIXES", "export", "export_function"]
