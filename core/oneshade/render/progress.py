"""Running a frame's tasks to their end, or to Ctrl-C."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from oneshade.render.frame import Frame


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a progressive render. `frame` is the picture so far, with `share` of the work done."""

    def __init__(self, frame: Frame, share: float) -> None:
        super().__init__(f"Stopped at {share:.0%}. The picture so far is this exception's `frame`.")
        self.frame, self.share = frame, share


def complete(work: Iterator[float], so_far: Callable[[], Frame]) -> None:
    """Do all of `work`, which yields the share of it that is done."""
    share = 0.0
    try:
        with _held_interrupts() as pressed:
            for done in work:
                share = done
                if pressed:
                    break
            if pressed:
                raise KeyboardInterrupt
    except KeyboardInterrupt:
        if not share:
            raise
        raise Interrupted(so_far(), share) from None


@contextlib.contextmanager
def _held_interrupts() -> Iterator[list[int]]:
    """Note a first Ctrl-C instead of raising it in the middle of a call to the driver."""
    pressed: list[int] = []
    on_main = threading.current_thread() is threading.main_thread()
    if not on_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return

    def note(number: int, _: object) -> None:
        pressed.append(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
