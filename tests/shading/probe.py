"""Runs the shipped Slang over arrays, with as few shaders as will do."""

import functools
import math
from types import SimpleNamespace

import numpy as np

import oneshade as osh
from oneshade.device import (
    Buffer,
    BufferRange,
    ComputePass,
    ComputePipeline,
    Dispatch,
    Gpu,
    ReadBuffer,
    Usage,
)
from oneshade.shading.albedo import AlbedoTables
from oneshade.shading.binding import bind
from oneshade_slang import Source, Unit
from shading import twins

KERNEL = """
struct Work
{
    StructuredBuffer<float4> shared;
    StructuredBuffer<float4> given;
    RWStructuredBuffer<float4> results;
};
ParameterBlock<Work> work;

[shader("compute")] [numthreads(64, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    let i = 4 * thread.x;
    run(work.given[i], work.given[i + 1], work.given[i + 2], work.given[i + 3], thread.x * RESULTS);
}
"""

SHADED = """
// A slot's texel is in the rows before the numbers.
struct Inputs : IInputs
{
    float4 numbers(int row) { return work.shared[16 + row]; }
    Coordinates coordinates(int set) { return {}; }
    float4 sample(int slot, Coordinates at) { return work.shared[slot]; }
    float3 position() { return 0; }
};

void run(float4 v, float4 l, float4 u, float4 _, uint first)
{
    let axes = TangentSpace.of(float3(0, 0, 1), float4(1, 0, 0, 1), 1);
    let p = shade(describe<Shader>(Inputs(), float4(1)), axes, v.xyz);
    let lobes = p.bsdf.lobes();
    let pdf = p.bsdf.brdf.pdf(p.surface, p.v, p.frame.to_local(l.xyz));
    work.results[first] = float4(p.scattered(l.xyz), pdf);
    work.results[first + 1].xyz = p.scattered(l.xyz * float3(1, 1, -1));
    work.results[first + 2].xyz = p.frame.to_world(p.bsdf.brdf.sample(p.surface, p.v, u.xyz));
    work.results[first + 3] = float4(lobes.diffuse + lobes.specular + lobes.coat, lobes.specular_roughness);
    work.results[first + 4].xyz = lobes.transmission;
    work.results[first + 5].xyz = p.frame.to_world(lobes.specular_direction);
    work.results[first + 6].xyz = p.bsdf.emitted();
}
"""


class Probe:
    def __init__(self, backend):
        self.backend = backend
        self.gpu = Gpu(backend)
        self.tables = AlbedoTables(self.gpu)
        self._pipeline = functools.cache(lambda unit: ComputePipeline(self.gpu.compile(unit)))

    def run(self, source, results, arguments, modules=(), shared=((0, 0, 0, 0),)):
        """Call the Slang function `run` with each row of up to four (N, <= 4) arrays."""
        count = max(len(np.atleast_2d(each)) for each in arguments)
        groups = math.ceil(count / 64)
        given = np.zeros((64 * groups, 4, 4), np.float32)
        for index, each in enumerate(arguments):
            given[:count, index, : np.shape(each)[-1]] = each
        text = f"{source}\nstatic const uint RESULTS = {results};\n{KERNEL}"
        pipeline = self._pipeline(Unit((Source(text),), ("compute",), modules))
        output = Buffer(64 * groups * results * 16, Usage.STORAGE)
        inputs = {"shared": np.float32(shared), "given": given}
        work = {name: self.gpu.buffer(data, Usage.STORAGE) for name, data in inputs.items()} | {
            "results": output
        }
        bindings = self.gpu.bind_all(pipeline.program, {"work": work, "tables": self.tables.values})
        commands = ComputePass("probe", (Dispatch(pipeline, bindings, (groups, 1, 1)),))
        read = self.gpu.run([commands, ReadBuffer("all", BufferRange(output, 0, output.size))])
        return read.arrays["all"].view("f4").reshape(-1, results, 4)[:count].astype(float)

    def shade(self, material, shading, v, l=(0, 0, 1), u=(0.5, 0.5, 0.5)):
        """All that a BRDF offers. Each map is read as its first texel, undecoded."""
        bound = bind(material, osh.Shading.of(shading), specialize=False)
        texels = np.ones((16, 4))
        for slot, texture in enumerate(bound.textures):
            texel = texture.image.pixels[0, 0]
            texels[slot, : len(texel)] = texel
        shared = np.concatenate([texels, self.tables.numbers(bound)])
        out = self.run(bound.shader.declaration() + SHADED, 7, (v, l, u), bound.shader.modules, shared)
        names = ("value", "transmitted", "sample", "albedo", "transmission", "direction", "emitted")
        colors = {name: out[:, index, :3] for index, name in enumerate(names)}
        return SimpleNamespace(**colors, pdf=out[:, 0, 3], roughness=out[:, 3, 3])

    def albedo(self, material, shading, views, alpha):
        """Reflected plus transmitted light: by quadrature of a lobe `alpha` wide, and by `lobes`."""
        rules = [twins.hemisphere(v, alpha, 48, 32) for v in views]
        l, weights = (np.stack(each) for each in zip(*rules, strict=True))
        out = self.shade(material, shading, np.repeat(views, l.shape[1], 0), l.reshape(-1, 3))
        integral = np.einsum("vn,vnc->vc", weights, (out.value + out.transmitted).reshape(l.shape))
        return integral, (out.albedo + out.transmission)[:: l.shape[1]]
