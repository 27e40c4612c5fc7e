"""The OpenPBR material of a MaterialX document."""

from pathlib import Path
from typing import Any

import numpy as np

from oneshade.errors import Error, unknown
from oneshade.files import StrPath
from oneshade.folder import Folder
from oneshade.scene import Image, Material, Texture
from oneshade_openpbr.color_spaces import LINEAR, SRGB, to_linear
from oneshade_openpbr.document import Element

_SURFACE = "open_pbr_surface"
_DIRECTIONS = ("geometry_normal", "geometry_tangent", "geometry_coat_normal", "geometry_coat_tangent")
_WRAPS: dict[str, Any] = {"periodic": "repeat", "clamp": "clamp", "mirror": "mirror"}
_METRES = {"nanometer": 1e-9, "micron": 1e-6, "millimeter": 1e-3, "centimeter": 0.01, "meter": 1.0}
_METRES |= {"kilometer": 1e3, "inch": 0.0254, "foot": 0.3048, "yard": 0.9144, "mile": 1609.344}


def load(path: Path, material: str | None = None, root: StrPath | None = None) -> Material:
    """`material` chooses among several. Images must lie in the document's folder, or under `root`."""
    name, surface = _surface(Element.read(path), material)
    reader = _Reader(Folder(path, root))
    values: dict[str, Any] = {}
    for key, source in surface.inputs().items():
        values |= reader.direction(key, source) if key in _DIRECTIONS else reader.parameter(key, source)
    return Material("openpbr", name=name, double_sided=bool(values.get("geometry_thin_walled")), **values)


def _surface(document: Element, wanted: str | None) -> tuple[str, Element]:
    found = {each.name: each for each in document.children("surfacematerial") or document.children(_SURFACE)}
    if wanted is not None and wanted not in found:
        raise unknown("material", wanted, found)
    if not found:
        others = [each.tag for each in document.xml if each.get("type") == "surfaceshader"]
        raise Error(f"It has no {_SURFACE}" + (f", only a {others[0]}." if others else "."))
    if wanted is None and len(found) > 1:
        raise Error(f"It has several materials. Choose one with material=: {', '.join(list(found)[:20])}.")
    chosen = found[wanted or next(iter(found))]
    shaders = chosen.inputs() if chosen.kind != _SURFACE else {"surfaceshader": chosen}
    for role, shader in shaders.items():
        if (role, shader.kind) != ("surfaceshader", _SURFACE):
            raise Error(f"Only an {_SURFACE} is supported, and the {role} is {shader}.")
    if not shaders:
        raise Error(f"There is no surfaceshader for {chosen}.")
    return chosen.name, shaders["surfaceshader"]


class _Reader:
    """Turns what feeds a surface's inputs into a material's parameters."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._parameters = Material("openpbr").model.parameters
        self._images: dict[Path, Image] = {}

    def parameter(self, name: str, source: Element) -> dict[str, Any]:
        if name not in self._parameters or self._parameters[name].kind == "map":
            raise unknown(f"input of {_SURFACE}:", name, self._parameters)
        is_color, high = self._parameters[name].kind == "color", self._parameters[name].high
        source = _or_default(source)
        if source.kind != "input":
            if f"{name}_map" not in self._parameters:
                raise Error(f"{name} must be a constant, but it is fed by {source}.")
            return {name: 1, f"{name}_map": self._texture(source, high if is_color else None)}
        value = _numbers(source, self._parameters[name].size)
        if is_color:
            value = to_linear(value, source.inherited("colorspace") or LINEAR[0], high).round(6)
        if (unit := source.xml.get("unit")) and name in ("subsurface_radius", "transmission_depth"):
            if unit not in _METRES:
                raise unknown("unit", unit, _METRES)
            value *= _METRES[unit]
        return {name: value.tolist() if len(value) > 1 else value.item()}

    def direction(self, name: str, source: Element) -> dict[str, Any]:
        if source.kind != "normalmap":
            raise Error(f"{name} can be fed only by a normalmap, not by {source}.")
        inputs = _only(source, "in", "scale", "space")
        if _text(inputs, "space", "tangent") != "tangent":
            raise Error(f"A normal map must be in tangent space, and {source} is not.")
        across, along = _numbers(inputs["scale"], 2) if "scale" in inputs else (1, 1)
        if across != along:
            raise Error(f"A normal map has one scale, and {source} has two.")
        if "in" not in inputs:
            return {}
        texels = _or_default(inputs["in"])
        texture = (
            Texture(_numbers(texels, 3)[None, None]) if texels.kind == "input" else self._texture(texels)
        )
        return {f"{name}_map": texture} | ({f"{name}_scale": across} if name.endswith("normal") else {})

    def _texture(self, node: Element, brightest: float | None = None) -> Texture:
        """Of data, unless it has a `brightest` colour."""
        if node.kind not in ("image", "tiledimage"):
            raise Error(f"Only constants, images and normal maps are supported, and it uses {node}.")
        placing = ("uvtiling", "uvoffset", "realworldimagesize", "realworldtilesize")
        inputs = _only(
            node, "file", "default", "texcoord", "filtertype", "uaddressmode", "vaddressmode", *placing
        )
        file = self._folder.find((inputs["file"].inherited("fileprefix") or "") + _text(inputs, "file"))
        if file not in self._images:
            self._images[file] = Image.load(file)
        image, space = self._images[file], inputs["file"].inherited("colorspace") or SRGB[0]
        if brightest is not None and space not in LINEAR + SRGB:
            pixels = image.pixels[..., :3].astype(np.float32)
            pixels /= np.iinfo(image.pixels.dtype).max if image.pixels.dtype.kind == "u" else 1
            image = Image(to_linear(pixels, space, brightest), image.name)

        modes = [_text(inputs, f"{axis}addressmode", "periodic") for axis in "uv"]
        for mode in set(modes) - _WRAPS.keys():
            raise unknown("address mode", mode, _WRAPS)
        tiling, offset, image_size, tile_size = (
            _numbers(inputs[key], 2) if key in inputs else np.full(2, float(key != "uvoffset"))
            for key in placing
        )
        if not image_size.all():
            raise Error(f"The realworldimagesize of {node} is 0.")
        scale, offset = tiling * tile_size / image_size, offset * tile_size / image_size
        filter: Any = "nearest" if _text(inputs, "filtertype", "linear") == "closest" else "linear"
        return Texture(
            image,
            uv=_uv_set(inputs.get("texcoord")),
            wrap=(_WRAPS[modes[0]], _WRAPS[modes[1]]),
            magnify=filter,
            minify=filter,
            scale=tuple(scale),
            offset=(-offset[0], 1 - scale[1] + offset[1]),  # MaterialX's v runs up the image.
            srgb=brightest is not None and space in SRGB,
        )


def _or_default(source: Element) -> Element:
    """An image that names no file stands for its `default`."""
    if source.kind not in ("image", "tiledimage") or "file" in (inputs := source.inputs()):
        return source
    if "default" not in inputs or inputs["default"].kind != "input":
        raise Error(f"There is no file for {source}.")
    return inputs["default"]


def _uv_set(source: Element | None) -> int:
    if source is not None and source.kind != "texcoord":
        raise Error(f"An image is placed only by a texcoord, and it uses {source}.")
    index = source and _only(source, "index").get("index")
    return int(_numbers(index, 1)[0]) if index else 0


def _only(node: Element, *known: str) -> dict[str, Element]:
    inputs = node.inputs()
    for name in inputs.keys() - {*known, "frameoffset", "frameendaction"}:
        raise Error(f"The input '{name}' of {node} is not supported.")
    return inputs


def _text(inputs: dict[str, Element], name: str, default: str = "") -> str:
    if name in inputs and inputs[name].kind != "input":
        raise Error(f"{name} must be a constant, but it is fed by {inputs[name]}.")
    return inputs[name].xml.get("value", "").strip() if name in inputs else default


def _numbers(port: Element, count: int) -> Any:
    """A port's value. One number stands for all."""
    text = _text({port.name: port}, port.name)
    try:
        numbers = np.array({"true": "1", "false": "0"}.get(text, text).split(","), float)
        return np.array(np.broadcast_to(np.asarray_chkfinite(numbers), count))
    except ValueError:
        wanted = "a number" if count == 1 else f"{count} numbers with commas between"
        raise Error(f"The value of {port} must be {wanted}, not {text[:60]!r}.") from None
