"""What a process and its compiler child say to each other."""

from __future__ import annotations

import msgspec

from oneshade_slang.program import CompileTarget
from oneshade_slang.source import Unit

REFLECTED = "oneshade_reflected"
"""The structured buffer whose element a request without a target asks about."""


class Request(msgspec.Struct, frozen=True):
    """Compile `unit` to a `Program`. With no target, reflect a `Struct`, or the `Signature` of `function`.

    Imports are in `folders`.
    """

    unit: Unit
    target: CompileTarget | None
    folders: tuple[str, ...]
    function: str | None = None


class Reply(msgspec.Struct, frozen=True):
    """An encoded result, and the digest of each imported file by name."""

    result: bytes
    imports: dict[str, str]
