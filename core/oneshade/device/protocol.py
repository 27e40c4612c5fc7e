"""All that a backend implements."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from oneshade.device.commands import Recording
from oneshade.device.resources import Buffer, Resource, TextureView
from oneshade_slang import CompileTarget

CANNOT_TIME = "This adapter cannot time passes. Choose another, or do without timings."


@dataclass(frozen=True)
class Adapter:
    """A device that a backend can open. Backends on one driver report the same `name`."""

    backend: str
    index: int
    name: str
    driver: str
    kind: Literal["discrete", "integrated", "software", "other"]
    integer_samples: bool = True  # It has integer images with four samples, which Vulkan does not promise.


@dataclass(frozen=True)
class Results:
    """What a submission read, in arrays that the caller owns, and the device's seconds by pass name.

    Passes that share a name are summed. Where the device is in another process, `transport` is the seconds
    that `submit` and `read` spent on carrying commands and results, rather than on waiting for the device.
    """

    arrays: dict[str, NDArray[Any]]
    timings: dict[str, float] = field(default_factory=dict)
    transport: float = 0.0


class Device(Protocol):
    """An open adapter with one queue: writes and submissions take effect in the order of the calls.

    `Gpu` has validated every argument, and calls from one thread at a time. Failures are
    `DeviceError`, or `ShaderError` for a program that the driver rejects.
    """

    adapter: Adapter
    target: CompileTarget

    def create(self, resource: Resource) -> None:
        """Make the object that `resource` describes. All that it `needs` exists already."""

    def destroy(self, resource_id: int) -> None:
        """Free an object once submitted work is done with it. Objects may be destroyed in any order.

        A recording is never destroyed before its tickets have been read.
        """

    def write_buffer(self, buffer: Buffer, offset: int, data: memoryview) -> None:
        """Copy bytes, which the caller may change at once. Offset and length are multiples of 4."""

    def write_texture(self, view: TextureView, data: memoryview) -> None:
        """Fill one level from tightly packed rows."""

    def submit(self, recording: Recording) -> int:
        """Start a recording, which may still be in flight from before, and return a ticket."""

    def read(self, ticket: int) -> Results:
        """Wait for a submission and return its results. Each ticket is read exactly once, in any order."""

    def close(self) -> None:
        """Wait for the queue, then free everything, unread submissions included."""
