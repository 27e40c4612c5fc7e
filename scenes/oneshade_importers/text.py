"""Text files: their encoding, line ends, spaces and numbers."""

import io
import json
import re
from typing import NamedTuple

import numpy as np

from oneshade.errors import Error
from oneshade_importers.polygons import Array

# Within a line. Besides Unicode's spaces: a byte order mark, a zero-width space and Latin-1's no-break space.
SPACE = r"[ \t\v\f\x1a\xa0\u2000-\u200b\u202f\u3000\ufeff\udca0]"

# As Microsoft's C library prints them: 1.#QNAN0, -1.#IND00, -nan(ind), 1.#INF00.
_NAN = re.compile(r"(?i)1\.#(?:[QS]NAN|IND|[RJ]\b)\w*|nan\(\w*\)")
_INFINITY = re.compile(r"(?i)1\.#INF\w*")
_NUMBER: dict[type, str] = {
    int: r"[-+]?[0-9]+",
    float: r"(?i)[-+]?(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]+)(?:e[-+]?[0-9]+)?|nan|inf|infinity)",
}


def decode(data: bytes, errors: str = "surrogateescape") -> str:
    """UTF-8, UTF-16 or UTF-32, with every kind of line end as a line feed.

    Bytes that are not UTF-8 are kept, so that names in older encodings still match one another.
    """
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()
    except UnicodeError as error:
        raise Error("It is cut short, or is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error


def is_text(data: bytes) -> bool:
    """Whether a file starts with no control characters, in whichever encoding."""
    return not re.search(r"[\x00-\x08]", decode(data[:1024], "replace"))


def tidy(numbers: str) -> str:
    """Lines of numbers with plain spaces, plain `nan` and `inf`, and no comments."""
    if not numbers.isascii() or "\x1a" in numbers:
        numbers = re.sub(SPACE, " ", numbers)
    if "#" in numbers or "(" in numbers:  # Looking for one character is many times faster than a pattern.
        numbers = re.sub("#.*", "", _NAN.sub("nan", _INFINITY.sub("inf", numbers)))
    return numbers


def parse(data: bytes, kind: type = float) -> tuple[Array, Array]:
    """The numbers in `tidy` text that starts with a space or a line feed, and where each begins."""
    within = np.frombuffer(data, np.uint8) > ord(" ")
    starts = np.flatnonzero(within[1:] > within[:-1]) + 1
    try:
        numbers: Array = np.fromstring(data, kind, sep=" ") if len(starts) else starts.astype(kind)
    except ValueError:
        numbers = starts[:0]
    if len(numbers) != len(starts):
        words = (word[0] for word in re.finditer(r"[^ \t-\r]+", data.decode()))
        wrong = next((word for word in words if not re.fullmatch(_NUMBER[kind], word)), "")
        raise Error(f"It has {wrong[:40]!r} where a number should be.")
    return numbers, starts


def line_starts(data: bytes) -> Array:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))


class Lines(NamedTuple):
    """Lines of numbers: all the `numbers` in turn, and each line's `first` and how many it has."""

    numbers: Array
    first: Array
    widths: Array

    @classmethod
    def of(cls, text: str) -> "Lines":
        """Lines with no numbers are left out."""
        data = f"\n{tidy(text)}".encode(errors="replace")
        numbers, starts = parse(data)
        first = np.searchsorted(starts, line_starts(data))
        widths = np.diff(first, append=len(numbers))
        return cls(numbers, first[widths > 0], widths[widths > 0])

    def part(self, start: int, count: int) -> "Lines":
        return Lines(self.numbers, self.first[start : start + count], self.widths[start : start + count])

    def table(self, columns: int) -> Array:
        """The first numbers of each line, filled out with zeros."""
        width = int(self.widths[0]) if len(self.widths) else 0
        if width >= columns > 0 and (self.widths == width).all():
            return self.numbers[self.first[0] : self.first[-1] + width].reshape(-1, width)[:, :columns]
        steps = np.arange(columns)
        return np.where(
            steps < self.widths[:, None], self.numbers.take(self.first[:, None] + steps, mode="clip"), 0
        )
