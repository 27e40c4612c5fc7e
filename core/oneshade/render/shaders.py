"""Turns Slang into pipelines, bindings and whole-picture passes."""

import weakref
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec

from oneshade import registry
from oneshade.device import (
    Attachment,
    Bindings,
    Buffer,
    ComputePass,
    ComputePipeline,
    Dispatch,
    Format,
    Gpu,
    Launcher,
    RasterPipeline,
    RenderPass,
    Sampler,
    Texture,
    TextureView,
    Usage,
    fill_pixels,
)
from oneshade.errors import ShaderError
from oneshade.render.caching import Cache
from oneshade.render.view import camera_dtype
from oneshade.scene import Table
from oneshade.scene.parameters import fields_of
from oneshade.shading.specialization import alias, constants, shielded, source
from oneshade.shading.tables import TableStore
from oneshade_slang import TABLE_WORDS, Binding, CompileError, Group, Program, Source, Unit, reflect


class Within(NamedTuple):
    """Keeps a pixel pass to where the camera sees a `Box` of pass_host.slang. The `rest` has one value."""

    box: Buffer
    rest: tuple[float, float, float, float]


class _Lease:
    """Keeps tables in their places for as long as the bindings that point to them live."""


class Shaders:
    """A renderer's compiled shaders, with what any of them may bind: the frame's `camera`, and `tables`."""

    def __init__(self, gpu: Gpu, check_finite: bool = False) -> None:
        self._checks = (Source(constants(CHECKS_FINITE=True).text, "<checks>"),) if check_finite else ()
        self.camera = Buffer(camera_dtype().itemsize, Usage.UNIFORM, label="camera")
        self.tables = TableStore(gpu)
        self._gpu, self._cache = gpu, Cache()
        self._leases: weakref.WeakKeyDictionary[Bindings, _Lease] = weakref.WeakKeyDictionary()

    def compile_all(self, units: Sequence[Unit]) -> None:
        """Compile several units side by side, so that their pipelines need not wait for each in turn."""
        if len(units) > 1:
            self._cache.get(frozenset(units), lambda: self._gpu.compile_all(map(self._with_checks, units)))

    def raster_pipeline(self, unit: Unit, **state: Any) -> RasterPipeline:
        """Compile a unit, once for each fixed-function state. Values in `state` must be hashable."""
        return self._gpu.raster_pipeline(self._program(unit), **state)

    def compute_pipeline(self, unit: Unit) -> ComputePipeline:
        return self._gpu.compute_pipeline(self._program(unit), *unit.entries)

    def bind(self, program: Program, **blocks: Mapping[str, Any]) -> tuple[Bindings, ...]:
        """The bindings of a program, from values for each of its parameter blocks.

        A field that is a struct takes a mapping. An `Image`, `Vectors` or `Integers` takes a texture,
        and a `Table1D`, `Table2D` or `Table3D` an `osh.Table`.
        Give None for a resource, or a struct of them, that this variant of the shader does not read.
        """
        return tuple(self._bound(program, blocks).values())

    def bind_group(self, group: Group, blocks: Mapping[str, Mapping[str, Any]]) -> Bindings:
        if group.bindings[0].name == TABLE_WORDS:  # The last group, so the others have placed their tables.
            return self._gpu.bind(group, self.tables.values)
        values, lease = dict(_flattened(blocks.get(group.name, {}))), _Lease()
        values |= {name: self.tables.handle(v, lease) for name, v in values.items() if isinstance(v, Table)}
        absent = tuple(f"{name}." for name, value in values.items() if value is None)
        for binding in group.used:
            if f"{binding.name}.".startswith(absent):
                values[binding.name] = self._cache.get(binding, partial(_placeholder, binding))
        bindings = self._gpu.bind(group, values)
        self._leases[bindings] = lease
        return bindings

    def launcher(self, name: str, unit: Unit, /, **blocks: Mapping[str, Any]) -> Launcher:
        """A compute shader with its blocks bound."""
        program = self._program(unit)
        return Launcher(self._gpu, name, program, self._bound(program, blocks))

    def dispatch(self, unit: Unit, threads: tuple[int, int], **blocks: Mapping[str, Any]) -> Dispatch:
        """Run a compute shader in at least so many threads across and down."""
        return self.launcher("", unit, **blocks).dispatch(*threads)

    def pixel_pass(
        self,
        name: str,
        struct: str,
        modules: tuple[Source, ...],
        values: Mapping[str, Any],
        target: Texture | TextureView,
        within: Within | None = None,
    ) -> RenderPass:
        """Fill `target` by the `IPixelPass` called `struct`, whose fields take `values` by name.

        A target of `Format.R32U` gets the four bytes of a colour.
        """
        view = target.level() if isinstance(target, Texture) else target
        entry = "packed" if view.texture.format is Format.R32U else "fragment"
        program = self._program(self.pass_unit(struct, modules, entry, bool(within)))
        size = view.texture.mip_size(view.mip)
        blocks = self._bound(program, self._pass_blocks(values, size, within and within.box))
        if within:
            return fill_pixels(self._gpu, name, program, entry, blocks, Attachment(view, within.rest), 6)
        return fill_pixels(self._gpu, name, program, entry, blocks, view)

    def compute_pass(
        self,
        name: str,
        struct: str,
        modules: tuple[Source, ...],
        values: Mapping[str, Any],
        extent: Texture | tuple[int, int],
    ) -> ComputePass:
        """Run the `IComputePass` called `struct` once for each pixel of `extent`, an image or a size."""
        unit = self.pass_unit(struct, modules, "compute")
        size = extent.size if isinstance(extent, Texture) else extent
        return ComputePass(name, (self.dispatch(unit, size, **self._pass_blocks(values, size)),))

    def pass_unit(
        self, struct: str, modules: tuple[Source, ...], entry: str = "fragment", bounded: bool = False
    ) -> Unit:
        """The shader that runs a pass once for each pixel, from that entry point."""
        compute = entry == "compute"

        def make() -> Unit:
            numbers = _numbers_of(struct, modules) if self._gpu.workarounds.opaque_zero else ()
            interface = "IComputePass" if compute else "IPixelPass"
            variant = self._gpu.workarounds.specialization + shielded(struct, numbers)
            variant += alias(f"Pass : {interface}, IShielded", struct, modules, ["oneshade.workarounds"])
            if compute:
                return variant.unit(source(__file__, "compute_pass.slang"), "compute")
            variant += constants(BOUNDED=bounded)
            return variant.unit(source(__file__, "pixel_pass.slang"), "vertex", entry)

        return self._cache.get((struct, modules, entry, bounded, registry.revision()), make)

    def _program(self, unit: Unit) -> Program:
        """Looking at all that a unit imports is slow, so it is done only when plugins change."""
        return self._cache.get(
            (unit, registry.revision()), lambda: self._gpu.compile(self._with_checks(unit))
        )

    def _with_checks(self, unit: Unit) -> Unit:
        return msgspec.structs.replace(unit, exports=unit.exports + self._checks) if unit.exports else unit

    def _bound(self, program: Program, blocks: Mapping[str, Mapping[str, Any]]) -> dict[str, Bindings]:
        return {group.name: self.bind_group(group, blocks) for group in program.groups}

    def _pass_blocks(
        self, values: Mapping[str, Any], size: tuple[int, int], box: Buffer | None = None
    ) -> dict[str, Any]:
        return {"host": {"camera": self.camera, "size": size, "box": box}, "pass": values}


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Values by the dotted names that reflection gives."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
            continue
        yield prefix + name, value
        if isinstance(value, Texture | TextureView):
            view = value.level() if isinstance(value, Texture) else value
            yield f"{prefix}{name}.texels", value
            yield f"{prefix}{name}.size", view.texture.mip_size(view.mip)


def _placeholder(binding: Binding) -> Buffer | Texture | Sampler:
    """The least that fits a binding."""
    if binding.kind in ("uniform", "storage", "rw_storage"):
        return Buffer(binding.layout.size if binding.layout else 4, Usage.UNIFORM | Usage.STORAGE)
    if binding.kind == "depth_texture":
        return Texture((1, 1), Format.DEPTH32F, Usage.SAMPLED | Usage.ATTACHMENT)
    if binding.kind == "texture":
        return Texture((1, 1), Format.RGBA32U if binding.scalar == "uint" else Format.RGBA16F)
    return Sampler()


def _numbers_of(struct: str, modules: tuple[Source, ...]) -> list[str]:
    """The paths of a struct's scalars and vectors."""
    try:
        fields = fields_of(reflect(struct, modules))
    except CompileError as error:
        raise ShaderError(str(error)) from error
    return [
        path for path, f in fields if f.scalar in ("float", "int") and f.count is None and len(f.shape) < 2
    ]
