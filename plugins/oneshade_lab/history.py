"""Undo and redo."""

from collections import deque
from typing import NamedTuple

from oneshade_lab.state import State

_MOST_STEPS = 1000


class _Step(NamedTuple):
    label: str
    state: State


class History:
    """The lab's current `state`, and the states that undo and redo lead to."""

    def __init__(self, state: State) -> None:
        self.state = state
        self._past: deque[_Step] = deque(maxlen=_MOST_STEPS)
        self._future: deque[_Step] = deque()
        self._gesture = 0

    @property
    def labels(self) -> dict[str, str | None]:
        """What undo and redo would change."""
        ways = {"undo": self._past, "redo": self._future}
        return {way: steps[-1].label if steps else None for way, steps in ways.items()}

    def record(self, state: State, label: str, gesture: int = 0) -> None:
        """Go on to `state`. The edits of one `gesture`, such as the drag of a slider, are one step."""
        if state.setups != self.state.setups:
            if not gesture or gesture != self._gesture:
                self._past.append(_Step(label, self.state))
            self._future.clear()
            self._gesture = gesture
        self.state = state

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def _step(self, source: deque[_Step], target: deque[_Step]) -> None:
        if source:
            label, state = source.pop()
            target.append(_Step(label, self.state))
            self.state, self._gesture = state.with_view_of(self.state), 0
