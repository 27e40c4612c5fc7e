"""Times frames in turns, and says what the samples do and do not show."""

import itertools
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

K = TypeVar("K")
TimingVerdict = Literal["match", "mismatch", "inconclusive"]

CONFIDENCE = 0.95
FEWEST_ROUNDS = 6
"""With fewer, not even the lowest and highest ratio enclose the median with that confidence."""

_WARM_UP_ROUNDS = 2


@dataclass(frozen=True)
class FrameTime:
    """One frame's seconds: by the clock, of those in transport to a browser, and of each pass."""

    wall: float
    transport: float = 0.0
    passes: Mapping[str, float] = field(default_factory=dict)

    @property
    def rendering(self) -> float:
        return self.wall - self.transport

    @classmethod
    def median(cls, samples: Sequence["FrameTime"]) -> "FrameTime":
        return cls(
            statistics.median(each.wall for each in samples),
            statistics.median(each.transport for each in samples),
            {name: statistics.median(each.passes[name] for each in samples) for name in samples[0].passes},
        )


@dataclass(frozen=True)
class Ratio:
    """One time over another, with a confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, times: Sequence[float], base: Sequence[float]) -> "Ratio":
        """The median over rounds, within the sign test's interval.

        Whatever slows a whole round cancels, and the interval assumes nothing of the noise's shape.
        """
        ratios = sorted(time / other for time, other in zip(times, base, strict=True))
        count = len(ratios)
        # The chance that the true median lies outside the interval, as each end moves in by one more ratio.
        misses = itertools.accumulate(2 * math.comb(count, k) / 2**count for k in range(count))
        outside = sum(chance <= 1 - CONFIDENCE for chance in misses) - 1
        low, high = (ratios[outside], ratios[-1 - outside]) if outside >= 0 else (0.0, math.inf)
        return cls(statistics.median(ratios), low, high)

    def over(self, other: "Ratio") -> "Ratio":
        """The quotient of two independent ratios, whose relative errors add in quadrature."""
        value = self.value / other.value
        below = math.hypot(math.log(self.value / self.low), math.log(other.high / other.value))
        above = math.hypot(math.log(self.high / self.value), math.log(other.value / other.low))
        return Ratio(value, value / math.exp(below), value * math.exp(above))

    def inverse(self) -> "Ratio":
        return Ratio(1 / self.value, 1 / self.high, 1 / self.low)

    def verdict(self, band: float) -> TimingVerdict:
        """A match if the whole interval is within `band` either way, and a mismatch if none of it is."""
        return _verdict(self, self, band)

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"


def verdict_with_overhead(
    times: Sequence[float],
    base: Sequence[float],
    plain: Sequence[float],
    plain_base: Sequence[float],
    band: float,
) -> tuple[TimingVerdict, float]:
    """The verdict on a backend that has an overhead, and the band that its overhead widens `band` to.

    All four series are from the same rounds. The overhead on a plain case is partly a fixed time and partly
    a factor. So a lighter frame may take as much more time, and a heavier one as many times as long.
    """
    rounds = list(zip(base, plain, plain_base, strict=True))
    longest = [max(native, native + slow - quick, native * slow / quick) for native, slow, quick in rounds]
    shortest = [min(native, native * slow / quick) for native, slow, quick in rounds]
    verdict = _verdict(Ratio.of(times, shortest), Ratio.of(times, longest), band)
    return verdict, (1 + band) * Ratio.of(longest, base).value - 1


def _verdict(over_shortest: Ratio, over_longest: Ratio, band: float) -> TimingVerdict:
    """From a time's ratios to the shortest and the longest that it is expected to take."""
    if 1 / (1 + band) <= over_shortest.low and over_longest.high <= 1 + band:
        return "match"
    apart = over_longest.low > 1 + band or over_shortest.high < 1 / (1 + band)
    return "mismatch" if apart else "inconclusive"


def interleave(runners: Mapping[K, Callable[[], FrameTime]], rounds: int) -> dict[K, list[FrameTime]]:
    """Time several things in turns, after a warm-up: each once a round, and every other round backwards."""
    samples: dict[K, list[FrameTime]] = {key: [] for key in runners}
    for index in range(_WARM_UP_ROUNDS + rounds):
        for key in reversed(list(runners)) if index % 2 else runners:
            samples[key].append(runners[key]())
    return {key: taken[_WARM_UP_ROUNDS:] for key, taken in samples.items()}


def ratio_of(samples: Sequence[FrameTime], base: Sequence[FrameTime]) -> Ratio:
    """The ratio of two series' rendering times, taken in the same rounds."""
    return Ratio.of([each.rendering for each in samples], [each.rendering for each in base])
