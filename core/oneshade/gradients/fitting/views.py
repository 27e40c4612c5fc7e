"""`fit`: least squares between pictures of a scene and given ones."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oneshade.errors import Error
from oneshade.gradients.fitting.search import FitResult, Progress, Search
from oneshade.gradients.variables import Array, as_wrt, variables_of
from oneshade.render import Renderer
from oneshade.render.backward import Wrt
from oneshade.scene import Camera, Scene, Shading, values

_ROUND = 25  # Iterations, after which the scales of the variables are measured again.
_PATIENCE = 4  # A round ends when so many steps have gained less than the tolerance.
_PROBE = 0.25  # The change that curvature is measured over, as a share of a value's scale.
_DAMPING = 0.03  # Of the mean curvature, which is added to each texel's, so that those barely seen stay calm.
_MARGIN = 0.1  # How far a plateau may reach from an end of a range, as a share of a value's scale.
_EXACT = 1e-7  # A loss that is within the rounding of float16.


def fit(
    scene: Scene,
    views: Iterable[tuple[Camera | None, ArrayLike]],
    wrt: Wrt,
    *,
    steps: int = 200,
    tolerance: float = 0.01,
    progress: Progress = True,
    backend: str | None = None,
    **options: Any,
) -> FitResult:
    """Edit the parameters in `wrt` until the scene looks like `views`: pairs of a camera and its radiance.

    The loss is the squared difference over the views' own sum of squares. A fit has converged when it can no
    longer lower that by the share `tolerance`. `options` are the renderer's.
    """
    if not isinstance(scene, Scene):
        raise Error(f"fit takes an osh.Scene, not a {type(scene).__name__}. osh.load opens files.")
    targets, tolerance = _checked(views), values.number("tolerance", tolerance, 0, 1)
    shading = Shading.of(options.get("shading") or scene.options.get("shading"))
    search = Search(variables_of(wrt, scene, shading), steps, progress)
    with Renderer(backend, **options | {"outputs": "radiance"}) as renderer, search:
        objective = _Objective(renderer, scene, targets, search)
        while objective.descend(search.best, tolerance) or objective.escape(tolerance):
            pass
    return search.result()


class _Stalled(Exception):
    pass


class _Objective:
    def __init__(
        self, renderer: Renderer, scene: Scene, views: Sequence[tuple[Any, Array]], search: Search
    ) -> None:
        self._renderer, self._scene, self._views, self._search = renderer, scene, views, search
        self._energy = _squares(target for _, target in views) or 1.0

    def escape(self, tolerance: float) -> bool:
        """One more round, if a value lies on a plateau at an end of its range, as a roughness of 0 does."""
        search, best = self._search, self._search.best
        scales = np.minimum(search.high - search.low, np.maximum(abs(best), 1))
        inward = np.sign(best.clip(search.low + _MARGIN * scales, search.high - _MARGIN * scales) - best)
        inside = best + inward * _PROBE * scales
        if search.losses[-1] <= _EXACT or not inward.any():
            return False
        slopes = []
        for each in best, inside:
            search.place(each)
            slopes.append(abs(self._evaluate(self._pictures())[1]))
        freed = (inward != 0) & (slopes[0] < slopes[1] / 5)
        # All numbers move, since one at 0 may switch off another. Texels that no view shows must stay.
        moves = (
            search.joined([np.full(each.get().shape, each.parameter.numeric) for each in search.variables])
            > 0
        )
        return bool(freed.any()) and self.descend(np.where(freed | moves, inside, best), tolerance)

    def descend(self, start: Array, tolerance: float) -> bool:
        """One round of L-BFGS-B. Returns whether it was worth another."""
        from scipy.optimize import Bounds, minimize

        search = self._search
        start, before = search.place(start), search.losses[-1:]
        pictures = self._pictures()
        first_loss, first_gradient = self._evaluate(pictures)
        if first_loss <= _EXACT:
            return False
        # In these units the loss starts at 1 and its curvature is about 1, so a first step is Newton's.
        scales, begun = np.sqrt(first_loss / self._curvatures(start, pictures)), len(search.losses)

        def scaled(offsets: Array) -> tuple[float, Array]:
            loss, gradient = first_loss, first_gradient
            if offsets.any():
                search.place(start + scales * offsets)
                loss, gradient = self._evaluate(self._pictures())
            recent = search.losses[begun - 1 :][-1 - _PATIENCE :]
            is_flat = len(recent) > _PATIENCE and recent[-1] >= (1 - tolerance) * recent[0]
            if is_flat or recent[-1] <= _EXACT:
                raise _Stalled
            return loss / first_loss, gradient * (scales / first_loss)

        bounds = Bounds((search.low - start) / scales, (search.high - start) / scales)
        limits = {"maxiter": _ROUND, "maxcor": 6, "ftol": 0, "gtol": 0}
        with contextlib.suppress(_Stalled):
            minimize(scaled, np.zeros_like(start), jac=True, method="L-BFGS-B", bounds=bounds, options=limits)
        return _EXACT < search.losses[-1] < (1 - tolerance) * min([first_loss, *before])

    def _evaluate(self, pictures: Sequence[Array]) -> tuple[float, Array]:
        residuals = [picture - target for picture, (_, target) in zip(pictures, self._views, strict=True)]
        loss = _squares(residuals) / self._energy
        self._search.record(loss)
        return loss, self._backward(residuals)

    def _curvatures(self, start: Array, pictures: Sequence[Array]) -> Array:
        """Gauss and Newton's estimate for each number, from what moving all of a variable's at once does."""
        search, curvatures = self._search, np.empty_like(start)
        for variable, span in zip(search.variables, search.spans, strict=True):
            value, low, high = start[span], search.low[span.start], search.high[span.start]
            step = _PROBE * (min(high - low, max(abs(value).max(), 1)) or 1)
            step *= 1 if value.mean() < (low + high) / 2 else -1
            moved = start.copy()
            moved[span] += step
            search.place(moved)
            pairs = zip(self._pictures(), pictures, strict=True)
            slopes = [(after - before) / step for after, before in pairs]
            search.place(start)
            # One that changes nothing yet is given the curvature of a change that can just be seen.
            mean = max(2 * _squares(slopes) / self._energy, _EXACT / step**2) / value.size
            curvatures[span] = (
                mean if variable.parameter.numeric else abs(self._backward(slopes)[span]) + _DAMPING * mean
            )
        return curvatures

    def _pictures(self) -> list[Array]:
        return [self._renderer.render(self._scene, camera).radiance for camera in self._cameras()]

    def _backward(self, residuals: Sequence[Array]) -> Array:
        total, wrt = np.zeros_like(self._search.best), as_wrt(self._search.variables)
        for camera, residual in zip(self._cameras(), residuals, strict=True):
            total += self._search.chained(self._renderer.backward(self._scene, residual, wrt, camera))
        return total * (2 / self._energy)

    def _cameras(self) -> Iterator[Camera | None]:
        """Each view's, once the renderer has its size."""
        for camera, target in self._views:
            if self._renderer.size != target.shape[1::-1]:
                self._renderer.size = target.shape[1::-1]
            yield camera


def _squares(pictures: Iterable[Array]) -> float:
    return sum(float(np.square(each, dtype=float).sum()) for each in pictures)


def _checked(views: Any) -> list[tuple[Any, Array]]:
    checked = []
    for index, view in enumerate(views if isinstance(views, Iterable) else ()):
        if not (isinstance(view, Sequence) and len(view) == 2 and isinstance(view[0], Camera | None)):
            raise Error(f"views[{index}] must be a pair of an osh.Camera and its radiance.")
        name = f"The radiance of views[{index}]"
        if (given := values.real_array(name, view[1])).dtype.kind != "f":
            raise Error(f"{name} must be linear floats, as in a frame's `radiance`, not {given.dtype}.")
        checked.append((view[0], values.frozen(name, given, np.float32, (None, None, 3))))
    if not checked:
        raise Error("views must list at least one pair of an osh.Camera and its radiance.")
    return checked
