"""`osh.Function`: matches a call's arguments with a Slang function's parameters, and compiles it."""

from __future__ import annotations

import copy
import os
import re
import sys
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

import oneshade_slang as slang
from oneshade.device import Messages
from oneshade.errors import Error, ShaderError, enough_memory, unknown
from oneshade.function.devices import ARRAYS, SharedDevice, borrow
from oneshade.function.parameters import Blocks
from oneshade.function.slots import MOST_NUMBERS, Arguments, Slot
from oneshade.plumbing.sources import locate
from oneshade.shading.calls import ENTRY, call_shader, keeps_state
from oneshade.shading.specialization import Specialization, constant
from oneshade_slang.source import Defines, Folders

_NAME = re.compile(r"[A-Za-z_][\w<>, .:]*(\([][\w<>, .]*\))?", re.ASCII)
_CALLS = slang.Source("__exported import oneshade.call;")


def callers_source(source: object, name: object, include: Folders, defines: Defines | None) -> slang.Source:
    """The source that a constructor was given. Its paths are relative to the file that called that."""
    if not isinstance(source, str | os.PathLike):
        raise Error(f"source must be Slang text or the path of a file, not a {type(source).__name__}.")
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise Error(f"{name!r} cannot name a Slang function. Give the source first, then the name.")
    caller = sys._getframe(2)
    origin = caller.f_code.co_filename, caller.f_lineno
    return locate(source if isinstance(source, str) else Path(source), origin, include, defines)


class Function:
    """A Slang function that is called over NumPy arrays, which broadcast.

    `source` is Slang or HLSL text, or a file, and is compiled with the library, the `include` folders and the
    macros of `defines`. `name` is a function that it defines or sees, such as "schlick", "Frame.around",
    "lobe<Ggx>" or the overload "luma(float3)". Nothing is compiled before the first call.
    """

    def __init__(
        self, source: str | os.PathLike[str], name: str, include: Folders = (), defines: Defines | None = None
    ) -> None:
        self.source, self.name = callers_source(source, name, include, defines), name
        self._specialization = Specialization()
        self._programs: dict[object, tuple[slang.Program, bool]] = {}

    def __call__(self, *arguments: Any, backend: str | None = None, **named: Any) -> Any:
        """Call it once for each element of the arguments, which are given in order or by name.

        A vector or matrix is an array's last axes, and a struct is a dict. The result comes first, then
        each `out` and `inout` parameter; where there are several, they are a tuple. Other keywords set the
        source's uniforms, buffers, textures and samplers, as for a `Kernel`.
        """
        with borrow(backend) as device:
            return self.run(device, arguments, named)

    def debug(self, *arguments: Any, backend: str | None = None, **named: Any) -> Messages:
        """Make the calls in a debug build, and return its messages. Only vulkan finds undefined results."""
        with borrow(backend, debug=True) as device:
            self.run(device, arguments, named)
            return device.gpu.messages()

    def specialized(self, specialization: Specialization) -> Function:
        """The same function, with definitions for the constants and types that it declares `extern`."""
        _ = self._outputs  # Variants share what reflection finds.
        variant = copy.copy(self)
        variant._specialization, variant._programs = self._specialization + specialization, {}
        return variant

    def run(
        self,
        device: SharedDevice,
        arguments: Sequence[Any],
        named: Mapping[str, Any],
        blocks: Blocks | None = None,
    ) -> Any:
        """A call on a borrowed device, with resources for the parameter blocks that the source declares."""
        given = self._matched(arguments, named)
        checked = Arguments(given, device.tables)
        variant = tuple(given), tuple(checked.arrays)
        key = device.gpu.workarounds, device.gpu.target, variant
        programs, leaves = {} if device.gpu.log else self._programs, self._output_leaves
        if not (leaves or device.gpu.log):
            raise Error(f"{self.name} gives nothing back. It needs a result or an `out` parameter.")
        if key not in programs:
            programs[key] = self._compiled(device, *variant)
        program, alone = programs[key]
        others = {"tables": device.tables.values, **(blocks or {})}
        shared = {name: value for name, value in named.items() if name not in self._inputs}
        with enough_memory():
            own, _ = device.parameters(program, (ARRAYS, *others)).write(self.name, shared)
            shape, rows = checked.broadcast()
            results = device.run(program, {**others, **own}, rows, leaves, shape, alone)
        shaped = {slot: each.reshape(shape + slot.shape) for slot, each in zip(leaves, results, strict=True)}
        outputs = tuple([slot.gathered(shaped) for slot in self._outputs])
        return outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        return f"<Function {self.name} of {self.source.file}>"

    @cached_property
    def _signature(self) -> slang.Signature:
        try:
            return slang.signature(self.name, self.source)
        except slang.CompileError as error:
            raise ShaderError(str(error)) from error

    @cached_property
    def _parameters(self) -> list[Slot]:
        return [Slot((value,), self.name) for value in self._signature.parameters]

    @cached_property
    def _inputs(self) -> dict[str, Slot]:
        return {slot.value.name: slot for slot in self._parameters if slot.value.direction != "out"}

    @cached_property
    def _outputs(self) -> list[Slot]:
        result = [Slot((self._signature.result,), self.name)] if self._signature.result else []
        return result + [slot for slot in self._parameters if slot.value.direction != "in"]

    @cached_property
    def _output_leaves(self) -> list[Slot]:
        return [leaf for slot in self._outputs for leaf in slot.leaves()]

    def _matched(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> dict[Slot, Any]:
        """Each argument with its parameter, in the order of the parameters."""
        inputs = self._inputs
        if len(arguments) > len(inputs):
            raise Error(f"{self.name} takes ({', '.join(inputs)}), but was given {len(arguments)} arguments.")
        given = dict(zip(inputs, arguments, strict=False))
        for name in named.keys() & inputs.keys():
            if name in given:
                raise Error(f"{inputs[name]} was given twice.")
            given[name] = named[name]
        if len(given) < len(inputs):
            for slot in self._parameters[: self._passed([inputs[name] for name in given])]:
                if slot.value.direction != "out" and slot.value.name not in given:
                    for misspelt in get_close_matches(slot.value.name, named.keys() - inputs.keys()):
                        raise unknown(f"parameter of {self.name}:", misspelt, inputs)
                    raise Error(f"{slot} has no value.")
        return {slot: given[name] for name, slot in inputs.items() if name in given}

    def _passed(self, given: Sequence[Slot]) -> int:
        """How many parameters the call has. Slang leaves out only the last ones, if they have defaults."""
        needed = (slot in given or not slot.value.has_default for slot in self._parameters)
        return max((index + 1 for index, is_needed in enumerate(needed) if is_needed), default=0)

    def _compiled(
        self, device: SharedDevice, given: Sequence[Slot], read: Sequence[Slot]
    ) -> tuple[slang.Program, bool]:
        """The program, and whether each call is alone in its thread."""
        written, most_arrays = self._output_leaves, constant("function_call::MOST_ARRAYS", _CALLS)
        numbers = max(sum(slot.size for slot in slots) for slots in (read, written))
        if len(read) > most_arrays or numbers > MOST_NUMBERS:
            raise Error(
                f"One call of {self.name} takes {len(read)} arrays, and takes or gives {numbers} numbers. "
                f"The limits are {most_arrays} and {MOST_NUMBERS}. Pass long data as a table."
            )
        variant = device.gpu.workarounds.specialization + self._specialization
        sources = slang.sources_of(variant.unit(self.source))
        alone = device.gpu.workarounds.avoid_loops or any(map(keeps_state, sources))
        paths = [[slot.path for slot in slots] for slots in (read, written)]
        entry = call_shader(self.name, self._signature, self._passed(given), paths[0], paths[1], alone)
        return device.gpu.compile(variant.unit(self.source, ENTRY, also=entry)), alone
