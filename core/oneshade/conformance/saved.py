"""The results that a conformance page saves, as one more target. Such a file may come from anyone."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from oneshade.conformance.cases import scenes_of
from oneshade.conformance.measures import Picture
from oneshade.conformance.results import Report, Timing
from oneshade.conformance.targets import Target, nickname
from oneshade.conformance.timing import FrameTime
from oneshade.device import Adapter
from oneshade.errors import Error, printable
from oneshade.hooks import CaseType
from oneshade.render.frame import as_output

FORMAT, VERSION = 1, version("oneshade")

_LARGEST_FILE = 1 << 28
_LARGEST_TEXEL = 16  # Bytes.
Text = Annotated[str, msgspec.Meta(max_length=2000)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class _Header(msgspec.Struct):
    format: int
    version: Text


class _Output(msgspec.Struct):
    type: Literal["u1", "u2", "u4", "i4", "f2", "f4"]
    deflated: bytes


class _Case(msgspec.Struct):
    """`frames` has the outputs of each scene. The times are those of all scenes together."""

    size: tuple[int, int]
    frames: list[dict[Text, _Output]]
    first_frame: Seconds
    frame: Seconds
    error: Text = ""


class _File(_Header):
    adapter: Text
    driver: Text
    browser: Text
    cases: dict[Text, _Case]
    left_out: list[Text]


class SavedResults:
    """A results file, checked against the `known` cases by their names in a page. It holds `cases`."""

    def __init__(self, path: Path, known: Mapping[str, CaseType]) -> None:
        try:
            self._file = _read(path)
            if strangers := [name for name in self._file.cases if name not in known]:
                raise ValueError(
                    f"it has cases that are not known here: {', '.join(strangers[:5])}. "
                    "Give the SCENEs and plugins that the page was made with"
                )
            self.cases = [known[name] for name in self._file.cases]
            self._saved = {known[name].name: each for name, each in self._file.cases.items()}
            self._pictures = {case.name: _picture(case, self._saved[case.name]) for case in self.cases}
        except (OSError, ValueError, zlib.error) as error:
            reason = getattr(error, "strerror", error)
            raise Error(f"Cannot judge the results in {path}: {printable(str(reason))}.") from error
        name, driver = printable(self._file.adapter), printable(self._file.driver)
        self.adapter = Adapter("page", 0, name, driver, "other")
        self.name = f"page:{nickname(self.adapter)[:40] or 'unnamed'}"

    def picture(self, case: str) -> Picture:
        if error := self._saved[case].error:
            raise Error(printable(error))
        return self._pictures[case]

    def annotate(self, report: Report) -> None:
        """Add the page's times, and what it says of itself."""
        report.notes.append(f"{self.name} ran in {printable(self._file.browser)}.")
        if self._file.left_out:
            report.notes.append(f"The page left out {printable(', '.join(self._file.left_out[:20]))}.")
        for result in report.cases:
            if not (saved := self._saved[result.name]).error:
                frame, result.timed_size = FrameTime(saved.frame, 0, {}), saved.size
                result.timings.append(Timing(self.name, frame, saved.first_frame, (saved.frame,)))


@dataclass(eq=False)
class SavedTarget(Target):
    """The device that gave `results`. It shares no driver. Any further picture is drawn by a `stand_in`."""

    results: SavedResults = field(kw_only=True)
    stand_in: Target = field(kw_only=True)

    @classmethod
    def of(cls, results: SavedResults, stand_in: Target) -> "SavedTarget":
        return cls(results.name, results.adapter, stand_in.process, -1, results=results, stand_in=stand_in)

    @property
    def choice(self) -> str:
        return self.stand_in.choice


def _read(path: Path) -> _File:
    with path.open("rb") as file:
        if len(data := file.read(_LARGEST_FILE + 1)) > _LARGEST_FILE:
            raise ValueError(f"it is larger than {_LARGEST_FILE >> 20} MB")
    try:
        header = msgspec.json.decode(data, type=_Header)
        if (header.format, header.version) != (FORMAT, VERSION):
            raise ValueError(
                f"it is from oneshade {header.version}, in format {header.format}, "
                f"and this is {VERSION}, with format {FORMAT}. Make the page again"
            )
        read = msgspec.json.decode(data, type=_File)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is damaged, or was not saved by a conformance page ({error})") from error
    if not read.cases:
        raise ValueError("it has no case")
    return read


def _picture(case: CaseType, saved: _Case) -> Picture:
    """A case's outputs, with its scenes side by side."""
    if saved.error:
        return {}
    scenes = scenes_of(case)
    size, outputs = scenes[0].options["size"], scenes[0].options["outputs"]
    if saved.size != size or [set(each) for each in saved.frames] != [set(outputs)] * len(scenes):
        raise ValueError(
            f"its case {case.name} has another size, other outputs or other scenes. "
            "Give the options that the page was made with"
        )
    return {name: np.hstack([_array(name, each[name], size) for each in saved.frames]) for name in outputs}


def _array(name: str, output: _Output, size: tuple[int, int]) -> np.ndarray:
    pixels, inflater = size[0] * size[1], zlib.decompressobj()
    data = inflater.decompress(output.deflated, _LARGEST_TEXEL * pixels + 1)
    channels = len(data) / (pixels * int(output.type[1]))
    wrong_color = name == "color" and (output.type, channels) != ("u1", 4)
    if not inflater.eof or channels not in (1, 2, 4) or wrong_color:
        raise ValueError(f"one of its {name} pictures is damaged")
    return as_output(name, np.frombuffer(data, output.type).reshape(size[1], size[0], -1))
