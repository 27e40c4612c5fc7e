"""What every fit shares: its variables as one vector, the best values so far, progress and Ctrl-C."""

import contextlib
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oneshade.errors import Error, warn
from oneshade.gradients.variables import Array, Variable
from oneshade.plumbing.terminal import progress_bar
from oneshade.scene import values

Progress = Callable[[int, float], object] | bool
"""A function of the step and the error so far. True shows those on a terminal, and False nowhere."""

_LARGEST_TEXEL = 65504.0  # Of float16.
# The errors at which a fit may end and have converged. No model matches a photograph, so a fit that has
# made headway may leave a good deal. One that has not, or that could not move a parameter, may leave little.
_FAIR_ERROR, _SLIGHT_ERROR = 0.1, 0.02


@dataclass(frozen=True)
class FitResult:
    """`losses` has the least loss so far after each step, and `error` is the root of the last.

    `values` has an array for each parameter. A fit that can gain no more has `converged`, or has `stalled`
    if it leaves a large error. Otherwise it was `interrupted` by Ctrl-C, or ran out of steps.
    `unresponsive` names the parameters that had no effect on what is compared.
    """

    losses: list[float]
    values: list[Array]
    converged: bool
    interrupted: bool
    stalled: bool
    unresponsive: list[str]

    @property
    def error(self) -> float:
        return math.sqrt(self.losses[-1])


class _OutOfSteps(Exception):
    pass


class Search:
    """The state of a fit. However its `with` block ends, the variables are left at the best values seen."""

    def __init__(self, variables: Sequence[Variable], steps: int, progress: Progress) -> None:
        if any(each.in_mode and each.override for each in variables):
            raise Error("A fit cannot edit the option `shading`. Give that shading to the materials instead.")
        if not (callable(progress) or isinstance(progress, bool)):
            raise Error(f"progress must be True, False or a function of (step, error), not {progress!r}.")
        self.variables, self.losses = variables, list[float]()
        self._steps, self._progress = values.number("steps", steps, 1), progress
        self._given = [each.held() for each in variables]
        arrays = [each.get() for each in variables]
        self._shapes = [array.shape for array in arrays]
        ends = itertools.pairwise(itertools.accumulate((array.size for array in arrays), initial=0))
        self.spans = [slice(*each) for each in ends]
        self.best = self._start = self.joined(arrays)
        ranges = [_range(each, array) for each, array in zip(variables, arrays, strict=True)]
        self.low, self.high = np.repeat(ranges, [array.size for array in arrays], 0).T
        self._placed = self._start
        self._responses: list[list[bool]] = []
        self._stack = contextlib.ExitStack()
        self._ending: type[BaseException] | None = None

    @staticmethod
    def joined(arrays: Sequence[Array]) -> Array:
        return np.concatenate([np.ravel(array) for array in arrays], dtype=float)

    def split(self, vector: Array) -> list[Array]:
        return [vector[span].reshape(shape) for span, shape in zip(self.spans, self._shapes, strict=True)]

    def place(self, vector: Array) -> Array:
        """Give the variables these values, within their ranges, and return those."""
        vector, before = vector.clip(self.low, self.high), self._placed
        self._placed = np.full_like(vector, np.nan)  # Until all are set, as Ctrl-C may come between.
        for variable, value, old in zip(self.variables, self.split(vector), self.split(before), strict=True):
            if not np.array_equal(value, old):
                variable.set(value)
        self._placed = vector
        return vector

    def chained(self, gradients: Sequence[Array]) -> Array:
        """The gradient of the vector that was placed last, from those of the variables."""
        triples = zip(self.variables, self.split(self._placed), gradients, strict=True)
        return self.joined([gradient / variable.stretch(value) for variable, value, gradient in triples])

    def record(self, loss: float) -> None:
        """Count a step, at the values that were placed last."""
        if not self.losses and not math.isfinite(loss):
            raise Error("The model gives NaN or infinity at the values that the fit starts from.")
        if not self.losses or loss < self.losses[-1]:
            self.best = self._placed
        self.losses.append(min(self.losses[-1], loss) if self.losses else loss)
        if callable(self._progress):
            self._progress(len(self.losses), math.sqrt(self.losses[-1]))
        if len(self.losses) >= self._steps:
            raise _OutOfSteps

    def respond(self, sizes: Array) -> None:
        """Note how strongly what is compared responds to each number, for `unresponsive`."""
        self._responses.append([bool(sizes[span].any()) for span in self.spans])

    def result(self, misfit: float | None = None) -> FitResult:
        """`misfit` is the error that is left without its noise, where that can be told apart."""
        idle = [index for index, seen in enumerate(zip(*self._responses, strict=True)) if not any(seen)]
        unresponsive = [self.variables[index].name for index in idle]
        if idle:
            named = ", ".join(f"{self.variables[index].name} (at index {index})" for index in idle)
            warn(f"Nothing that the fit compares responds to {named}.")
        has_gained = self.losses[-1] < self.losses[0] / 2 and not unresponsive
        left = math.sqrt(self.losses[-1]) if misfit is None else misfit
        is_close = left < (_FAIR_ERROR if has_gained else _SLIGHT_ERROR)
        pairs = zip(self.variables, self.split(self.best), strict=True)
        return FitResult(
            self.losses,
            [value / each.stretch(value) for each, value in pairs],
            converged=self._ending is None and is_close,
            interrupted=self._ending is KeyboardInterrupt,
            stalled=self._ending is None and not is_close,
            unresponsive=unresponsive,
        )

    def __enter__(self) -> Self:
        if self._progress is True:
            from rich.progress import SpinnerColumn, TextColumn

            bar = self._stack.enter_context(progress_bar(SpinnerColumn(), TextColumn("{task.description}")))
            line = bar.add_task("Compiling")
            text = "Fitting: step {}, error {:.2%} (Ctrl-C keeps the best)"
            self._progress = lambda step, error: bar.update(line, description=text.format(step, error))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self._stack.close()
        self._ending = kind
        self.place(self.best)
        for variable, span, given in zip(self.variables, self.spans, self._given, strict=True):
            if np.array_equal(self.best[span], self._start[span]):
                variable.hold(given)  # An image that is unchanged keeps its file.
        return kind in (_OutOfSteps, KeyboardInterrupt) and bool(self.losses)


def _range(variable: Variable, value: Array) -> tuple[float, float]:
    """Texels stay between 0 and 1, unless some start outside or their parameter has no such bound."""
    parameter = variable.parameter
    if parameter.numeric:
        return parameter.low, parameter.high
    unbounded = value.max() > 1 or parameter.kind == "table" or "Unbounded" in parameter.marks
    largest = max(_LARGEST_TEXEL, abs(value).max())
    return -largest if value.min() < 0 else 0, largest if unbounded else 1
