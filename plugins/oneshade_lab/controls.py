"""The page's controls as data, each with what it does."""

import functools
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from oneshade.color import from_srgb, to_srgb
from oneshade.errors import Error, unknown
from oneshade.scene import number, vector

Action = Callable[[Any], Any]
"""Takes a control's new value, and returns the `RenderSetup` or the `State` that has it."""

_SPELLED = {"ior": "IOR", "eta": "η", "color": "colour"}
_MOST_SUGGESTIONS = 200


@dataclass
class Control:
    """One widget of the page. `details` depend on its `kind`, and `layer` is the id of its heading."""

    id: str
    kind: str
    label: str
    value: Any = None
    act: Action | None = None
    details: dict[str, Any] = field(default_factory=dict)
    layer: str = ""

    def described(self) -> dict[str, Any]:
        """As controls.js reads it."""
        return {
            name: getattr(self, name) for name in ("id", "kind", "label", "value", "layer")
        } | self.details


def choice(
    id: str, label: str, value: str, options: dict[str, str] | list[str], act: Action, **details: Any
) -> Control:
    """A drop-down list. `options` are values, or map values to their labels."""
    labels = dict(options) if isinstance(options, dict) else {name: name for name in options}
    labels.setdefault(value, value)

    def choose(chosen: Any) -> Any:
        if not isinstance(chosen, str) or chosen not in labels:
            raise unknown(label.lower(), chosen, labels)
        return act(chosen)

    return Control(id, "choice", label, value, choose, {"options": list(labels.items()), **details})


def slider(
    id: str, label: str, value: float, span: tuple[float, float], act: Action, **details: Any
) -> Control:
    """A slider over `span`, with a box that also takes numbers outside of it."""
    return Control(id, "slider", label, value, lambda x: act(number(label, x)), {"span": span} | details)


def toggle(id: str, label: str, value: bool, act: Action, **details: Any) -> Control:
    return Control(id, "toggle", label, value, lambda on: act(bool(on)), details)


def button(id: str, label: str, act: Callable[[], Any], **details: Any) -> Control:
    return Control(id, "button", label, None, lambda _: act(), details)


def color(id: str, label: str, linear: Iterable[float], act: Action, *, scaled: bool = False) -> Control:
    """A picker for a linear colour. The page's value is red, green and blue in 8-bit sRGB, and a factor.

    A `scaled` colour may go above 1, and has a box for that factor.
    """
    scale = max(*linear, 1.0)
    swatch = np.divide(list(linear), scale).clip(0, 1)
    encoded = (to_srgb(swatch) * 255).round().astype(int).tolist()

    def pick(value: Any) -> Any:
        *rgb, factor = vector(label, value, 4, 0)
        picked = swatch if rgb == encoded else from_srgb(np.divide(rgb, 255)).clip(0, 1)
        return act((factor * picked).tolist())

    return Control(id, "color", label, [*encoded, scale], pick, {"scaled": scaled})


def file(
    id: str, label: str, path: Path | None, suffixes: Collection[str], act: Action, **details: Any
) -> Control:
    """A box that shows a file's name, and takes a path on the lab's machine, or the name of one beside it.

    `act` is given None when it is emptied.
    """

    def choose(text: Any) -> Any:
        if not isinstance(text, str):
            raise Error(f"{label} must be the path of a file.")
        beside = path and path.parent / text.strip()
        return act(str(beside) if beside and os.path.isfile(beside) else text.strip() or None)  # noqa: PTH113

    folders = [Path(), *([path.parent] if path else [])]
    nearby = sorted({each.name for folder in folders for each in files_in(folder, suffixes)})
    details |= {"suggestions": nearby, "hint": str(path or "The path of a file on the lab's machine.")}
    return Control(id, "file", label, path.name if path else "", choose, details)


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The first of a folder's files of these kinds, or none if it cannot be read."""
    with suppress(OSError):
        return _listing(folder, tuple(suffixes), folder.stat().st_mtime_ns)
    return []


@functools.lru_cache(maxsize=64)
def _listing(folder: Path, suffixes: tuple[str, ...], modified: int) -> list[Path]:
    return sorted(each for each in folder.iterdir() if each.suffix.lower() in suffixes)[:_MOST_SUGGESTIONS]


def titled(name: str) -> str:
    """A parameter's name as a label."""
    label = " ".join(_SPELLED.get(word, word) for word in name.split("_"))
    return label if name in ("eta", "k") else label[:1].upper() + label[1:]
