"""`osh.Kernel`: a compute entry point, run on NumPy arrays."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import oneshade_slang as slang
from oneshade.device import LIMITS, Messages
from oneshade.errors import Error, enough_memory
from oneshade.function.devices import SharedDevice, borrow
from oneshade.function.function import callers_source
from oneshade.function.slots import Array, numbers
from oneshade_slang.source import Defines, Folders


class Kernel:
    """A compute entry point that is run on NumPy arrays.

    `source` is Slang or HLSL text, or a file, and is compiled with the `include` folders and the macros of
    `defines`. Its only entry point needs no `name`. Nothing is compiled before the first call.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
        name: str | None = None,
        include: Folders = (),
        defines: Defines | None = None,
    ) -> None:
        self.source, self.name = callers_source(source, name or "main", include, defines), name
        self._programs: dict[object, slang.Program] = {}

    def __call__(
        self,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        groups: int | Sequence[int] | None = None,
        backend: str | None = None,
        **named: Any,
    ) -> dict[str, Array]:
        """Run so many `groups` of threads. Returns a new array for each resource that it can write.

        Buffers and textures take arrays, and uniforms take values, all by name. A dict of `values` can
        hold names that are no keywords, such as "groups".
        """
        with borrow(backend) as device:
            return self.run(device, groups, named if values is None else {"": values, **named})

    def debug(
        self,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        groups: int | Sequence[int] | None = None,
        backend: str | None = None,
        **named: Any,
    ) -> Messages:
        """Run the same as a debug build, and return its messages. Only vulkan finds undefined results."""
        with borrow(backend, debug=True) as device:
            self.run(device, groups, named if values is None else {"": values, **named})
            return device.gpu.messages()

    def run(self, device: SharedDevice, groups: Any, named: Mapping[str, Any]) -> dict[str, Array]:
        """A call on a borrowed device."""
        programs = {} if device.gpu.log else self._programs
        if (program := programs.get(device.gpu.target)) is None:
            program = programs[device.gpu.target] = self._compiled(device)
        if not isinstance(named.get("", {}), Mapping):
            raise Error("A kernel takes its arguments by name.")
        (name,), others = program.entries, {"tables": device.tables.values}
        with enough_memory():
            return device.parameters(program, tuple(others)).dispatch(name, named, others, _counts(groups))

    def __repr__(self) -> str:
        return f"<Kernel {self.name or ''} of {self.source.file}>"

    def _compiled(self, device: SharedDevice) -> slang.Program:
        program = device.gpu.compile(slang.Unit((self.source,), (self.name,) if self.name else ()))
        kernels = [name for name, entry in program.entries.items() if entry.stage == "compute"]
        if len(kernels) != 1:
            found = ", ".join(f"{name} ({entry.stage})" for name, entry in program.entries.items())
            raise Error(f"Name one compute entry point of {self.source.file}. It has: {found}.")
        if len(program.entries) > 1:
            return device.gpu.compile(slang.Unit((self.source,), (kernels[0],)))
        return program


def _counts(groups: Any) -> tuple[int, int, int]:
    counts = [] if groups is None else numbers("groups", groups, "uint").ravel().astype(int).tolist()
    if not 1 <= len(counts) <= 3 or max(counts) > LIMITS.workgroups:
        raise Error(
            f"groups is how many groups of threads to run: up to {LIMITS.workgroups} along each of up to "
            f"three axes, such as groups=(8, 8, 1). It is {groups!r}."
        )
    across, down, deep = (*counts, 1, 1)[:3]
    return across, down, deep
