"""Turns what debug builds have written into messages. The library's debug.slang is the other half."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from oneshade.device.commands import ComputePass, RenderPass
from oneshade.device.resources import ComputePipeline, RasterPipeline
from oneshade_slang import CompileTarget, Program, Site, Source, Unit, constant, constants

Words = NDArray[np.uint32]
Pass = RenderPass | ComputePass
Pair = tuple[int, int]

_MODULE = Source("__exported import oneshade.debug;")
_EXPLAINS = Source(constants(DEBUG_EXPLAINS=True).text, "<debug build>")
_SAMPLES, _SAMPLES_AT_A_PIXEL = 8, 1000  # Of one site.
_SAMPLES_SHOWN = 4
_SCALARS = (np.float32, np.int32, np.uint32, bool)
_CONVERSION = re.compile(r"%%|%(?:v\d)?([-+ #0]*\d{0,2}(?:\.\d{1,2})?)(?:v\d)?[hl]{0,2}([diuxXoeEfFgGsaAc])")


@dataclass(frozen=True)
class Message:
    """What one line of a shader said, `count` times.

    `text` and `values` are those of the first of a few `samples`. It comes from a `pixel` (x, y), or else
    from an `element`: an index of a function's arrays, a kernel's thread, or a vertex.
    """

    kind: Literal["print", "assert", "undefined", "shading"]
    file: str
    line: int
    text: str
    count: int = 1
    pixel: tuple[int, ...] | None = None
    element: tuple[int, ...] | None = None
    values: tuple[Any, ...] = field(default=(), repr=False, compare=False)
    samples: tuple["Message", ...] = field(default=(), repr=False)

    @property
    def is_fault(self) -> bool:
        return self.kind in ("assert", "undefined")

    def __str__(self) -> str:
        """As a compiler would put it, with a line for each of a few more samples that differ."""
        if self.kind == "shading":
            return self.text
        times = f" [{self.count:,} times]" if self.count > 1 else ""
        others = {each.text: each for each in self.samples if each.text != self.text}.values()
        first = f"{self.file}:{self.line}: {self.kind}: {self._placed()}{times}"
        return "\n    ".join([first, *(each._placed() for each in others)][:_SAMPLES_SHOWN])

    def _placed(self) -> str:
        name, place = ("pixel", self.pixel) if self.pixel else ("element", self.element)
        return f"{self.text} [{name} {','.join(map(str, place))}]" if place else self.text


class Messages(list[Message]):
    """All that a debug build said, which prints as a report. Only on vulkan is `checks_undefined` true."""

    checks_undefined = True

    @property
    def verdict(self) -> str:
        """How many lines have faults, and what was not looked for."""
        lines = len({(each.file, each.line) for each in self if each.is_fault})
        caveat = "" if self.checks_undefined else " Undefined results are looked for on vulkan alone."
        return (f"Faults on {lines} line{'s' * (lines > 1)}." if lines else "No faults.") + caveat

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.folded()), self.verdict])

    def folded(self) -> list[Message]:
        """The messages, with one for each run of equal ones."""
        return [replace(each, count=sum(same.count for same in run)) for each, run in groupby(self)]


class _Record(NamedTuple):
    """One sample, as a shader wrote it. That of site 0 says that a fragment was not discarded."""

    site: int
    invocation: int
    place: tuple[int, ...]
    depth: float
    operands: Words

    @property
    def order(self) -> tuple[int, ...]:
        return *self.place[::-1], self.invocation


class _Said(NamedTuple):
    """A message, with the id of its pass's depth texture, and its own depth."""

    site: Site
    message: Message
    layer: int | None
    depth: float


class Log:
    """Collects the messages of debug builds: for a frame of some `size`, perhaps at only one `pixel`.

    If it `explains`, pipelines also say how they shade each surface.
    """

    def __init__(self, size: Pair | None = None, pixel: Pair | None = None, explains: bool = False) -> None:
        self._explains, self._size, self.pixel = explains, size, pixel
        self._checks_undefined = True
        self.element: Callable[[tuple[int, ...]], tuple[int, ...]] = lambda thread: thread
        """What the threads stand for, in the submissions that are read next."""
        self._most = _SAMPLES_AT_A_PIXEL if pixel else _SAMPLES
        self._said: list[_Said] = []
        self._counts: Counter[Site] = Counter()
        self._kept: Counter[tuple[Site, bool]] = Counter()  # Samples with a pixel, and those without.
        self._nearest: dict[int | None, float] = {}  # Of the opaque fragments. Depth is reversed.

    def build(self, unit: Unit, target: CompileTarget) -> Unit:
        """The debug build of a unit."""
        self._checks_undefined = target == "spirv"
        exports = unit.exports + (_EXPLAINS,) * bool(self._explains and unit.exports)
        return msgspec.structs.replace(unit, exports=exports, debug=True, lines=self._checks_undefined)

    def start(self, program: Program, command: Pass) -> bytes:
        """What a program's buffer holds before a pass."""
        words = np.zeros(_word("LOG") + _word("LOG_WORDS") + len(program.sites), np.uint32)
        views = [color.view for color in command.colors] if isinstance(command, RenderPass) else []
        fills_frame = any(view.texture.mip_size(view.mip) == self._size for view in views)
        words[_word("SETTINGS") : _word("LOG")] = self._most, fills_frame, *np.add(self.pixel or (-1, -1), 1)
        return words.tobytes()

    def add(self, pipeline: RasterPipeline | ComputePipeline, command: Pass, words: Words) -> None:
        """Take what a buffer holds after its pass."""
        sites, end = pipeline.program.sites, _word("LOG") + _word("LOG_WORDS")
        for number in np.flatnonzero(words[end + 1 :]) + 1:
            self._counts[sites[number]] += int(words[end + number])
        records = sorted(_records(words[_word("LOG") : end]), key=lambda each: each.order)
        layer = command.depth.view.texture.id if isinstance(command, RenderPass) and command.depth else None
        seen = None
        if self.pixel and isinstance(pipeline, RasterPipeline):
            seen = self._depth_test(pipeline, layer, records)
        for record in records:
            site, at_pixel = sites[record.site], record.place[2] == _word("PIXEL")
            if site.kind == "shading" or (record.site and self._kept[site, at_pixel] < self._most):
                self._kept[site, at_pixel] += 1
                if seen is None or (record.invocation, record.depth) in seen:
                    self._said.append(_Said(site, self._message(sites, record), layer, record.depth))

    def messages(self) -> Messages:
        messages = Messages(self._in_order() if self.pixel else self._by_site())
        messages.checks_undefined = self._checks_undefined
        return messages

    def _in_order(self) -> list[Message]:
        """Each that was kept, and then a count of the rest."""
        unkept = (_bare(site, count - self._kept[site, True]) for site, count in self._counts.items())
        return [each.message for each in self._said] + [each for each in unkept if each.count]

    def _by_site(self) -> list[Message]:
        samples: dict[Site, list[Message]] = {each.site: [] for each in self._said}
        for each in sorted(self._said, key=lambda each: each.message.pixel is None):
            samples[each.site].append(each.message)
        sampled = [
            replace(kept[0], count=self._counts[site], samples=tuple(kept[:_SAMPLES]))
            for site, kept in samples.items()
        ]
        return sampled + [_bare(site, count) for site, count in self._counts.items() if site not in samples]

    def _depth_test(
        self, pipeline: RasterPipeline, layer: int | None, records: list[_Record]
    ) -> set[tuple[int, float]]:
        """The invocation and depth of each fragment that is seen. It forgets what those now hide."""
        ends = [each for each in records if not each.site]
        spoke = {each.invocation for each in records if each.site}
        # A discarded fragment has no end. Of the triangles that meet in an anti-aliased pixel, one is kept.
        drawn = {each.depth: each.invocation for each in ends if each.invocation in spoke}.values()
        records = [each for each in records if each.site and each.invocation in drawn]
        is_tested = pipeline.depth and pipeline.depth.compare.startswith(("greater", "equal"))
        nearest = earlier = self._nearest.get(layer, -np.inf) if is_tested else -np.inf
        if not any(target.blend for target in pipeline.targets):
            nearest = max([nearest, *(each.depth for each in ends + records)])
        if is_tested and nearest > earlier:
            self._nearest[layer] = nearest
            self._said = [each for each in self._said if each.layer != layer or each.depth >= nearest]
        return {(each.invocation, each.depth) for each in records if each.depth >= nearest}

    def _message(self, sites: Sequence[Site], record: _Record) -> Message:
        site, values = sites[record.site], tuple(_operands(record.operands, sites))
        message = replace(
            _bare(site, 1), text=_text(site, list(values)), values=tuple(each.tolist() for each in values)
        )
        if record.place[2] == _word("PIXEL"):
            return replace(message, pixel=record.place[:2])
        is_element = record.place[2] == _word("ELEMENT")
        return replace(message, element=record.place[:1] if is_element else self.element(record.place))


def _word(name: str) -> int:
    return constant(f"oneshade_debug::{name}", _MODULE)


def _bare(site: Site, count: int) -> Message:
    """A message whose values were not kept."""
    kind: Any = "print" if site.kind == "printf" else site.kind
    return Message(kind, site.file, site.line, site.format, count)


def _records(log: Words) -> Iterator[_Record]:
    while len(log) and log[0]:
        size, site, invocation, *place = log[:6].tolist()
        yield _Record(site, invocation, tuple(place), float(log[6].view(np.float32)), log[7:size])
        log = log[size:]


def _operands(words: Words, sites: Sequence[Site]) -> Iterator[NDArray[Any]]:
    """A string comes as its hash, which is the `line` of a site that holds its text."""
    while len(words) and words[0]:
        scalar, rows, columns = words[0] >> 6, words[0] >> 3 & 7, words[0] & 7
        bits, words = np.split(words[1:], [max(rows, 1) * columns])
        if scalar == len(_SCALARS):
            yield np.array(
                next(each.format for each in sites if each.kind == "string" and each.line == bits[0])
            )
        else:
            value = bits != 0 if _SCALARS[scalar] is bool else bits.view(_SCALARS[scalar])
            yield value.reshape(-1, columns).squeeze()


def _text(site: Site, operands: list[NDArray[Any]]) -> str:
    def filled(found: re.Match[str]) -> str:
        if found[0] == "%%" or not operands:
            return found[0].replace("%%", "%")
        return shown(operands.pop(0), f"%{found[1]}{found[2]}" if site.kind == "printf" else "")

    format = site.format
    if operands and operands[0].dtype.kind == "U":  # It may be a format that a macro has passed on.
        if named := re.match(r"(.*: )?[^{]* = \{\}", format):
            format = f"{named[1] or ''}{operands.pop(0)}"
        elif site.kind == "assert" and "{}" not in format:
            format += f": {operands.pop(0)}"
    return re.sub(_CONVERSION if site.kind == "printf" else r"\{\}", filled, format).rstrip("\n")


def shown(value: Any, conversion: str = "") -> str:
    """Without a conversion that fits, a float has the fewest digits that tell it from any other."""
    if value.ndim:
        return f"({', '.join(shown(each, conversion) for each in value)})"
    if conversion and conversion[-1] in {"f": "eEfFgG", "U": "s"}.get(value.dtype.kind, "diuxXoeEfFgG"):
        is_bits = value.dtype.kind == "i" and conversion[-1] in "uxXo"
        return str(conversion % (value.item() % 2**32 if is_bits else value.item()))
    return str(value[()]).lower() if value.dtype == bool else str(value[()])
