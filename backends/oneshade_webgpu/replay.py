"""A recording, prepared so that submitting it is a handful of C calls with ready-made arguments."""

from typing import Any

from oneshade.device import Recording, Results
from oneshade.device.webgpu import Call, Copy, New, PassPlan, Plan
from oneshade_webgpu.library import ffi, lib
from oneshade_webgpu.native import Arena, Connection

_MAP_READ = 1

# A function, and its arguments after the encoder.
Prepared = tuple[Any, tuple[Any, ...]]


class Readback:
    """The staging buffers of one submission, and the copies that fill them."""

    def __init__(self) -> None:
        self.buffers: list[tuple[Any, int]] = []
        self.copies: list[Prepared] = []


class Replay:
    """A `Recording` that can be submitted many times.

    WebGPU's command buffers run once, so passes are encoded anew each time. Their draws are in bundles.
    """

    def __init__(self, connection: Connection, recording: Recording) -> None:
        self._connection, self._arena = connection, Arena(connection)
        self._plan = Plan(recording, connection.has_timestamps)
        self._idle: list[Readback] = []
        self._commands = ffi.new("WGPUCommandBuffer[1]")
        try:
            for object_id, new in self._plan.objects.items():
                connection.objects[object_id] = self._arena.own(self._arena.create(new))
            self._passes = [self._prepare_pass(plan) for plan in self._plan.passes]
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        for object_id in self._plan.objects:
            self._connection.objects.pop(object_id, None)
        self._arena.release()

    def submit(self) -> tuple[int, Readback]:
        """Return wgpu's index of the submission, and where its results will be."""
        connection = self._connection
        readback = self._idle.pop() if self._idle else self._new_readback()
        encoder = lib.wgpuDeviceCreateCommandEncoder(connection.device, ffi.NULL)
        for begin, descriptor, calls in self._passes:
            within = begin(encoder, descriptor)
            for function, arguments in calls:
                function(within, *arguments)
        for function, arguments in readback.copies:
            function(encoder, *arguments)
        commands = self._commands[0] = lib.wgpuCommandEncoderFinish(encoder, ffi.NULL)
        try:
            connection.check("wgpu refused the commands")
            index = lib.wgpuQueueSubmitForIndex(connection.queue, 1, self._commands)
        finally:
            lib.wgpuCommandBufferRelease(commands)
            lib.wgpuCommandEncoderRelease(encoder)
        for buffer, size in readback.buffers:
            lib.wgpuBufferMapAsync(buffer, _MAP_READ, 0, size, connection.on_mapped)
        return index, readback

    def read(self, readback: Readback) -> Results:
        """The results of a submission that has finished."""
        mapped = [
            ffi.buffer(lib.wgpuBufferGetConstMappedRange(b, 0, size), size) for b, size in readback.buffers
        ]
        results = self._plan.results(mapped, self._connection.tick)
        for buffer, _ in readback.buffers:
            lib.wgpuBufferUnmap(buffer)
        self._idle.append(readback)
        return results

    def _prepare_pass(self, plan: PassPlan) -> tuple[Any, Any, list[Prepared]]:
        kind = "Render" if plan.bundle else "Compute"
        descriptor = self._arena.struct(f"{kind}PassDescriptor", plan.descriptor)
        if plan.bundle:
            encoder = self._arena.own(self._arena.create(New("RenderBundleEncoder", plan.bundle)))
            for function, arguments in self._prepare_calls("RenderBundleEncoder", plan.calls):
                function(encoder, *arguments)
            bundle = self._arena.own(lib.wgpuRenderBundleEncoderFinish(encoder, ffi.NULL))
            calls: list[Prepared] = [
                (lib.wgpuRenderPassEncoderExecuteBundles, (1, ffi.new("WGPURenderBundle[]", [bundle])))
            ]
        else:
            calls = self._prepare_calls("ComputePassEncoder", plan.calls)
        calls += [(getattr(lib, f"wgpu{kind}PassEncoder{method}"), ()) for method in ("End", "Release")]
        return getattr(lib, f"wgpuCommandEncoderBegin{kind}Pass"), descriptor, calls

    def _prepare_calls(self, encoder: str, calls: list[Call]) -> list[Prepared]:
        objects, whole = self._connection.objects, (0, lib.WGPU_WHOLE_SIZE)
        functions = {
            m: getattr(lib, f"wgpu{encoder}{m[0].upper()}{m[1:]}") for m in {call[0] for call in calls}
        }
        prepared = []
        for call in calls:
            method, arguments = call[0], call[1:]
            if method == "setBindGroup":
                arguments = (call[1], objects[call[2]], 0, ffi.NULL)
            elif method == "setVertexBuffer":
                arguments = (call[1], objects[call[2]], *whole)
            elif method == "setIndexBuffer":
                arguments = (objects[call[1]], getattr(lib, f"WGPUIndexFormat_{call[2].title()}"), *whole)
            elif method == "setPipeline":
                arguments = (objects[call[1]],)
            prepared.append((functions[method], arguments))
        return prepared

    def _new_readback(self) -> Readback:
        readback, objects = Readback(), self._connection.objects
        if self._plan.resolve:
            queries, count, stamps = self._plan.resolve
            arguments = (objects[queries], 0, count, objects[stamps], 0)
            readback.copies.append((lib.wgpuCommandEncoderResolveQuerySet, arguments))
        for copy in self._plan.copies:
            buffer = self._arena.own(self._arena.create(copy.staging))
            readback.buffers.append((buffer, copy.pitch * copy.rows))
            readback.copies.append(self._prepare_copy(copy, buffer))
        return readback

    def _prepare_copy(self, copy: Copy, buffer: Any) -> Prepared:
        if copy.extent is None:
            source, offset = self._connection.objects[copy.source["buffer"].id], copy.source["offset"]
            return lib.wgpuCommandEncoderCopyBufferToBuffer, (source, offset, buffer, 0, copy.pitch)
        layout = {"bytesPerRow": copy.pitch, "rowsPerImage": lib.WGPU_COPY_STRIDE_UNDEFINED}
        return lib.wgpuCommandEncoderCopyTextureToBuffer, (
            self._arena.struct("TexelCopyTextureInfo", copy.source),
            self._arena.struct("TexelCopyBufferInfo", {"layout": layout, "buffer": buffer}),
            self._arena.struct("Extent3D", copy.extent),
        )
