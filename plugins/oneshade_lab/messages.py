"""What a page asks of the lab. Each request is numbered, so that the page can tell when it is answered."""

from typing import Annotated, Literal

import msgspec

Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Offset = Annotated[float, msgspec.Meta(ge=-100, le=100)]
PixelCount = Annotated[int, msgspec.Meta(ge=1, le=100_000)]


class Numbered(msgspec.Struct, tag=str.lower, kw_only=True):
    number: int = 0


class Set(Numbered):
    """A control was used. With `trial`, it is about to be: compile what that would need.

    The values that a control takes during one drag share a `gesture`.
    """

    id: str
    value: bool | float | str | list[float] | None = None
    trial: bool = False
    gesture: int = 0


class Step(Numbered):
    way: Literal["undo", "redo"]


class Move(Numbered):
    """A drag or a turn of the wheel, in heights of the picture, y up."""

    how: Literal["orbit", "pan", "zoom", "home"]
    x: Offset = 0
    y: Offset = 0


class Resize(Numbered):
    """The room for the picture in CSS pixels, and how many of the screen's are in one."""

    width: PixelCount
    height: PixelCount
    density: Annotated[float, msgspec.Meta(gt=0, le=100)] = 1


class Pick(Numbered):
    """A click on the picture, from its top left, where it shows `side`. It may ask to `debug` the pixel."""

    x: Fraction
    y: Fraction
    side: Literal[0, 1] = 0
    debug: bool = False


class Save(Numbered):
    """A save, with how the page shows a comparison."""

    what: Literal["picture", "scene", "comparison"]
    shown: Literal["wipe", "a", "b", "difference"] = "wipe"
    wipe: Fraction = 0.5
    gain: Annotated[float, msgspec.Meta(ge=1, le=255)] = 1


class Leave(Numbered):
    """A page was closed. The server says so for it."""


PageRequest = Set | Step | Move | Resize | Pick | Save
decode = msgspec.json.Decoder(PageRequest).decode
