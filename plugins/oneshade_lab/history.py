"""Undo and redo."""

from collections import deque
from dataclasses import replace

from oneshade_lab.state import State

_MOST_STEPS = 1000


class History:
    """The lab's current `state`, and the states that "undo" and "redo" lead to, each with a label."""

    def __init__(self, state: State) -> None:
        self.state = state
        self._steps = {way: deque[tuple[str, State]](maxlen=_MOST_STEPS) for way in ("undo", "redo")}
        self._gesture = 0

    @property
    def labels(self) -> dict[str, str | None]:
        """What undo and redo would change."""
        return {way: steps[-1][0] if steps else None for way, steps in self._steps.items()}

    def record(self, state: State, label: str, gesture: int = 0) -> None:
        """Go on to `state`. The edits of one `gesture`, such as the drag of a slider, are one step."""
        if state.setups != self.state.setups:
            if not gesture or gesture != self._gesture:
                self._steps["undo"].append((label, self.state))
            self._steps["redo"].clear()
            self._gesture = gesture
        self.state = state

    def step(self, way: str) -> None:
        """Undo or redo. The cameras, the window and the plots' angle stay, as they are no part of an edit."""
        if self._steps[way]:
            now, (label, state) = self.state, self._steps[way].pop()
            self._steps["redo" if way == "undo" else "undo"].append((label, now))
            self.state = replace(state, orbits=now.orbits, window=now.window, plot_angle=now.plot_angle)
            self._gesture = 0
