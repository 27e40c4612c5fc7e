"""What a process and its compiler child say to each other."""

from __future__ import annotations

import msgspec

from oneshade_slang.program import CompileTarget
from oneshade_slang.source import Unit

REFLECTED = "oneshade_reflected"
"""The structured buffer whose element a request without a target asks about."""


class Request(msgspec.Struct, frozen=True):
    """Compile `unit` to a `Program`. With no target, reflect a `Struct`, or the `Signature` of `function`.

    With `interfaces`, give the unit's `Outline`.
    """

    unit: Unit
    target: CompileTarget | None
    function: str | None = None
    interfaces: tuple[str, ...] | None = None


class Reply(msgspec.Struct, frozen=True):
    """An encoded result, and the digest of the `Trees` that it was made from."""

    result: bytes
    sources: str
