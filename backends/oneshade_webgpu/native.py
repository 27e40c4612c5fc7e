"""wgpu's adapters, and a connection to one that makes objects from WebGPU's JavaScript descriptors."""

import functools
import sys
import threading
from typing import Any, Literal

from oneshade.device import INSTALL_DRIVER, LIMITS, Adapter, Workarounds, quiet_loader
from oneshade.device.webgpu import Descriptor, New, Ref
from oneshade.errors import DeviceError, Error
from oneshade_slang import compiler_library
from oneshade_webgpu.library import ffi, lib

_PRIMARY_BACKENDS = 0b1101  # Vulkan, Metal and Direct3D 12. OpenGL falls short of core WebGPU.
_KINDS: dict[int, Literal["discrete", "integrated", "software"]] = {
    lib.WGPUAdapterType_DiscreteGPU: "discrete",
    lib.WGPUAdapterType_IntegratedGPU: "integrated",
    lib.WGPUAdapterType_CPU: "software",
}
_lock = threading.Lock()


def _text(view: Any) -> str:
    return (
        str(ffi.string(view.data, view.length).decode(errors="replace")) if view.data and view.length else ""
    )


def _one_line(message: str) -> str:
    return " ".join(message.replace("Validation Error", "").replace("Caused by:", "").split())


def adapters() -> dict[Adapter, Any]:
    """Each adapter, with wgpu's handle. They last as long as the process."""
    with _lock:
        return _enumerate()


@functools.cache
def _enumerate() -> dict[Adapter, Any]:
    extras = ffi.new("WGPUInstanceExtras *", {"backends": _PRIMARY_BACKENDS})
    extras.chain.sType = lib.WGPUSType_InstanceExtras
    if sys.platform == "win32":
        # Direct3D's own shader compiler, FXC, is slow and unmaintained. DXC comes with Slang's.
        dxc = ffi.new("char[]", str(compiler_library().with_name("dxcompiler.dll")).encode())
        extras.dx12ShaderCompiler, extras.dxcPath = lib.WGPUDx12Compiler_Dxc, (dxc, len(dxc) - 1)
    quiet_loader()
    instance = lib.wgpuCreateInstance(ffi.new("WGPUInstanceDescriptor *", [ffi.addressof(extras.chain)]))
    handles = ffi.new("WGPUAdapter[]", lib.wgpuInstanceEnumerateAdapters(instance, ffi.NULL, ffi.NULL))
    lib.wgpuInstanceEnumerateAdapters(instance, ffi.NULL, handles)
    if not len(handles):
        lib.wgpuInstanceRelease(instance)
        raise DeviceError(f"wgpu found no Vulkan, Metal or Direct3D 12 driver. {INSTALL_DRIVER}")
    return {_describe_adapter(index, handle): handle for index, handle in enumerate(handles)}


def _describe_adapter(index: int, handle: Any) -> Adapter:
    info = ffi.new("WGPUAdapterInfo *")
    lib.wgpuAdapterGetInfo(handle, info)
    driver = f"{_text(info.vendor)} {_text(info.description)}".strip()
    adapter = Adapter("webgpu", index, _text(info.device), driver, _KINDS.get(info.adapterType, "other"))
    lib.wgpuAdapterInfoFreeMembers(info[0])
    return adapter


# wgpu calls back on the thread that called it, from within the call. The first user datum is a `Connection`.
def _on_device(status: int, device: Any, message: Any, connection: Any, _: Any) -> None:
    ffi.from_handle(connection).device = device
    if not device:
        ffi.from_handle(connection).errors.append(_text(message))


def _on_error(device: Any, kind: int, message: Any, connection: Any, _: Any) -> None:
    text = _text(message)
    if "device is lost" in text:  # wgpu may say so here first, and aborts if the queue is then used.
        _on_lost(device, kind, message, connection, _)
    exhausted = kind == lib.WGPUErrorType_OutOfMemory or "Not enough memory" in text
    lead = "The device is out of memory. Try a smaller picture or scene. " if exhausted else ""
    ffi.from_handle(connection).errors.append(lead + text)


def _on_lost(device: Any, reason: int, message: Any, connection: Any, _: Any) -> None:
    text = _one_line(_text(message))
    ffi.from_handle(connection).lost = f"The device was lost. Make a new renderer. {text}"


def _on_mapped(status: int, message: Any, connection: Any, _: Any) -> None:
    if status != lib.WGPUMapAsyncStatus_Success:
        ffi.from_handle(connection).errors.append(f"Cannot read the results. {_text(message)}")


_ON_DEVICE = ffi.callback("WGPURequestDeviceCallback", _on_device)
_ON_ERROR = ffi.callback("WGPUUncapturedErrorCallback", _on_error)
_ON_LOST = ffi.callback("WGPUDeviceLostCallback", _on_lost)
_ON_MAPPED = ffi.callback("WGPUBufferMapCallback", _on_mapped)


@functools.cache
def _enum(ctype: Any) -> dict[str, int]:
    return {name.partition("_")[2].lower(): value for name, value in ctype.relements.items()}


@functools.cache
def _fields(ctype: Any) -> dict[str, tuple[Any, str]]:
    """Each field's type, and the name of the field before it, which holds the length if it is an array."""
    before = ["", *(name for name, _ in ctype.fields)]
    return {name: (field.type, count) for (name, field), count in zip(ctype.fields, before, strict=False)}


def _limits(adapter: Any) -> Any:
    """The default limits, with room for the channel's buffer if the adapter has it."""
    limits = ffi.new("WGPULimits *")
    lib.wgpuAdapterGetLimits(adapter, limits)
    buffers = min(limits.maxStorageBuffersPerShaderStage, LIMITS.storage_buffers + 1)
    ffi.buffer(limits)[:] = b"\xff" * ffi.sizeof("WGPULimits")  # Each is "undefined", and so the default.
    limits.nextInChain = ffi.NULL
    limits.maxStorageBuffersPerShaderStage = buffers
    return limits


def release(handle: Any) -> None:
    """Give up a reference. wgpu frees the object when submitted work and other objects are done with it."""
    kind = ffi.typeof(handle).item.cname.removeprefix("struct WGPU").removesuffix("Impl")
    getattr(lib, f"wgpu{kind}Release")(handle)


class Connection:
    """A wgpu device and its queue, with the objects that a `Ref` can name."""

    def __init__(self, adapter: Adapter) -> None:
        self.objects: dict[int, Any] = {}
        self.errors: list[str] = []
        self.lost = ""
        self.device: Any = ffi.NULL
        self._handle = ffi.new_handle(self)
        # Hardware may fault on an index out of bounds, so it keeps that check. Software drivers have their
        # own. The other checks guard a browser from hostile pages, and slow every loop.
        self.shader_checks = 0 if adapter.kind == "software" else lib.WGPUShaderRuntimeChecks_BoundsChecks
        native = adapters()[adapter]
        self.has_timestamps = bool(lib.wgpuAdapterHasFeature(native, lib.WGPUFeatureName_TimestampQuery))
        features = [lib.WGPUFeatureName_TimestampQuery] if self.has_timestamps else []
        if Workarounds.of(adapter).guard_loops:
            features.append(lib.WGPUNativeFeature_VertexWritableStorage)
        request = {
            "requiredFeatureCount": len(features),
            "requiredFeatures": ffi.new("WGPUFeatureName[]", features),
            "requiredLimits": _limits(native),
            "deviceLostCallbackInfo": self._callback(_ON_LOST),
            "uncapturedErrorCallbackInfo": {"callback": _ON_ERROR, "userdata1": self._handle},
        }
        lib.wgpuAdapterRequestDevice(
            native, ffi.new("WGPUDeviceDescriptor *", request), self._callback(_ON_DEVICE)
        )
        self.check(f"Cannot open {adapter.name}")
        self.queue = lib.wgpuDeviceGetQueue(self.device)
        self.tick = lib.wgpuQueueGetTimestampPeriod(self.queue) * 1e-9
        self.on_mapped = ffi.new("WGPUBufferMapCallbackInfo *", self._callback(_ON_MAPPED))[0]

    def _callback(self, function: Any) -> Descriptor:
        return {
            "mode": lib.WGPUCallbackMode_AllowProcessEvents,
            "callback": function,
            "userdata1": self._handle,
        }

    def check(self, doing: str, kind: type[Error] = DeviceError) -> None:
        """Raise what wgpu has reported. Call this before going on: wgpu aborts if given a failed object."""
        if self.lost:
            raise DeviceError(self.lost)
        if self.errors:
            reason = _one_line(self.errors[0])  # Later errors only follow from the first.
            self.errors.clear()
            raise (DeviceError if "out of memory" in reason else kind)(f"{doing}: {reason}")

    def close(self) -> None:
        for handle in (*self.objects.values(), self.queue, self.device):
            release(handle)
        self.objects.clear()


class Arena:
    """Builds C descriptors, and owns the memory and the objects that they point to until `release`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._memory: list[Any] = []
        self._made: dict[New, Any] = {}
        self._owned: list[Any] = []

    def own(self, handle: Any) -> Any:
        self._owned.append(handle)
        return handle

    def release(self) -> None:
        while self._owned:
            release(self._owned.pop())

    def struct(self, name: str, descriptor: Descriptor) -> Any:
        """A pointer to a `WGPU<name>`."""
        return self._convert(ffi.typeof(f"WGPU{name} *"), descriptor)

    def create(self, new: New) -> Any:
        """Make an object, which the caller owns."""
        device = self._connection.device
        if new.texture:
            texture = self._connection.objects[new.texture.id]
            return lib.wgpuTextureCreateView(texture, self.struct("TextureViewDescriptor", new.descriptor))
        if new.kind == "ShaderModule":
            source = self.struct("ShaderSourceWGSL", new.descriptor)
            source.chain.sType = lib.WGPUSType_ShaderSourceWGSL
            descriptor = ffi.new("WGPUShaderModuleDescriptor *", [ffi.addressof(source.chain)])
            return lib.wgpuDeviceCreateShaderModuleTrusted(device, descriptor, self._connection.shader_checks)
        create = getattr(lib, f"wgpuDeviceCreate{new.kind}")
        return create(device, self.struct(f"{new.kind}Descriptor", new.descriptor))

    def _convert(self, ctype: Any, value: Any) -> Any:
        if isinstance(value, Ref):
            return self._connection.objects[value.id]
        if isinstance(value, New):
            if value not in self._made:
                self._made[value] = self.own(self.create(value))
            return self._made[value]
        if isinstance(value, str):
            if ctype.kind == "enum":
                return _enum(ctype)[value.replace("-", "")]
            return self._keep("char[]", value.encode()), len(value.encode())
        if isinstance(value, list):
            return self._keep(ffi.getctype(ctype.item, "[]"), [self._convert(ctype.item, v) for v in value])
        if isinstance(value, dict):
            if ctype.kind == "pointer":
                return self._keep(ctype, self._convert(ctype.item, value))
            return self._convert_fields(ctype, value)
        return value

    def _convert_fields(self, ctype: Any, descriptor: Descriptor) -> Descriptor:
        fields, converted = _fields(ctype), {}
        if resource := descriptor.get("resource"):  # One field in JavaScript is one of three in C.
            named = {"sampler" if isinstance(resource, Ref) else "textureView": resource}
            descriptor = {
                "binding": descriptor["binding"],
                **(resource if isinstance(resource, dict) else named),
            }
        if "depthSlice" in fields:
            converted["depthSlice"] = lib.WGPU_DEPTH_SLICE_UNDEFINED
        for name, value in descriptor.items():
            field_type, count = fields[name]
            converted[name] = self._convert(field_type, value)
            if isinstance(value, list):
                converted[count] = len(value)
        return converted

    def _keep(self, ctype: Any, value: Any) -> Any:
        self._memory.append(ffi.new(ctype, value))
        return self._memory[-1]
