"""The compiler's child processes. A crash or a hang costs one request, never the interpreter."""

import contextlib
import os
import threading
from pathlib import Path

import msgspec

from oneshade_slang.child import CORES, Child, ChildLostError, Pool
from oneshade_slang.files import compiler_library
from oneshade_slang.listing import Listing
from oneshade_slang.messages import Reply, Request
from oneshade_slang.program import CompileError

TIME_LIMIT = 300.0
"""Seconds after which a compilation is taken to hang."""

SIZE = min(4, CORES)
"""The most children that run at once."""

_pool, _places = Pool(), threading.Semaphore(SIZE)


def warm_up() -> None:
    """Start loading the compiler in the background, if a compilation is likely to follow."""
    if not _pool.children:
        with contextlib.suppress(CompileError), _places, _pool.borrow(_start):
            pass  # If it cannot start, the compilation will report that.


def close_when_idle(seconds: float) -> None:
    """Let each child go once it has been idle for so long, since it holds some 300 MB."""
    _pool.idle_seconds = seconds


def run(request: Request) -> Reply:
    """Have a child answer the request, waiting for one if all are busy."""
    try:
        with _places, _pool.borrow(_start) as child:
            reply: Reply = child.call("answer", request, timeout=TIME_LIMIT)
    except ChildLostError as loss:
        from oneshade_slang.gate import placed  # It is slow to import.

        message = f"The Slang compiler {loss} on {request.unit.files}. Try writing it in a simpler way."
        raise placed(message, Listing(request.unit)) from None
    return reply


def _start() -> Child:
    from subprocess import DEVNULL

    return Child(
        "oneshade_slang.session:CompilerService",
        str(compiler_library()),
        errors=(CompileError,),
        # Older validators reject the number that SPIR-V has since given to Slang.
        environment={"SLANG_USE_SPV_SOURCE_LANGUAGE_UNKNOWN": "1"},
        roots=[str(Path(file).absolute().parents[1]) for file in (__file__, msgspec.__file__)],
        stderr=DEVNULL,
    )


def _start_afresh() -> None:
    """Replace the pool in a forked process, which lacks the threads that may have held its locks."""
    global _pool, _places
    _pool, _places = Pool(), threading.Semaphore(SIZE)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
