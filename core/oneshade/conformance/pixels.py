"""How far one picture is from another, or from a known answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade.conformance.measures import Difference, Mask, Measure, Pair, Picture, Regions
from oneshade.shading.specialization import constant
from oneshade_slang import Source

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
    regions = pair.regions
    allowed = ONE_DRIVER if pair.same_driver else EIGHT_BIT_MAPS if pair.eight_bit else ACROSS_DRIVERS
    colors = "color", pair.expected["color"], pair.actual["color"]
    levels = color_difference(*colors[1:])
    beyond = levels * (levels > allowed.levels)
    if pair.same_driver:
        judged = np.ones_like(regions.covered)
        worst = Measure(
            "color", float(levels.max()), allowed.levels, "levels of 255 in the worst pixel", ".0f"
        )
        yield worst.at(*colors, beyond)
    else:
        judged, by = regions.interior, f"{allowed.levels}/255"
        yield _tail(pair, "color", "color", beyond, judged, allowed.tail, by)
        yield _tail(pair, "background", "color", beyond, regions.background, allowed.tail, by)
        jumps = levels * (levels > EDGE_LEVELS)
        yield _tail(pair, "edges", "color", jumps, regions.edges, EDGE_TAIL, f"{EDGE_LEVELS}/255")
        settled = colors[2]
        if pair.rounded is not None:  # A pattern's borders may all fall one way, which is no shift.
            settled = np.where((pair.rounded & judged & (beyond > 0))[..., None], *colors[1:])
        yield Measure("shift", shift(colors[1], settled), LARGEST_SHIFT, "pixels", ".3f").at(*colors, beyond)
    if "radiance" in pair.expected and judged.any():
        yield from _radiance(pair, judged, allowed)
    for name in sorted(pair.expected.keys() - {"color", "radiance"}):
        yield _other_output(pair, name, judged, allowed)


def located(measure: Measure, pair: Pair) -> Measure:
    """Give a failed measure a `difference` if it lacks one, as a case's own may: all pixels that differ."""
    if measure.passed or measure.difference:
        return measure
    output = next(name for name in (measure.name, "radiance", "color") if name in pair.expected)
    expected, actual = pair.expected[output], pair.actual[output]
    return measure.at(output, expected, actual, _largest(actual.astype(float) - expected))


def why_unusable(picture: Picture, regions: Regions) -> str:
    """The reason that a picture cannot be compared, such as a NaN or a blank frame; or else ""."""
    for name, wrong in _not_finite(picture):
        row, column = np.argwhere(wrong)[0][:2]
        return f"{name} is NaN or infinite in {wrong.sum()} of its values, first at x={column}, y={row}."
    if not _premultiplied(picture["color"])[regions.covered, :3].any():
        return "The frame is blank: no surface shows any light."
    return ""


def where_unusable(picture: Picture, regions: Regions, sound: Picture | None) -> Difference | None:
    """The pixels that `why_unusable` objects to, beside those of a `sound` picture if there is one."""
    for name, wrong in _not_finite(picture):
        return Difference.of(name, sound.get(name) if sound else None, picture[name], _largest(wrong))
    expected, actual = sound["color"] if sound else None, picture["color"]
    errors = regions.covered if expected is None else color_difference(expected, actual)
    return Difference.of("color", expected, actual, errors) if errors.any() else None


def _not_finite(picture: Picture) -> Iterator[tuple[str, Mask]]:
    """Each output that has NaN or infinity, and where. Bytes hold the mark of the library's checks.slang."""
    module = Source("__exported import oneshade.checks;")
    mark = 255, constant("MARK_GREEN", module), constant("MARK_BLUE", module), 0
    for name in sorted(picture, key=lambda name: name == "color"):
        image = np.atleast_3d(picture[name])
        is_color = image.dtype == np.uint8 and image.shape[-1] == len(mark)
        wrong = (image == mark).all(axis=-1, keepdims=True) if is_color else ~np.isfinite(image)
        if wrong.any():
            yield name, wrong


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
        error, size = np.abs(actual - expected), np.abs(expected)
        if name != "color":
            error /= np.maximum(size, size[judged].mean() / 10 or 1)
        error = np.where(judged, error, 0).max(axis=-1)
        if name == "color":
            measure = Measure(name, float(error.max()), 1, "levels of 255 from the known answer", ".1f")
        else:
            measure = Measure(
                name, float(error.max()), tolerance, "from the known answer, in the worst pixel"
            )
        yield measure.at(name, expected, picture[name], error * (error > measure.limit))


def color_difference(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each pixel's largest difference in any channel, in levels of 255, with colour premultiplied."""
    return _largest(_premultiplied(a) - _premultiplied(b)).round().astype(np.uint8)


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


def _largest(image: NDArray[Any]) -> NDArray[Any]:
    """Each pixel's largest channel, by size."""
    return np.asarray(np.abs(np.atleast_3d(image)).max(axis=-1))


def _tail(
    pair: Pair, name: str, output: str, errors: NDArray[Any], among: Mask, limit: float, by: str
) -> Measure:
    """The share of the pixels `among` these that have `errors`, but for those that rounding explains."""
    errors, count = errors * among, int(among.sum())
    what = f"of {count} pixels differ by more than {by}"
    if pair.rounded is not None and (explained := np.count_nonzero(errors[pair.rounded])):
        errors = errors * ~pair.rounded
        what += f", besides {explained} that the rounding of vertices explains"
    measure = Measure(name, np.count_nonzero(errors) / (count or 1), limit, what)
    return measure.at(output, pair.expected[output], pair.actual[output], errors)


def _radiance(pair: Pair, judged: Mask, allowed: Tolerances) -> Iterator[Measure]:
    expected, actual = pair.expected["radiance"], pair.actual["radiance"]
    # A glint smaller than a pixel moves with the rounding of vertices, and may outweigh the whole picture.
    # So the means take the tail's share of the brightest pixels as no brighter than the next.
    brightness = _largest(expected)
    ceiling = np.quantile(np.maximum(brightness, _largest(actual))[judged], 1 - allowed.tail, method="higher")
    first, second = (each.astype(float).clip(-ceiling, ceiling) for each in (expected, actual))
    means = np.abs(first[judged]).mean(axis=0)
    typical = means.mean() or 1.0
    relative = _largest(actual - expected) / np.maximum(brightness, typical)
    beyond = relative * (relative > allowed.relative)
    error = (second - first) * judged[..., None]
    if pair.rounded is not None:
        error[pair.rounded & (beyond > 0)] = 0

    biases = error / np.maximum(means, typical / 2)
    channel = int(np.abs(biases.sum(axis=(0, 1))).argmax())
    bias = float(biases[judged, channel].mean())
    sizes = np.abs(error).mean(axis=-1) / typical
    # A mean is past its limit only through the pixels that are.
    images, along = ("radiance", expected, actual), np.sign(bias) * biases[..., channel]
    measure = Measure("bias", bias, allowed.bias, "in the worst channel's mean radiance")
    yield measure.at(*images, along * (along > allowed.bias))
    measure = Measure("mean", float(sizes[judged].mean()), allowed.mean, "mean absolute radiance error")
    yield measure.at(*images, sizes * (sizes > allowed.mean))
    yield _tail(pair, "radiance", "radiance", beyond, judged, allowed.tail, f"{allowed.relative:.0%}")


def _other_output(pair: Pair, name: str, judged: Mask, allowed: Tolerances) -> Measure:
    expected = pair.expected[name]
    error, size = _largest(pair.actual[name].astype(float) - expected), _largest(expected)
    if expected.dtype == np.uint32:
        most, by = np.zeros_like(error), "nothing"
    elif name == "depth":
        most, by = DEPTH_TOLERANCE * size, f"{DEPTH_TOLERANCE:.1%}"
    else:
        one = 255 if expected.dtype == np.uint8 else np.maximum(size, 1)
        most, by = np.asarray(allowed.levels * one / 255), f"{allowed.levels}/255"
    return _tail(pair, name, name, error * (error > most), judged, allowed.tail, by)
