"""A glTF file's JSON, and the bytes behind its buffers, views and URIs."""

import binascii
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, unquote_to_bytes

import msgspec

from oneshade.errors import Error, unknown
from oneshade.folder import Folder
from oneshade_importers import limits
from oneshade_importers.gltf import compression, extensions, schema
from oneshade_importers.limits import read
from oneshade_importers.text import decode

T = TypeVar("T")


def at(items: Sequence[T], index: int, kind: str) -> T:
    """The item that a file refers to by index, or an `Error`."""
    try:
        return items[index]
    except IndexError:
        raise Error(f"It refers to {kind} {index}, but has only {len(items)}.") from None


def choose(items: Sequence[schema.Named], key: object, kind: str) -> int:
    """The index of what the caller chose by name or by number."""
    names = [item.name for item in items]
    if key in names:
        return names.index(key)
    if isinstance(key, int) and 0 <= key < len(items):
        return key
    raise unknown(kind, key, [name or str(index) for index, name in enumerate(names)])


class Document:
    """An open glTF file. Buffers are read when first needed, and views of them are never copies."""

    def __init__(self, path: Path, folder: Folder) -> None:
        self.path, self._folder = path, folder
        self.budget = limits.Budget()
        self._files: dict[Path, memoryview] = {}
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        data = self._file(path)
        text, self._binary = _chunks(data) if bytes(data[:4]) == b"glTF" else (data, None)
        self.gltf = _parse(text)

    def fetch(self, uri: str) -> memoryview:
        if uri[:5].lower() != "data:":
            return self._file(self._folder.find(unquote(uri), uri))
        header, _, payload = uri.partition(",")
        try:
            raw = unquote_to_bytes(payload) if "%" in payload else payload.encode()
            return memoryview(binascii.a2b_base64(raw + b"==") if header.endswith(";base64") else raw)
        except ValueError as error:
            raise Error(f"A data URI is damaged: {error}.") from error

    def view(self, index: int) -> memoryview:
        if index not in self._views:
            view = at(self.gltf.buffer_views, index, "buffer view")
            packed = view.extensions.EXT_meshopt_compression or view.extensions.KHR_meshopt_compression
            if packed and (extensions.available(_MESHOPT) or not self._is_stored(view.buffer)):
                extensions.require(_MESHOPT)
                source = self._slice(packed, index)
                self.budget.spend(packed.count * packed.byte_stride)
                self._views[index] = compression.unpack_meshopt(source, packed)
            else:
                self._views[index] = self._slice(view, index)
        return self._views[index]

    def _slice(self, view: schema.BufferView | schema.Meshopt, index: int) -> memoryview:
        buffer, end = self._buffer(view.buffer), view.byte_offset + view.byte_length
        if end > len(buffer):
            name = self.gltf.buffers[view.buffer].uri or "data:"
            name = str(view.buffer) if name.startswith("data:") else f"'{name}'"
            raise Error(
                f"Buffer view {index} ends at byte {end:,}, but buffer {name} has only {len(buffer):,}. "
                "The data may be truncated."
            )
        return buffer[view.byte_offset : end]

    def _is_stored(self, buffer: int) -> bool:
        embedded = buffer == 0 and self._binary is not None
        return embedded or at(self.gltf.buffers, buffer, "buffer").uri is not None

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            uri = at(self.gltf.buffers, index, "buffer").uri
            data = self.fetch(uri) if uri else self._binary if index == 0 else None
            if data is None:
                raise Error(f"Buffer {index} has no URI, and is not the binary chunk of a .glb.")
            self._buffers[index] = data
        return self._buffers[index]

    def _file(self, path: Path) -> memoryview:
        if path not in self._files:
            self._files[path] = memoryview(read(path))
            self.budget.read += len(self._files[path])
        return self._files[path]


_MESHOPT = "EXT_meshopt_compression"


def _chunks(data: memoryview) -> tuple[memoryview, memoryview | None]:
    """The JSON and the binary chunk of a .glb."""
    version, length = struct.unpack_from("<II", data, 4) if len(data) >= 12 else (2, 12)
    if version != 2:
        raise Error(f"It is binary glTF {version}, and only 2 can be read. Export it as glTF 2.0.")
    if length > len(data):
        raise Error(f"It is truncated: it has {len(data):,} of {length:,} bytes.")
    chunks: dict[bytes, memoryview] = {}
    offset = 12
    while offset + 8 <= length and len(chunks) < 2 and (offset == 12 or b"JSON" in chunks):
        size, kind = struct.unpack_from("<I4s", data, offset)
        offset += 8 + size
        if offset > len(data):
            raise Error(f"It is truncated: a chunk ends at byte {offset:,} of {len(data):,}.")
        chunks.setdefault(kind, data[offset - size : offset])
    if b"JSON" not in chunks:
        raise Error("Its first chunk is not JSON.")
    return chunks[b"JSON"], chunks.get(b"BIN\0")


def _parse(data: memoryview) -> schema.Gltf:
    text: str | memoryview
    if bytes(data[:1]) == b"{" and bytes(data[1:2]) != b"\0":  # msgspec reads plain UTF-8 where it lies.
        text = data[: len(data) - bytes(data[-3:]).count(0)]  # Some exporters pad with zeros, not spaces.
    else:
        text = decode(bytes(data)).rstrip("\0")
    try:
        try:
            gltf = msgspec.json.decode(text, type=schema.Gltf, strict=False)  # 1.0 may stand for 1.
        except msgspec.ValidationError:
            # Another version, or an unknown extension, is the likelier cause.
            extensions.check_header(msgspec.json.decode(text, type=schema.Header, strict=False))
            raise
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Error(f"It is not valid glTF: {error}.") from error
    extensions.check_header(gltf)
    return gltf
