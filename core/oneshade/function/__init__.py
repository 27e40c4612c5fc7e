"""Slang functions, called over NumPy arrays."""

from oneshade.function.function import Function

__all__ = ["Function"]
