"""What `fit` compares frames with: radiance or photographs, their masks, and the loss."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from oneshade import registry
from oneshade.errors import Error
from oneshade.function import Function
from oneshade.gradients.variables import Array
from oneshade.render import Frame
from oneshade.render.options import Options
from oneshade.scene import Camera, Image, values
from oneshade.shading.specialization import alias

_OPAQUE = 0.99
_CEILING = 16  # Times a picture's bright level. A robust loss takes radiance above that as clipped.
_OUTLYING = 3  # Times the median residual: two standard deviations, for normal noise.
_LEAST_OUTLIER = 0.02  # As a share of the bright level.


class View(NamedTuple):
    """A camera with its `picture`: radiance, or a photograph's sRGB from 0 to 1. `mask` has one channel."""

    camera: Any  # A Camera, or None for the scene's own.
    picture: Array
    is_photograph: bool
    mask: Array


class Comparison(NamedTuple):
    """A frame's `residual` from its view, each pixel's weight, and the residual's slopes by radiance."""

    residual: Array
    weights: Array
    slopes: Array | None


class Loss:
    """The sum of weighted squares, over the views' own. If `robust`, large residuals count only linearly."""

    def __init__(self, views: Sequence[View], robust: bool, options: Options, backend: str | None) -> None:
        self.views, self._robust, self._outlier, self._energy = views, robust, math.inf, 0.0
        self._levels = [
            _quantile([each.picture * (each.mask > 0)], 0.9) if robust else math.inf for each in views
        ]
        self.outputs = ["radiance"]
        if any(each.is_photograph for each in views):
            self.outputs.append("color")
            self._curve = _tone_curve(options, backend)

    def compare(self, frames: Iterable[Frame]) -> list[Comparison]:
        found, energy = [], 0.0
        for view, level, frame in zip(self.views, self._levels, frames, strict=True):
            # What lies behind the scene is unknown, so a pixel that shows any of it says nothing.
            weights, picture = view.mask * (frame.alpha[..., None] > _OPAQUE), view.picture
            if view.is_photograph:
                residual, slopes = self._curve(
                    frame.radiance, frame.color[..., :3] / np.float32(255), picture
                )
            else:
                picture = np.minimum(picture, ceiling := _CEILING * level or math.inf)
                residual, slopes = frame.radiance - picture, None
                residual[(picture == ceiling) & (residual > 0)] = 0
            energy += _sum(weights * picture * picture)
            found.append(Comparison(residual * (weights > 0), weights, slopes))
        if not any(each.weights.any() for each in found):
            raise Error("No view has a pixel that both the scene and its mask cover. Check the cameras.")
        self._energy = energy or 1.0
        return found

    def tighten(self, found: Sequence[Comparison]) -> None:
        """Find again what counts as an outlier. That only ever lowers the loss, so steps stay comparable."""
        if self._robust:
            usual = _quantile([abs(each.residual) for each in found], 0.5)
            least = _LEAST_OUTLIER * float(np.mean(self._levels))
            self._outlier = min(self._outlier, max(_OUTLYING * usual, least) or math.inf)

    def value(self, found: Sequence[Comparison]) -> float:
        return self._total(found, lambda each, pull: pull * (2 * each.residual - pull))

    def of_inliers(self, found: Sequence[Comparison]) -> float:
        """The loss without the excess of outliers, which no step is meant to lower."""
        return self._total(found, lambda _, pull: pull * pull)

    def misfit(self, found: Sequence[Comparison]) -> float:
        """The part of the error that neighbouring pixels share. Noise has none."""
        return math.sqrt(max(self._total(found, lambda _, pull: pull * np.roll(pull, 1, 1)), 0))

    def product(self, found: Sequence[Comparison], left: Sequence[Array], right: Sequence[Array]) -> float:
        """Gauss and Newton's second derivative, along two changes to the residuals."""
        return sum(_sum(self._stiffness(each) * a * b) for each, a, b in zip(found, left, right, strict=True))

    def d_radiance(self, found: Comparison, residual: Array) -> Array:
        """The gradient of the loss, for the comparison's own residual. For a change to that, its change."""
        pull = self._stiffness(found) * residual
        return pull if found.slopes is None else np.einsum("yxij,yxj->yxi", found.slopes, pull)

    def _stiffness(self, found: Comparison) -> Array:
        discount = np.maximum(abs(found.residual) / self._outlier, 1)
        return np.asarray(found.weights * (2 / self._energy) / discount)

    def _total(self, found: Sequence[Comparison], term: Callable[[Comparison, Array], Array]) -> float:
        terms = (
            each.weights * term(each, each.residual.clip(-self._outlier, self._outlier)) for each in found
        )
        return sum(map(_sum, terms)) / self._energy


def _sum(terms: Array) -> float:
    return float(terms.sum(dtype=float))


def _quantile(arrays: Sequence[Array], share: float) -> float:
    """Of the values above 0."""
    kept = np.concatenate([each[each > 0] for each in arrays])
    return float(np.quantile(kept, share)) if kept.size else 0.0


def _tone_curve(options: Options, backend: str | None) -> Callable[..., Any]:
    if editors := [each.name for each in options.passes if each.type.writes == "color"]:
        raise Error(f"Gradients do not flow through passes, and {', '.join(editors)} changes the color.")
    tonemap = registry.find_term("tonemap", options.tonemap)
    chosen = alias("PhotographTonemap : ITonemap", tonemap.slang_name, tonemap.modules())
    function = Function("photograph.slang", "compared").specialized(chosen)
    return lambda *pictures: function(*pictures, options.exposure, backend=backend)


def checked_views(views: Any, masks: Any) -> list[View]:
    listed = list(views) if isinstance(views, Iterable) else []
    if not listed:
        raise Error("views must list at least one pair of an osh.Camera and its picture.")
    masks = [None] * len(listed) if masks is None else list(masks) if isinstance(masks, Iterable) else []
    if len(masks) != len(listed):
        raise Error(f"masks must list a mask or None for each of the {len(listed)} views, not {len(masks)}.")
    return [_view(index, *each) for index, each in enumerate(zip(listed, masks, strict=True))]


def _view(index: int, view: Any, mask: Any) -> View:
    if not (isinstance(view, Sequence) and len(view) == 2 and isinstance(view[0], Camera | None)):
        raise Error(f"views[{index}] must be a pair of an osh.Camera and its picture.")
    name, given = f"The picture of views[{index}]", view[1]
    given = Image.load(given) if isinstance(given, str | os.PathLike) else given
    given = values.real_array(name, given.pixels if isinstance(given, Image) else given)
    if given.dtype.kind != "f" and given.dtype not in (np.uint8, np.uint16):
        raise Error(f"{name} must be linear floats, or a photograph of uint8 or uint16, not {given.dtype}.")
    pixels = values.frozen(name, _scaled(given), np.float32, (None, None, 3), (None, None, 4))
    weights = np.asarray((pixels[..., 3:] > _OPAQUE).all(-1, keepdims=True), np.float32)
    if mask is not None:
        name, size = f"masks[{index}]", pixels.shape[:2]
        mask = values.frozen(name, _scaled(values.real_array(name, mask)), np.float32, size, (*size, 1))
        if mask.min() < 0 or mask.max() > 1:
            raise Error(f"{name} must be bools, uint8, or numbers from 0 to 1.")
        weights *= mask.reshape(weights.shape)
    return View(view[0], np.ascontiguousarray(pixels[..., :3]), given.dtype.kind == "u", weights)


def _scaled(array: Array) -> Array:
    return array / np.float32(np.iinfo(array.dtype).max) if array.dtype in (np.uint8, np.uint16) else array
