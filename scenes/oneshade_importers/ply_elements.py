"""The elements of a PLY file, as an array for each property."""

import re
import struct
from typing import Any, NamedTuple

import numpy as np

from oneshade.errors import Error, unknown, warn
from oneshade_importers import plain, text
from oneshade_importers.polygons import Array, spans

_NAMES = ("char", "uchar", "short", "ushort", "int", "uint", "float", "double")
_CODES = dict(zip(_NAMES, "bBhHiIfd", strict=True)) | {np.dtype(code).name: code for code in "bBhHiIfdqQ"}
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}

Data = bytes | memoryview


class Property(NamedTuple):
    """A property's type, as `struct` spells it. A list also has the type of its `length`."""

    code: str
    length: str | None

    def stored(self, format: str) -> "Property":
        code, length = ("d", self.length and "d") if format == "ascii" else self
        return Property(_ORDERS[format] + code, length and _ORDERS[format] + length)


class Column(NamedTuple):
    """A value for each row; or the rows' lists end to end, with their `sizes`."""

    values: Array
    sizes: Array | None = None


Element = dict[str, Column]


class Declaration(NamedTuple):
    name: str
    rows: int
    properties: dict[str, Property]


def parse(data: bytes) -> tuple[str, dict[str, Element]]:
    """The header, and the elements that have rows. Names are in lower case."""
    header, body = _split(data)
    words = re.sub(text.SPACE, " ", header).lower()
    format = next(iter(re.findall(r"(?m)^ *format\s+(\S+)", words)), "")
    if format not in _ORDERS:
        raise unknown("PLY format", format, _ORDERS)
    declarations = _declarations(words)
    if format == "ascii":
        return header, _text_elements(
            body if isinstance(body, str) else text.decode(bytes(body)), declarations
        )
    if isinstance(body, str):
        raise Error("It is binary, but was saved as UTF-16 text, which has damaged it.")
    elements, end = _packed(body, declarations, format)
    if bytes(body[end:]).strip(plain.PADDING):
        raise Error(f"It has {len(body) - end:,} bytes more than its header declares. Is a count wrong?")
    return header, elements


def _split(data: bytes) -> tuple[str, str | memoryview]:
    """The header and the body, which is still bytes unless the whole file is in a wide encoding."""
    if b"\0" in data[:4]:
        parts = re.split(r"(?im)^[ \t]*end_header\b", text.decode(data), maxsplit=1)
        if len(parts) == 2:
            return parts[0], parts[1]
    # After a bare CR, a line feed is the body's first byte.
    elif end := re.search(rb"(?i)\r[ \t]*end_header[ \t]*\r|\n[ \t]*end_header[ \t]*(?:\r*\n|\r|\Z)", data):
        return text.decode(data[: end.end()]), memoryview(data)[end.end() :]
    raise Error("It is truncated, or not a PLY file: it has no end_header.")


def _declarations(header: str) -> list[Declaration]:
    elements: list[Declaration] = []
    for line in header.split("\n"):
        match line.split():
            case ["element", name, count] if re.fullmatch("[0-9]{1,18}", count):
                elements.append(Declaration(name, int(count), {}))
            case ["property", *_, name] if elements and name in elements[-1].properties:
                raise Error(f"Its header declares the property '{name}' of '{elements[-1].name}' twice.")
            case ["property", kind, name] if elements and kind in _CODES:
                elements[-1].properties[name] = Property(_CODES[kind], None)
            case ["property", "list", length, kind, name] if elements and {length, kind} <= _CODES.keys():
                elements[-1].properties[name] = Property(_CODES[kind], _CODES[length])
            case ["element" | "property", *_]:
                raise Error(f"Its header has a line that is not valid PLY: {line.strip()[:80]!r}.")
    elements = [each for each in elements if each.rows and each.properties]
    if len({each.name for each in elements}) < len(elements):
        raise Error("Its header declares an element twice.")
    return elements


def _text_elements(body: str, declarations: list[Declaration]) -> dict[str, Element]:
    lines = text.Lines.of(body.rstrip("\0"))
    if found := by_line(lines, declarations):
        elements, surplus = found
        further = len(lines.first) - sum(each.rows for each in declarations)
        # Where the count of vertices is too low, the last ones pass for faces of few corners.
        lists = [column.sizes for column in elements.get("face", {}).values() if column.sizes is not None]
        if further and (surplus or (lists and lists[0].min() < 3)):
            raise Error("Its lines do not fit the rows that its header declares. Is a count wrong?")
        if surplus or further:
            what = f"{further:,} more lines" if further else f"{surplus:,} more numbers on its lines"
            warn(f"A PLY has {what} than its header declares. They are left out.")
        return elements
    # Rows that are wrapped, or share lines, read as a binary file of nothing but doubles.
    elements, end = _packed(lines.numbers.view(np.uint8).data, declarations, "ascii")
    if end < lines.numbers.nbytes:
        raise Error("Its numbers do not fit the rows that its header declares.")
    return {each.name: _typed(elements[each.name], each) for each in declarations}


def by_line(lines: text.Lines, declarations: list[Declaration]) -> tuple[dict[str, Element], int] | None:
    """The elements of text with a row on each line, and how many numbers are left over on those lines."""
    elements, start, surplus = {}, 0, 0
    for declared in declarations:
        numbers, at, widths = lines.part(start, declared.rows)
        ends, element = at + widths, {}
        for key, (_, length) in declared.properties.items():
            if len(at) < declared.rows or (at >= ends).any():
                return None
            values, at = numbers[at], at + 1
            if length:
                if not ((values >= 0) & (at + values <= ends) & (values == np.floor(values))).all():
                    return None
                sizes = values.astype(np.intp)
                element[key], at = Column(numbers[spans(at, sizes)], sizes), at + sizes
            else:
                element[key] = Column(values)
        elements[declared.name] = element
        start, surplus = start + declared.rows, surplus + int((ends - at).sum())
    return {each.name: _typed(elements[each.name], each) for each in declarations}, surplus


def _typed(element: Element, declared: Declaration) -> Element:
    """Numbers from text, with integers in their declared types. The others keep all their digits."""
    for key, (values, sizes) in element.items():
        if (code := declared.properties[key].code) not in "fd":
            with np.errstate(invalid="ignore"):
                element[key] = Column(values.astype(code), sizes)
            if (wrong := element[key].values != values).any():
                limits = np.iinfo(code)
                raise Error(
                    f"A {declared.name}'s '{key}' is {values[wrong.argmax()]:g}, but its type holds only "
                    f"whole numbers from {limits.min} to {limits.max}."
                )
    return element


def _packed(body: Data, declarations: list[Declaration], format: str) -> tuple[dict[str, Element], int]:
    """The elements of a binary body, and where they end."""
    elements, offset = {}, 0
    for name, count, declared in declarations:
        stored = {key: each.stored(format) for key, each in declared.items()}
        try:
            element, offset = _even(body, offset, count, stored) or _ragged(body, offset, count, stored)
        except (struct.error, ValueError, OverflowError) as error:
            raise Error(
                f"It is truncated, or lacks the {count:,} rows of '{name}' that it declares."
            ) from error
        elements[name] = {
            key: Column(values.astype(values.dtype.newbyteorder("="), copy=False), sizes)
            for key, (values, sizes) in element.items()
        }
    return elements, offset


def _even(body: Data, offset: int, count: int, stored: dict[str, Property]) -> tuple[Element, int] | None:
    """Views of the rows and where they end, if every row's lists are as long as the first's."""
    first, end = _ragged(body, offset, 1, stored)
    stride, element = end - offset, {}
    if offset + count * stride > len(body):
        return None
    for key, (code, length) in stored.items():
        width, sizes = len(first[key].values), None
        if length:
            sizes = np.ndarray(count, length, body, offset, (stride,))
            offset += sizes.itemsize
            if (sizes != width).any():
                return None
        values: Array = np.ndarray((count, width), code, body, offset, (stride, struct.calcsize(code)))
        element[key] = Column(values.reshape(-1), None if sizes is None else np.broadcast_to(width, count))
        offset += width * values.itemsize
    return element, end + (count - 1) * stride


def _ragged(body: Data, offset: int, count: int, stored: dict[str, Property]) -> tuple[Element, int]:
    """As `_even`, for lists of any lengths. Each row's start is known only from the row before."""
    found: dict[str, tuple[list[int], list[int]]] = {key: ([], []) for key in stored}
    steps: list[Any] = [
        (struct.calcsize(code), length and struct.Struct(length), *found[key])
        for key, (code, length) in stored.items()
    ]
    for _ in range(count):
        for itemsize, length, starts, sizes in steps:
            size = 1
            if length:
                size, offset = int(length.unpack_from(body, offset)[0]), offset + length.size
            starts.append(offset)
            sizes.append(size)
            offset += size * itemsize
            if size < 0 or offset > len(body):
                raise ValueError
    element = {}
    for key, (code, length) in stored.items():
        (starts, sizes), itemsize = np.array(found[key]), struct.calcsize(code)
        at_every_byte: Array = np.ndarray(max(len(body) - itemsize + 1, 0), code, body, 0, (1,))
        element[key] = Column(at_every_byte[spans(starts, sizes, itemsize)], sizes if length else None)
    return element, offset
