"""Lays out the sums of a backward pass, as the library's scene/sums.slang adds to them, and reads them."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oneshade.device import LIMITS, Buffer, Format, Gpu, Submission, Texture, Usage
from oneshade.errors import Error
from oneshade.gradients.texels import environment_gradient, mip_sizes, table_gradient, texel_gradient
from oneshade.gradients.variables import Array, Variable
from oneshade.render.arrays import upload
from oneshade.render.backward import EnvironmentParts, GradientSums, Tracking
from oneshade.render.caching import remembered
from oneshade.render.device_scene import SceneData
from oneshade.render.device_scene.maps import is_resized
from oneshade.scene import Environment, Light, Material
from oneshade.shading.binding import MaterialInstance
from oneshade.shading.derivatives import LOOP_BOUNDS, loop_too_long
from oneshade.shading.specialization import Specialization, constant, constants
from oneshade.shading.tables import TableStore
from oneshade_slang import Source

_MODULE = Source("__exported import oneshade.scene.sums;")
_MOST_SUMS = LIMITS.storage_binding_size // 16  # In one pass. More take several.
# The bits of a texel's greatest gradient in its unit: as aimed for, and the range that is precise and safe.
_AIMED_BITS, _LEAST_BITS, _MOST_BITS = 26, 16, 37


@dataclass
class _Record:
    """An image's or a table's sums: one for each of the `channels` of each texel, at each of its `sizes`."""

    sizes: Sequence[tuple[int, int]] = ()
    channels: int = 4
    first_cell: int = 0
    starts: Sequence[int] = ()
    exponent: int = 0


class SumLayout:
    """Gives each variable its sums on the device, and turns those into gradients."""

    def __init__(self, gpu: Gpu, tables: TableStore) -> None:
        self._gpu, self._tables = gpu, tables
        self._most_turns = LOOP_BOUNDS[0]
        self._integers: Texture | None = None

    def lay_out(
        self,
        variables: Sequence[Variable],
        scene: SceneData,
        lights: list[Light],
        d_radiance: Array,
        parts: EnvironmentParts | None,
    ) -> GradientSums:
        self._records: list[_Record] = []
        self._readers: dict[Variable, list[Callable[[Array], Array]]] = {each: [] for each in variables}
        self._numbers = 4
        self._modules = [module for each in scene.materials.instances for module in each.shader.modules]
        self._modules += scene.lights.layout.specialization.modules
        of_lights = self._track_lights([each for each in variables if not each.materials], scene, lights)
        of_sky = [each for each in variables if isinstance(each.owners[0], Environment)]
        for switch in sorted({self._track_environment(each, scene, parts) for each in of_sky}):
            of_lights += constants(**{switch: True})
        materials, indices = {}, {each: index for index, each in enumerate(scene.instances.items.materials)}
        for material in dict.fromkeys(material for each in variables for material in each.materials):
            own = [each for each in variables if material in each.materials]
            index = indices[material]
            materials[index] = self._track(own, material, scene.materials.instances[index], of_lights)

        self._count = self._numbers * _sums_per_number()
        guess = _AIMED_BITS - math.frexp(max(d_radiance.max(), -d_radiance.min()))[1]
        for record in self._records:
            counts = (width * height * record.channels for width, height in record.sizes)
            record.starts, record.exponent = [*itertools.accumulate(counts, initial=self._count)], guess
            self._count = record.starts[-1]
        if len(self._records) > (most := _constant("FIRST_SUM_WORD") - _constant("FAULT_WORDS")):
            raise Error(
                f"The materials in wrt have more than {most:,} maps and tables. Ask in several calls."
            )
        self._words = self._buffer(4 * _constant("FIRST_SUM_WORD") + 8 * min(self._count, _MOST_SUMS))
        self._integers = upload(self._gpu, self._table(0), "gradient records", self._integers)
        weights = self._texture(d_radiance.shape[1::-1])
        self._gpu.write_texture(weights, d_radiance[..., [0, 1, 2, 2]])
        others = Tracking(of_lights) if of_lights.text else None
        return GradientSums(materials, others, self._most_turns, weights, self._integers, self._words)

    def collect(self, submit: Callable[[], Submission]) -> dict[Variable, Array] | None:
        """Each variable's gradient, or None if the pass must be planned again, for longer loops."""
        if not self._readers:
            return {}
        while True:
            parts = [self._run(submit, first) for first in range(0, self._count, _MOST_SUMS)]
            overran, broken = parts[0][:2]
            if overran and self._most_turns >= LOOP_BOUNDS[-1]:
                raise loop_too_long(self._modules)
            if overran:
                self._most_turns = LOOP_BOUNDS[LOOP_BOUNDS.index(self._most_turns) + 1]
                return None
            if not self._rescaled(parts[0][_constant("FAULT_WORDS") :].view(np.float32)):
                break
        if broken:
            names = " or ".join(dict.fromkeys(each.name for each in self._readers))
            raise Error(
                f"The gradient of {names} is not finite, in {broken:,} of its terms. Look for a division by "
                "zero, or a root or a logarithm of it, even on the side of a select that is not taken."
            )
        kept = [part[_constant("FIRST_SUM_WORD") :].reshape(-1, 2) for part in parts]
        sums = np.concatenate(kept) if len(kept) > 1 else kept[0]
        return {each: np.asarray(sum(read(sums) for read in reads)) for each, reads in self._readers.items()}

    def _run(self, submit: Callable[[], Submission], first: int) -> Array:
        upload(self._gpu, self._table(first), "gradient records", self._integers)
        self._gpu.write(self._words, np.zeros(self._words.size, np.uint8))
        return submit().read().arrays["sums"].view(np.int32)

    def _table(self, first: int) -> Array:
        """The records as the shader reads them, in a pass that keeps the sums from `first` on."""
        table = np.zeros((1 + len(self._records), _constant("RECORD_INTEGERS")), np.int32)
        table[0, :2] = first, min(self._count - first, _MOST_SUMS)
        for row, record in zip(table[1:], self._records, strict=True):
            record.exponent = min(max(record.exponent, -126), 127)
            cells = record.sizes[0][0] if record.sizes else 0
            fields = {"EXPONENT": record.exponent, "FIRST_CELL": record.first_cell, "CELLS": cells}
            for name, value in fields.items():
                row[_constant(f"RECORD_{name}")] = value
            row[_constant("RECORD_STARTS") :][: len(record.starts)] = record.starts
        return table.view(np.uint32)

    def _rescaled(self, greatest: Array) -> bool:
        """Change the units that were too coarse or too fine, and say whether any was."""
        changed = False
        for record, peak in zip(self._records, greatest, strict=False):
            bits = math.frexp(peak)[1]
            if peak and not _LEAST_BITS <= bits + record.exponent <= _MOST_BITS and record.exponent < 127:
                record.exponent, changed = _AIMED_BITS - bits, True
        return changed

    def _track_lights(
        self, variables: Sequence[Variable], scene: SceneData, lights: list[Light]
    ) -> Specialization:
        """Give sums to the variables of lights."""
        wanted, rows = list[int](), scene.lights.numbers.shape[1]
        for variable in variables:
            for index in (index for index, light in enumerate(lights) if light is variable.owners[0]):
                row, place = scene.lights.place(index, variable.name)
                self._read_numbers(variable, 4 * (1 + row * rows) + place)
                wanted += range(place, place + variable.parameter.size)
        if not wanted:
            return Specialization()
        self._numbers += 4 * rows * len(lights)
        return _masks("LIGHT", wanted) + constants(TRACKED_LIGHT_ROWS=_bits(p // 4 for p in wanted))

    def _track_environment(self, variable: Variable, scene: SceneData, parts: EnvironmentParts | None) -> str:
        """Give sums to its intensity or its image, and return the name of the constant that tracks those."""
        (environment,), image, readers = variable.owners, scene.lights.layout.image, self._readers[variable]
        finish = functools.partial(environment_gradient, environment.image)
        if variable.name == "intensity":
            units = [0, 0, 0, image.unit] if image else [*environment.image.pixels[0, 0, :3].clip(0), 0]
            readers.append(lambda sums: _numbers(sums, 0, 4) @ units)
        elif not image:  # One colour.
            readers.append(lambda sums: finish(environment.intensity * _numbers(sums, 0, 3)))
        elif parts:
            for sizes, to_pixels in parts():
                self._records.append(_Record(sizes))
                self._read_record(variable, self._records[-1], lambda each, to: finish(to(each)), to_pixels)
            return "TRACKS_IMAGE"
        else:
            raise Error("This pipeline has no gradient for an environment's image.")
        return "TRACKS_ENVIRONMENT"

    def _track(
        self,
        variables: Sequence[Variable],
        material: Material,
        instance: MaterialInstance,
        of_lights: Specialization,
    ) -> Tracking:
        """Give sums to the variables of one material."""
        first_number, first_map = self._numbers, len(self._records)
        self._numbers += instance.numbers.size
        self._records += [_Record() for _ in instance.textures]
        first_table, numbers, slots = len(self._records), list[int](), []
        for variable in variables:
            held, places = variable.held(), variable.places(material, instance)
            for place in places if variable.parameter.numeric else places[:1]:
                if variable.parameter.numeric:
                    self._read_numbers(variable, first_number + place)
                    numbers += range(place, place + variable.parameter.size)
                elif variable.parameter.kind == "map":
                    if held.image.tiles:
                        raise Error(f"{variable.name} has no gradient, as it is made of UDIM tiles.")
                    if is_resized(instance, place):
                        raise Error(f"{variable.name} has no gradient, as it is resized to fit the device.")
                    record = _Record(mip_sizes(held.image.size), 3 + held.image.has_alpha)
                    self._records[first_map + place] = record
                    self._read_record(
                        variable, record, texel_gradient, instance.textures[place], instance.contents[place]
                    )
                    slots.append(place)
                else:
                    first_cell = int(instance.numbers_in(self._tables).flat[place])
                    self._records.append(_Record([(math.prod(held.size), 1)], 4, first_cell))
                    self._read_record(variable, self._records[-1], table_gradient, held)

        def among(test: Callable[[Any], bool]) -> int:
            return _bits(slot for slot in slots if test(instance.textures[slot]))

        variant = (
            of_lights
            + _masks("TRACKED", numbers)
            + constants(
                TRACKED_TABLES=len(self._records) - first_table,
                TRACKED_SLOTS=_bits(slots),
                HAS_ALPHA=among(lambda texture: texture.image.has_alpha),
                CLAMPS_U=among(lambda texture: texture.wrap[0] == "clamp"),
                CLAMPS_V=among(lambda texture: texture.wrap[1] == "clamp"),
                MIRRORS_U=among(lambda texture: texture.wrap[0] == "mirror"),
                MIRRORS_V=among(lambda texture: texture.wrap[1] == "mirror"),
                NEAREST_MAGNIFY=among(lambda texture: texture.magnify == "nearest"),
                NEAREST_MINIFY=among(lambda texture: texture.minify == "nearest"),
                NEAREST_MIP=among(lambda texture: texture.mip != "linear"),
            )
        )
        return Tracking(variant, first_number, first_map, first_table)

    def _read_numbers(self, variable: Variable, first: int) -> None:
        size, chained = variable.parameter.size, variable.chained
        self._readers[variable].append(lambda sums: chained(_numbers(sums, first, size)).squeeze())

    def _read_record(
        self, variable: Variable, record: _Record, finish: Callable[..., Array], *given: Any
    ) -> None:
        def read(sums: Array) -> Array:
            spans = itertools.pairwise(record.starts)
            levels = [
                _joined(sums[start:end], np.float32).reshape(height, width, -1)
                for (start, end), (width, height) in zip(spans, record.sizes, strict=True)
            ]
            return finish(levels, *given) * np.float32(2.0**-record.exponent)

        self._readers[variable].append(read)

    @remembered
    def _buffer(self, size: int) -> Buffer:
        return Buffer(size, Usage.STORAGE, label="gradients")

    @remembered
    def _texture(self, size: tuple[int, int]) -> Texture:
        return Texture(size, Format.RGBA32F, label="d_radiance")


_constant = functools.partial(constant, module=_MODULE)


def _sums_per_number() -> int:
    return 256 // _constant("EXPONENTS_PER_SUM")


def _bits(indices: Iterable[int]) -> int:
    return sum({1 << min(index, _constant("LAST_ROW_BIT")) for index in indices})


def _masks(prefix: str, places: Sequence[int]) -> Specialization:
    """For each component, the rows in which it is among these places."""
    masks = {
        f"{prefix}_{letter}": _bits(p // 4 for p in places if p % 4 == n) for n, letter in enumerate("XYZW")
    }
    return constants(**masks)


def _joined(words: Array, dtype: type[np.floating]) -> Array:
    """Sums from their low and high words, both of which are signed."""
    total: Array = words[:, 1].astype(dtype)
    total *= 2.0**32
    total += words[:, 0].astype(dtype)
    return total


def _numbers(sums: Array, first: int, count: int) -> Array:
    each = _sums_per_number()
    units = 2.0 ** (np.arange(0, 256, 256 // each) - 150)  # Of a float32's mantissa, as a whole number.
    return np.asarray(
        _joined(sums[first * each : (first + count) * each], np.float64).reshape(count, each) @ units
    )
