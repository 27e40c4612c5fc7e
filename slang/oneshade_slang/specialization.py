"""Variants of a shader: definitions of what it declares `extern`."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from oneshade_slang.compiler import reflect
from oneshade_slang.source import Derivative, Source, Unit


@dataclass(frozen=True)
class Specialization:
    """Definitions that turn a shader into one variant of itself, with the `modules` that they name.

    Join them with `+`. With a `derivative`, the shader can also call `backward`.
    """

    text: str = ""
    modules: tuple[Source, ...] = ()
    derivative: Derivative | None = None

    def __add__(self, other: Specialization) -> Specialization:
        modules = tuple(dict.fromkeys(self.modules + other.modules))
        return Specialization(self.text + other.text, modules, other.derivative or self.derivative)

    def unit(self, shader: Source, *entries: str, also: Source | None = None) -> Unit:
        """What to compile, for these entry points of `shader`, or of the text that is `also` joined to it."""
        parts, exports = (shader, also) if also else (shader,), (Source(self.text, "<specialization>"),)
        return Unit(parts, entries, self.modules, exports, self.derivative)


def constants(**values: bool | int) -> Specialization:
    """Define `extern static const` flags and whole numbers."""
    lines = (
        f"export static const {type(value).__name__} {name} = {str(value).lower()};\n"
        for name, value in values.items()
    )
    return Specialization("".join(lines))


@functools.cache
def constant(name: str, module: Source | None = None) -> int:
    """The value of a positive `static const` whole number of the library, or of `module`."""
    return reflect(f"Array<uint, {name}>", (module,) if module else ()).fields[0].count or 0
