"""The contract between oneshade and its backends: core WebGPU, as plain data."""

from oneshade.device.commands import (
    Attachment,
    Command,
    ComputePass,
    Dispatch,
    Draw,
    ReadBuffer,
    ReadTexture,
    Recording,
    RenderPass,
)
from oneshade.device.drivers import INSTALL_DRIVER, quiet_loader
from oneshade.device.formats import Format, VertexFormat
from oneshade.device.gpu import Gpu, Submission
from oneshade.device.launch import Launcher, fill_pixels
from oneshade.device.limits import LIMITS
from oneshade.device.messages import Log, Message, Messages
from oneshade.device.mips import generate_mips
from oneshade.device.packing import dtype_of, pack
from oneshade.device.protocol import CANNOT_TIME, Adapter, Device, Results
from oneshade.device.resources import (
    Bindings,
    Buffer,
    BufferRange,
    ColorTarget,
    ComputePipeline,
    DepthState,
    RasterPipeline,
    Resource,
    Sampler,
    Texture,
    TextureView,
    Usage,
    VertexLayout,
)
from oneshade.device.selection import adapters
from oneshade.device.validation import named
from oneshade.device.workarounds import Workarounds

__all__ = [
    "CANNOT_TIME",
    "INSTALL_DRIVER",
    "LIMITS",
    "Adapter",
    "Attachment",
    "Bindings",
    "Buffer",
    "BufferRange",
    "ColorTarget",
    "Command",
    "ComputePass",
    "ComputePipeline",
    "DepthState",
    "Device",
    "Dispatch",
    "Draw",
    "Format",
    "Gpu",
    "Launcher",
    "Log",
    "Message",
    "Messages",
    "RasterPipeline",
    "ReadBuffer",
    "ReadTexture",
    "Recording",
    "RenderPass",
    "Resource",
    "Results",
    "Sampler",
    "Submission",
    "Texture",
    "TextureView",
    "Usage",
    "VertexFormat",
    "VertexLayout",
    "Workarounds",
    "adapters",
    "dtype_of",
    "fill_pixels",
    "generate_mips",
    "named",
    "pack",
    "quiet_loader",
]
