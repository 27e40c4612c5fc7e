"""Slang functions and kernels, called over NumPy arrays."""

from oneshade.function.function import Function
from oneshade.function.kernel import Kernel

__all__ = ["Function", "Kernel"]
