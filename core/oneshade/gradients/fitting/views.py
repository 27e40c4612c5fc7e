"""`fit`: lowers the loss between pictures of a scene and given ones, by L-BFGS within the values' ranges."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oneshade.errors import Error, unknown
from oneshade.files import StrPath
from oneshade.function.devices import borrow
from oneshade.gradients.fitting.pictures import Comparison, Loss, checked_views
from oneshade.gradients.fitting.search import FitResult, Progress, Search
from oneshade.gradients.variables import Array, Variable, as_wrt, variables_of
from oneshade.render import Frame, Renderer
from oneshade.render.backward import Wrt
from oneshade.render.options import Options, checked
from oneshade.scene import Camera, Image, Scene, values

_LOSSES = ("l2", "huber")
_ROUND = 25  # Steps, after which the curvatures are measured again.
_EARLY_ROUND = 5  # The same, before the last stage.
_LAST_STAGE = 2
_MEMORY = 6  # The steps that L-BFGS remembers.
_PATIENCE = 4  # A round ends when so many steps have gained less than the tolerance.
_PROBE = 0.25  # The change that curvature is measured over, as a share of a value's scale.
# For each stage, the share of the mean curvature that is added to each texel's. Those barely seen stay calm.
_DAMPING = 0.03, 0.01, 1
_MARGIN = 0.1  # How far a plateau may reach from an end of a range, as a share of a value's scale.
_EXACT = 1e-7  # A loss that is within the rounding of float16.


def fit(
    scene: Scene,
    views: Iterable[tuple[Camera | None, ArrayLike | Image | StrPath]],
    wrt: Wrt,
    *,
    masks: Iterable[ArrayLike | None] | None = None,
    loss: str = "l2",
    steps: int = 200,
    tolerance: float = 0.01,
    progress: Progress = True,
    backend: str | None = None,
    **options: Any,
) -> FitResult:
    """Edit the parameters in `wrt` until the scene looks like `views`: pairs of a camera and a picture.

    A picture is an array or a file. Floats are radiance, and integers a photograph, as in a frame's `color`.
    Only pixels that are opaque in it, and that the scene covers, count. `masks` weigh them from 0 to 1.

    The loss "l2" is the squared difference over the views' own sum of squares. "huber" counts large
    differences only linearly. A fit ends when it can no longer lower the loss by the share `tolerance`.
    `options` are the renderer's.
    """
    if not isinstance(scene, Scene):
        raise Error(f"fit takes an osh.Scene, not a {type(scene).__name__}. osh.load opens files.")
    if not isinstance(loss, str) or loss not in _LOSSES:
        raise unknown("loss", loss, _LOSSES)
    targets, tolerance = checked_views(views, masks), values.number("tolerance", tolerance, 0, 1)
    given = {name: value for name, value in options.items() if value is not None}
    settled = Options.of(checked({**scene.options, **given}))
    search = Search(variables_of(wrt, scene, settled.shading), steps, progress)
    objective = Loss(targets, loss == "huber", settled, backend)
    with borrow(backend) as device:  # It stays open, so a later fit finds its pipelines built.
        renderer = Renderer(device.gpu, **given | {"outputs": objective.outputs})
        return _Descent(renderer, scene, objective, search, tolerance).run()


def _stage(variable: Variable) -> int:
    """Colours go first, then other maps, then normals. Else the later would mimic the earlier."""
    marks = variable.parameter.marks
    is_plain = variable.parameter.kind != "map" or marks & {"Srgb", "Unbounded"}
    return 0 if is_plain else _LAST_STAGE if "Tangent" in marks else 1


class _Point(NamedTuple):
    vector: Array
    found: Sequence[Comparison]
    loss: float

    @property
    def residuals(self) -> list[Array]:
        return [each.residual for each in self.found]


class _Descent:
    def __init__(
        self, renderer: Renderer, scene: Scene, loss: Loss, search: Search, tolerance: float
    ) -> None:
        self._renderer, self._scene, self._loss, self._search = renderer, scene, loss, search
        self._tolerance = tolerance
        self._misfit: float | None = None  # Of the best values, once a round has ended.
        self._probed, self._responded = np.zeros((2, len(search.best)), bool)

    def run(self) -> FitResult:
        with self._search as search:
            for stage in sorted({_stage(each) for each in search.variables})[:-1]:
                self._descend(search.best, stage)
            while self._descend(search.best) or self._escape():
                pass
        search.respond(self._responded | ~self._probed)
        return search.result(self._misfit)

    def _escape(self) -> bool:
        """One more round, if a value lies on a plateau at an end of its range, as a roughness of 0 does."""
        search, best = self._search, self._search.best
        scales = np.minimum(search.high - search.low, np.maximum(abs(best), 1))
        inward = np.sign(best.clip(search.low + _MARGIN * scales, search.high - _MARGIN * scales) - best)
        inside = best + inward * _PROBE * scales
        if search.losses[-1] <= _EXACT or not inward.any():
            return False
        slopes = [abs(self._gradient(self._visit(each))) for each in (best, inside)]
        freed = (inward != 0) & (slopes[0] < slopes[1] / 1000)
        # All numbers move, since one at 0 may switch off another. Texels that no view shows must stay.
        for variable, span in zip(search.variables, search.spans, strict=True):
            freed[span] |= variable.parameter.numeric and freed.any()
        return bool(freed.any()) and self._descend(np.where(freed, inside, best))

    def _descend(self, start: Array, stage: int = _LAST_STAGE) -> bool:
        """One round of steps, for the variables up to a stage. Returns whether it was worth another."""
        search, before = self._search, self._search.losses[-1:]
        point = self._visit(start)
        self._loss.tighten(point.found)
        point = self._counted(point._replace(loss=self._loss.value(point.found)))
        first, curvatures = point.loss, np.zeros_like(start)
        # Single numbers go first, or maps would take in what is theirs, such as a highlight.
        for span in [span for span in search.spans if span.stop - span.start == 1]:
            point, curvatures[span] = self._settled(point, span)
        gradient = self._gradient(point)
        for variable, span in zip(search.variables, search.spans, strict=True):
            if not curvatures[span].any():
                is_due = _stage(variable) <= stage
                curvatures[span] = self._curvatures(point, gradient, variable, span) if is_due else np.inf
        if point.loss < first:
            self._counted(point)
        losses, history = [point.loss], deque[tuple[Array, Array]](maxlen=_MEMORY)
        for _ in range(_ROUND if stage == _LAST_STAGE else _EARLY_ROUND):
            worth = self._tolerance * self._loss.of_inliers(point.found)
            if point.loss <= _EXACT or (
                len(losses) > _PATIENCE and losses[-1 - _PATIENCE] - point.loss <= worth
            ):
                break
            is_held = point.vector == np.where(gradient > 0, search.low, search.high)
            step = _newton_step(gradient, ~is_held / curvatures, history)
            if not (after := self._along(point, step, gradient)):
                break
            ahead = self._gradient(after)
            history.append((after.vector - point.vector, ahead - gradient))
            point, gradient = after, ahead
            losses.append(point.loss)
        if point.loss <= search.losses[-1]:
            self._misfit = self._loss.misfit(point.found)
        return _EXACT < point.loss < min([first, *before]) - worth

    def _along(self, point: _Point, step: Array, gradient: Array) -> _Point | None:
        """The first point along a step, shortened as needed, that has a lower loss."""
        for _ in range(_PATIENCE if step.any() else 0):
            trial = self._counted(self._visit(point.vector + step))
            if trial.loss < point.loss:
                return trial
            hoped = abs(gradient @ (trial.vector - point.vector)) + _EXACT**2
            step = step * np.fmax(hoped / (2 * (hoped + trial.loss - point.loss)), 0.1)  # A parabola's least.
        return None

    def _visit(self, vector: Array) -> _Point:
        vector, found = self._search.place(vector), self._loss.compare(self._frames())
        return _Point(vector, found, self._loss.value(found))

    def _counted(self, point: _Point) -> _Point:
        self._search.place(point.vector)
        self._search.record(point.loss)
        return point

    def _gradient(self, point: _Point) -> Array:
        gradient = self._backward(point, point.residuals)
        self._responded |= gradient != 0
        return gradient

    def _settled(self, point: _Point, span: slice) -> tuple[_Point, float]:
        """A single number's best value and its curvature, by Gauss and Newton's steps along secants."""
        move = reach = self._reach(point, span)
        for _ in range(_PATIENCE):
            other, slopes, curvature = self._probe(point, span, move)
            point = other if other.loss < point.loss else point
            is_near = abs(move) < abs(reach) / 2
            move = -self._loss.product(point.found, slopes, point.residuals) / curvature
            if not is_near and abs(move) < 2 * abs(reach):
                move /= 2  # A wide secant tends to overshoot.
            if is_near and curvature * move**2 / 2 <= self._tolerance * point.loss:
                break
            move = np.copysign(np.clip(abs(move), abs(reach) / 20, abs(reach)), move)
            room = (self._search.high if move > 0 else self._search.low)[span] - point.vector[span]
            if abs(room) < abs(move) + abs(reach) * _MARGIN / _PROBE:
                break  # A plateau may lie there, which it would not leave when the others move.
        return point, curvature

    def _curvatures(self, point: _Point, gradient: Array, variable: Variable, span: slice) -> Array:
        """Gauss and Newton's estimate for each number, from what moving all of a variable's at once does."""
        move, parameter = self._reach(point, span), variable.parameter
        is_vector = parameter.kind == "vector" or "Tangent" in parameter.marks
        # A vector moves downhill, since some ways change nothing, as along a direction.
        signs = np.copysign(1, gradient[span] * -move) if parameter.kind == "vector" else 1
        other, slopes, total = self._probe(point, span, move * signs)
        own = abs(self._backward(point, slopes)[span]).reshape(variable.get().shape)
        if is_vector:  # Its components may cancel.
            own = np.maximum(own, own.mean(-1, keepdims=True))
        is_measured = abs(other.vector - point.vector)[span] > abs(move) / 2  # Else its range stopped it.
        return np.asarray(
            own.ravel() + np.where(is_measured, _DAMPING[_stage(variable)], 1) * total / own.size
        )

    def _reach(self, point: _Point, span: slice) -> float:
        """A good change for a variable, toward the middle of its range."""
        value, low, high = point.vector[span], self._search.low[span.start], self._search.high[span.start]
        step = _PROBE * (min(high - low, max(abs(value).max(), 1)) or 1)
        return float(step if value.mean() < (low + high) / 2 else -step)

    def _probe(self, point: _Point, span: slice, move: float | Array) -> tuple[_Point, list[Array], float]:
        """Where moving a variable leads, the residuals' slopes on the way, and the curvature of the loss."""
        change = np.zeros_like(point.vector)
        change[span] = move
        other = self._visit(point.vector + change)
        step = float(np.copysign(abs(other.vector - point.vector).max() or 1, change[span.start]))
        slopes = [(after - each) / step for after, each in zip(other.residuals, point.residuals, strict=True)]
        curvature = self._loss.product(point.found, slopes, slopes)
        self._probed[span] = True
        self._responded[span] |= curvature > 0
        # One that changes nothing yet is given the curvature of a change that can just be seen.
        return other, slopes, max(curvature, _EXACT / step**2)

    def _frames(self) -> Iterator[Frame]:
        for size, views in itertools.groupby(self._loss.views, lambda each: each.picture.shape[1::-1]):
            self._renderer.size = size
            yield from self._renderer.render_views(self._scene, [each.camera for each in views])

    def _backward(self, point: _Point, residuals: Sequence[Array]) -> Array:
        search = self._search
        total, wrt = np.zeros_like(search.place(point.vector)), as_wrt(search.variables)
        for view, found, residual in zip(self._loss.views, point.found, residuals, strict=True):
            self._renderer.size = residual.shape[1::-1]
            d_radiance = self._loss.d_radiance(found, residual)
            total += search.chained(self._renderer.backward(self._scene, d_radiance, wrt, view.camera))
        return total


def _newton_step(gradient: Array, inverse: Array, history: Iterable[tuple[Array, Array]]) -> Array:
    """L-BFGS's two loops (Nocedal 1980), over the numbers whose `inverse` curvature is not 0."""
    free = inverse > 0
    masked = [(s * free, y * free) for s, y in history]
    pairs = [(s, y, product) for s, y in masked if (product := s @ y) > 0]
    step, shares = -gradient * free, []
    for s, y, product in reversed(pairs):
        shares.append(s @ step / product)
        step -= shares[-1] * y
    step *= inverse
    if pairs:
        s, y, product = pairs[-1]
        step *= product / (y @ (inverse * y))
    for (s, y, product), share in zip(pairs, reversed(shares), strict=True):
        step += (share - y @ step / product) * s
    return step
