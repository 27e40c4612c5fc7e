"""What a render returns."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.errors import Error, unknown
from oneshade.files import StrPath, atomic
from oneshade.images import encode_png, write_exr
from oneshade.render.outputs import OUTPUTS
from oneshade.scene import Camera

# The output that each kind of file needs; an .npz takes whatever there is.
SUFFIXES = {
    ".png": "color",
    ".jpg": "color",
    ".jpeg": "color",
    ".webp": "color",
    ".exr": "radiance",
    ".npz": None,
}


class NodeName(NamedTuple):
    """All that is left of a node in a frame that was pickled, which does not take its scene along."""

    id: int
    name: str


class Frame:
    """Arrays with row 0 on top, which are yours to keep. Each output is an attribute.

    `nodes` maps the values of `object_id` to nodes. `timings` has the device's seconds for each
    pass, if the renderer is `timed`; `transport` is the seconds spent on the way to and from a browser.
    """

    color: NDArray[np.uint8]
    radiance: NDArray[np.float32]
    depth: NDArray[np.float32]
    normal: NDArray[np.float32]
    albedo: NDArray[np.float32]
    roughness: NDArray[np.float32]
    metallic: NDArray[np.float32]
    object_id: NDArray[np.uint32]
    velocity: NDArray[np.float32]
    outputs: dict[str, NDArray[Any]]

    def __init__(
        self,
        images: Mapping[str, NDArray[Any]],
        camera: Camera,
        nodes: Mapping[int, Any],
        timings: dict[str, float],
        transport: float = 0.0,
    ) -> None:
        self.__dict__["outputs"] = {name: as_output(name, image) for name, image in images.items()}
        self.camera, self.nodes, self.timings, self.transport = camera, nodes, timings, transport
        self._coverage = images["radiance"][..., 3].copy() if "radiance" in images else None

    @property
    def size(self) -> tuple[int, int]:
        height, width = next(iter(self.outputs.values())).shape[:2]
        return width, height

    @property
    def alpha(self) -> NDArray[np.float32]:
        """How much of each pixel `radiance` covers; that is premultiplied by it."""
        self._output("radiance")
        return np.asarray(self._coverage)

    def __getattr__(self, name: str) -> Any:
        if name in self.__dict__.get("outputs", ()) or name in OUTPUTS:
            return self._output(name)
        raise AttributeError(f"A frame has no attribute '{name}'.")

    def __setattr__(self, name: str, value: Any) -> None:
        """An array that is assigned to an output is the one that `save` writes."""
        if name in self.outputs or name in OUTPUTS:
            self.outputs[name] = np.asarray(value)
        else:
            super().__setattr__(name, value)

    def _output(self, name: str) -> NDArray[Any]:
        if name not in self.outputs:
            raise MissingOutputError(
                f"This frame has no {name}. Render it with outputs={(*self.outputs, name)}."
            )
        return self.outputs[name]

    def save(self, path: StrPath) -> None:
        """Write `color` as PNG, JPEG or WebP, `radiance` and the rest as EXR, or everything as `.npz`."""
        suffix = Path(path).suffix.lower()
        outputs_for(path)
        with atomic(path) as scratch:
            if suffix == ".npz":
                with scratch.open("wb") as file:
                    np.savez_compressed(file, **self._arrays())  # type: ignore[arg-type]
            elif suffix == ".exr":
                self._save_exr(scratch)
            else:
                scratch.write_bytes(self._encoded("jpeg" if suffix == ".jpg" else suffix[1:]))

    def _arrays(self) -> dict[str, NDArray[Any]]:
        arrays = self.outputs | camera_arrays(self.camera, self.size)
        if "radiance" in self.outputs:
            arrays["alpha"] = self.alpha
        if "object_id" in self.outputs:
            arrays["node_ids"] = np.array(list(self.nodes), np.uint32)
            arrays["node_names"] = np.array([node.name for node in self.nodes.values()], str)
        return arrays

    def _save_exr(self, path: Path) -> None:
        channels = {"RGBA": np.dstack([self._output("radiance"), self.alpha])}
        for name, image in self.outputs.items():
            if name not in ("color", "radiance"):
                planes = np.moveaxis(np.atleast_3d(image), -1, 0)
                names = [name] if len(planes) == 1 else [f"{name}.{letter}" for letter in "RGBA"]
                wide = np.uint32 if image.dtype.kind == "u" else np.float32
                channels |= {each: plane.astype(wide) for each, plane in zip(names, planes, strict=False)}
        write_exr(path, channels)

    def _encoded(self, format: str) -> bytes:
        """In memory, because Pillow takes a short write to a full disk for a success."""
        if format == "png":
            return encode_png(self._output("color"))
        import PIL.Image

        from oneshade.pictures import flattened

        color = self._output("color")
        picture = flattened(color, "white") if format == "jpeg" else PIL.Image.fromarray(color)
        picture.save(file := io.BytesIO(), format, quality=95, lossless=True)
        return file.getvalue()

    def _repr_png_(self) -> bytes | None:
        return self._encoded("png") if "color" in self.outputs else None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"nodes": {id: NodeName(id, node.name) for id, node in self.nodes.items()}}

    def __repr__(self) -> str:
        return f"<Frame {self.size[0]}x{self.size[1]} with {', '.join(self.outputs)}>"


class MissingOutputError(Error, AttributeError):
    """An output that was not rendered."""


def camera_arrays(camera: Camera, size: tuple[int, int]) -> dict[str, NDArray[Any]]:
    """A camera as it is saved."""
    arrays = {"camera_pose": camera.pose, "camera_lens": np.array(camera.lens, float)}
    if not camera.lens.orthographic:
        arrays["K"], arrays["world_to_camera"] = camera.to_opencv(size)
    return arrays


def outputs_for(path: StrPath, asked: Sequence[str] = (), usual: Sequence[str] = ()) -> tuple[str, ...]:
    """The outputs to render for a file of this name: those `asked` for, which it must be able to hold."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise Error(f"Cannot save {os.fspath(path)}. {unknown('file type', suffix, SUFFIXES)}")
    needed = SUFFIXES[suffix]
    if needed == "color":
        if lost := [name for name in asked if name != "color"]:
            raise Error(f"A {suffix} file cannot hold {', '.join(lost)}. Save an .npz or an .exr.")
        return ("color",)
    return tuple(dict.fromkeys([*(asked or usual), *([needed] if needed else [])])) or ("color",)


def as_output(name: str, image: NDArray[Any]) -> NDArray[Any]:
    if name == "color" and image.dtype == np.uint32:  # Four bytes, packed by the shader.
        return image.view(np.uint8)
    if name == "color" and image.dtype != np.uint8:  # A compute pass chose a float format.
        return np.asarray(image.clip(0, 1) * 255 + 0.5, np.uint8)
    if name in OUTPUTS and image.dtype.kind == "f":
        image = np.ascontiguousarray(image[..., : OUTPUTS[name].channels], np.float32)
    return image[..., 0] if image.shape[2] == 1 else image
