"""The files that a document's image nodes name, as textures."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from oneshade.errors import unknown, warn
from oneshade.folder import Folder, MissingFile
from oneshade.scene import Image, Texture, tile_files
from oneshade_openpbr.materialx.color_spaces import is_same, to_linear
from oneshade_openpbr.materialx.nodes import Node, padded

_WRAPS = {"periodic": "repeat", "clamp": "clamp", "mirror": "mirror", "constant": "border"}
_WRAPS |= {"repeat": "repeat", "useMetadata": "repeat", "black": "border"}  # As USD has them.


class Images:
    """Finds and reads each file once, and never outside the `folder`."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._load, self._converted = cache(Image.load), cache(_converted)
        self.warn = cache(warn)  # Once, however often the document is read.

    def find(self, file: Node) -> Path | None:
        """The file that a filename stands for. None if it is empty or missing."""
        if not (file.value and file.origin):
            return None
        name = (file.origin.inherited("fileprefix") + file.value).replace("\\", "/")
        # A full path is from the author's machine, whose images may have come along beside the document.
        parts = name.split("/")[1:] if re.match(r"/|[A-Za-z]:/", name) else []
        endings = ["/".join(parts[-count:]) for count in (3, 2, 1) if count <= len(parts)]
        beside = Path(included) if (included := file.origin.inherited("included from")) else None
        try:
            return self._folder.find(name, *endings, beside=beside, exists=self._exists)
        except MissingFile as error:
            self.warn(f"A MaterialX image takes its default. {error}")
            return None

    def _exists(self, path: Path) -> bool:
        tiles = [self._folder.find(str(each)) for each in tile_files(path).values()]  # A link may lead out.
        return bool(tiles) or path.is_file()

    def texture(self, node: Node, brightest: float | None = None, **placement: Any) -> Texture:
        """An image node's. Only one that gives colours is converted from its colour space."""
        space = _color_space(node) if node.type.startswith("color") else ""
        image = self._load(node.value)
        srgb = is_same(space, "srgb_texture") and image.pixels.dtype.kind == "u"
        if not (srgb or is_same(space, "lin_rec709")):
            image = self._converted(image, space, brightest)

        modes = [node.setting(f"{axis}addressmode", "") or "periodic" for axis in "uv"]
        for mode in set(modes) - _WRAPS.keys():
            raise unknown("address mode", mode, _WRAPS)
        wrap: Any = tuple(_WRAPS[mode] for mode in modes)
        border = padded(node.setting("default", np.zeros(1)) * ("black" not in modes)).tolist()
        filter: Any = "nearest" if node.setting("filtertype", "") == "closest" else "linear"
        border = border if "border" in wrap or image.tiles else None
        return Texture(image, wrap=wrap, border=border, magnify=filter, minify=filter, srgb=srgb, **placement)


def _color_space(image: Node) -> str:
    """That of the port that names the file. If that is a graph's input, the node may say it instead."""
    named, node = image.inputs["file"].origin, image.origin
    assert named and node
    own = named["colorspace"] or node.inputs.get("file", node)["colorspace"] or node["colorspace"]
    return own or named.inherited("colorspace")


def _converted(image: Image, space: str, brightest: float | None) -> Image:
    """Colours that Rec. 709 cannot show are clipped."""
    white = np.iinfo(image.pixels.dtype).max if image.pixels.dtype.kind == "u" else 1
    linear = to_linear(image.pixels.astype(np.float32) / white, space).clip(0, brightest)
    return Image(linear, image.name, has_alpha=image.has_alpha, tiles=image.tiles)
