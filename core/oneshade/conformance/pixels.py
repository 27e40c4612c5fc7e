"""How far one picture is from another, or from a known answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade.conformance.measures import Mask, Measure, Pair, Picture, Regions

FloatImage = NDArray[np.floating]


@dataclass(frozen=True)
class Tolerances:
    """How far two pictures may differ.

    At most the share `tail` of the pixels may differ by more than `levels` of 255, or by `relative` in
    radiance. `bias` bounds the mean radiance's relative error, and `mean` the mean absolute error.
    """

    levels: int
    relative: float
    tail: float
    bias: float
    mean: float


ONE_DRIVER = Tolerances(levels=1, relative=0.01, tail=0.0, bias=0.0005, mean=0.001)
ACROSS_DRIVERS = Tolerances(levels=2, relative=0.05, tail=0.001, bias=0.002, mean=0.005)
EIGHT_BIT_MAPS = Tolerances(levels=5, relative=0.15, tail=0.005, bias=0.01, mean=0.025)

# Drivers round vertices differently, by up to 1/32 pixel, which hands a few samples to the other side.
EDGE_LEVELS, EDGE_TAIL, LARGEST_SHIFT = 16, 0.1, 0.1
DEPTH_TOLERANCE = 0.001

# Keeps a direction in which the picture hardly changes from explaining rounding errors as a shift.
_SHIFT_DAMPING = 0.1


def compare(pair: Pair) -> Iterator[Measure]:
    """Measure how far two pictures differ.

    On one driver every pixel counts. Across drivers, edges and the background are judged apart.
    """
    expected, actual, regions = pair.expected, pair.actual, pair.regions
    allowed = ONE_DRIVER if pair.same_driver else EIGHT_BIT_MAPS if pair.eight_bit else ACROSS_DRIVERS
    levels = color_difference(expected["color"], actual["color"])
    if pair.same_driver:
        judged = np.ones_like(regions.covered)
        yield Measure("color", float(levels.max()), allowed.levels, "levels of 255 in the worst pixel", ".0f")
    else:
        judged = regions.interior
        yield _tail("color", levels > allowed.levels, judged, allowed.tail, f"{allowed.levels}/255")
        yield _tail(
            "background",
            levels > allowed.levels,
            regions.background,
            allowed.tail,
            f"{allowed.levels}/255",
        )
        yield _tail("edges", levels > EDGE_LEVELS, regions.edges, EDGE_TAIL, f"{EDGE_LEVELS}/255")
        yield Measure("shift", shift(expected["color"], actual["color"]), LARGEST_SHIFT, "pixels", ".3f")
    if "radiance" in expected and judged.any():
        yield from _radiance(expected["radiance"][judged], actual["radiance"][judged], allowed)
    for name in sorted(expected.keys() - {"color", "radiance"}):
        yield _other_output(name, expected[name], actual[name], judged, allowed)


def why_unusable(picture: Picture, regions: Regions) -> str:
    """The reason that a picture cannot be compared, such as a NaN or a blank frame; or else ""."""
    for name, image in picture.items():
        if image.dtype.kind == "f" and len(bad := np.argwhere(~np.isfinite(image))):
            row, column = bad[0][:2]
            return f"{name} is NaN or infinite in {len(bad)} of its values, first at x={column}, y={row}."
    if not _premultiplied(picture["color"])[regions.covered, :3].any():
        return "The frame is blank: no surface shows any light."
    return ""


def against_answer(
    picture: Picture, answer: Mapping[str, ArrayLike], regions: Regions, tolerance: float
) -> Iterator[Measure]:
    """Measure each output's worst error from a known answer, away from edges.

    It is relative to the right value, or in the dark to a tenth of the mean.
    """
    for name, known in answer.items():
        actual = np.atleast_3d(picture[name]).astype(float)
        expected = np.broadcast_to(np.atleast_3d(np.asarray(known, float)), actual.shape)
        judged = np.isfinite(expected) & ~regions.edges[..., None]
        if not judged.any():
            yield Measure(name, float("nan"), tolerance, "as the answer knows no pixel away from an edge")
            continue
        error, size = np.abs(actual - expected)[judged], np.abs(expected[judged])
        if name == "color":
            yield Measure(name, float(error.max()), 1, "levels of 255 from the known answer", ".1f")
        else:
            relative = error / np.maximum(size, size.mean() / 10 or 1)
            yield Measure(name, float(relative.max()), tolerance, "from the known answer, in the worst pixel")


def color_difference(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each pixel's largest difference in any channel, in levels of 255, with colour premultiplied."""
    levels: NDArray[np.uint8] = (
        np.abs(_premultiplied(a) - _premultiplied(b)).max(axis=-1).round().astype(np.uint8)
    )
    return levels


def shift(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> float:
    """The length of the translation that best explains the difference (Lucas and Kanade 1981)."""
    from scipy.ndimage import gaussian_filter

    if min(a.shape[:2]) < 2:
        return 0.0
    first, second = (gaussian_filter(_premultiplied(each), (1, 1, 0)) for each in (a, b))
    slopes = np.stack([slope.ravel() for slope in np.gradient((first + second) / 2, axis=(0, 1))])
    structure = slopes @ slopes.T + _SHIFT_DAMPING * first[..., 0].size * np.eye(2)
    return float(np.hypot(*np.linalg.solve(structure, slopes @ (first - second).ravel())))


def _premultiplied(color: NDArray[np.uint8]) -> FloatImage:
    weighted = color.astype(np.float32)
    weighted[..., :3] *= weighted[..., 3:] / 255
    return weighted


def _tail(name: str, differs: Mask, among: Mask, limit: float, by: str) -> Measure:
    count = int(among.sum())
    share = float(differs[among].mean()) if count else 0.0
    return Measure(name, share, limit, f"of {count} pixels differ by more than {by}")


def _radiance(expected: FloatImage, actual: FloatImage, allowed: Tolerances) -> Iterator[Measure]:
    # A glint smaller than a pixel moves with the rounding of vertices, and may outweigh the whole picture.
    # So the means take the tail's share of the brightest pixels as no brighter than the next.
    brightness = np.abs(expected).max(axis=-1)
    ceiling = np.quantile(
        np.maximum(brightness, np.abs(actual).max(axis=-1)), 1 - allowed.tail, method="higher"
    )
    first, second = (each.astype(float).clip(-ceiling, ceiling) for each in (expected, actual))
    error, means = second - first, np.abs(first).mean(axis=0)
    typical = means.mean() or 1.0
    bias = max(error.mean(axis=0) / np.maximum(means, typical / 2), key=abs)
    yield Measure("bias", float(bias), allowed.bias, "in the worst channel's mean radiance")
    yield Measure("mean", float(np.abs(error).mean() / typical), allowed.mean, "mean absolute radiance error")
    differs = np.abs(actual - expected).max(axis=-1) > allowed.relative * np.maximum(brightness, typical)
    yield _tail("radiance", differs, np.ones_like(differs), allowed.tail, f"{allowed.relative:.0%}")


def _other_output(
    name: str, expected: NDArray[Any], actual: NDArray[Any], judged: Mask, allowed: Tolerances
) -> Measure:
    error, size = (
        np.abs(np.atleast_3d(each)).max(axis=-1) for each in (actual.astype(float) - expected, expected)
    )
    if expected.dtype == np.uint32:
        return _tail(name, error > 0, judged, allowed.tail, "nothing")
    if name == "depth":
        return _tail(name, error > DEPTH_TOLERANCE * size, judged, allowed.tail, f"{DEPTH_TOLERANCE:.1%}")
    one = 255 if expected.dtype == np.uint8 else np.maximum(size, 1)
    return _tail(name, error * 255 > allowed.levels * one, judged, allowed.tail, f"{allowed.levels}/255")
