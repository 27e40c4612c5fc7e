"""Packs captured frames, their data and the player into one HTML file."""

import base64
import hashlib
import html
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oneshade.device import Buffer, ReadBuffer, Recording, Resource
from oneshade.device.webgpu import EXECUTOR, New, Plan, creation, plain
from oneshade.errors import Error
from oneshade.player.capture import Capture, Write, reads_of, with_needs, written_by
from oneshade.player.texels import packed
from oneshade.scene import Image, Scene, Shading, Texture

_POLICY = "default-src 'none'; img-src data: blob:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


class Page:
    """An HTML file that makes no request. Equal data is stored once, and no label is."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}  # By the blobs' digests.
        self._blobs: list[bytes] = []
        self._declarations: dict[str, int] = {}  # Of WGSL. Shaders have most in common.

    def blob(self, data: bytes) -> int:
        """Store bytes, and return the number that `blob` in player.js takes."""
        number = self._numbers.setdefault(hashlib.sha256(data).digest(), len(self._blobs))
        if number == len(self._blobs):
            self._blobs.append(zlib.compress(data))
        return number

    def script(self, capture: Capture, recordings: Sequence[Recording], scene: Scene) -> int:
        """Store all that it takes to play `recordings`, which draw `scene`, for `Player.load`."""
        setup, images = capture.setup(recordings), _images(scene)
        submitted = [each for each in setup if isinstance(each, Recording)]
        filled: list[Resource] = [each.target for each in setup if isinstance(each, Write)]
        filled += [resource for each in submitted for resource in written_by(each)]
        resources = dict.fromkeys(with_needs([*recordings, *submitted]))
        script = {
            "objects": {each.id: _described(capture, each) for each in resources},
            "setup": [self._write(e, images) if isinstance(e, Write) else {"play": e.id} for e in setup],
            "filled": sorted({each.id for each in filled}),
        }
        return self.blob(json.dumps(script, default=self._plain).encode())

    def html(self, title: str, body: str, javascript: str, data: object) -> bytes:
        """The file. `javascript` follows player.js in one module, where `data` is a constant."""
        player = "".join(
            file.read_text("utf-8") for file in (EXECUTOR, Path(__file__).with_name("player.js"))
        )
        blobs = (base64.b64encode(each).decode() for each in self._blobs)
        lines = [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<link rel="icon" href="data:,"><title>{html.escape(title)}</title>',
            f"<body>{body}",
            _script("application/json", json.dumps(data, default=plain).replace("<", "\\u003c")),
            _script("text/wgsl", "\n\n".join(self._declarations)),
            _script("module", player + javascript),
            *(_script("application/octet-stream", each) for each in blobs),
        ]
        return "\n".join(lines).encode(errors="replace")

    def _write(self, write: Write, images: Sequence[Image]) -> dict[str, Any]:
        target, place, data = write
        if isinstance(target, Buffer) or isinstance(data, bytes):
            return {"buffer": target.id, "offset": place[0], "raw": self.blob(bytes(data))}
        return {"texture": target.id, "level": place, **packed(data, target.format, images, self.blob)}

    def _plain(self, value: Any) -> Any:
        if isinstance(value, New) and value.kind == "ShaderModule":
            known, parts = self._declarations, value.descriptor["code"].strip().split("\n\n")
            numbers = [known.setdefault(part.strip(), len(known)) for part in parts if part.strip()]
            value = New(value.kind, {"code": {"$wgsl": numbers}})
        return plain(value)


def _images(scene: Scene) -> list[Image]:
    """Those of its materials and their modes."""
    modes = [Shading.of(scene.options.get("shading")), *(material.shading for material in scene.materials)]
    given = [material.parameters for material in scene.materials] + [mode.options for mode in modes if mode]
    values = (value for each in given for value in each.values())
    return list(dict.fromkeys(value.image for value in values if isinstance(value, Texture)))


def _described(capture: Capture, resource: Resource) -> dict[str, Any]:
    """What a resource needs, the requests that create it, and the name, type and rows of each read."""
    plan, reads = None, []
    if isinstance(resource, Recording):
        plan = Plan(Recording(resource.commands), can_time=False)
        for read in reads_of(resource):
            if isinstance(read, ReadBuffer):
                reads.append((read.name, "u1", read.range.size, 1))
            else:
                format, (width, height) = read.view.texture.format, read.view.texture.mip_size(read.view.mip)
                reads.append((read.name, format.dtype, width * format.texel_bytes, height))
        if len(plan.copies) > len(reads):
            raise Error("The picture is too large for a page. Choose a smaller size.")
    requests = [each | {"id": resource.id} for each in creation(capture.unmended(resource), plan)]
    return {"needs": [each.id for each in resource.needs()], "requests": requests, "reads": reads}


def _script(type: str, text: str) -> str:
    return f'<script type="{type}">{text}</script>'
