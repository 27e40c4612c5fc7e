"""The short forms of tests/soak.py, each in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import soak

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]


def run(code):
    # The validation layer keeps records of its own, which would be taken for a leak.
    variables = os.environ | {"ONESHADE_VALIDATE": "0"}
    command = [sys.executable, "-c", f"from soak import *\n{code}"]
    return subprocess.run(
        command, cwd=Path(soak.__file__).parent, env=variables, capture_output=True, text=True
    )


@pytest.mark.parametrize(("check", "count"), [("renderers", 8), ("models", 30), ("frames", 400)])
def test_memory_and_handles_stay_flat(backend, check, count, tmp_path):
    done = run(f"{check}({backend!r}, Path({str(tmp_path)!r}), {count})")
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


BRANCHING = """
import oneshade as osh

BLUR = '''struct Blur : IPixelPass {
    [Param(2, 0, 9)] float radius;
    [Param(1, 0, 1)] float on;
    Image radiance;
    Image depth;
    float4 shade(Pixel p) {
        if (on < 0.5)
            return radiance[p.xy];
        var sum = float4(0);
        for (int i = -int(radius); i <= int(radius); i++)
            sum += sin(radiance.sample(p.uv + float2(0.01 * i, 0))) * length(p.position(depth[p.xy + i].r));
        return sum / (2 * radius + 1);
    }
};'''

class Plugin:
    @osh.hookimpl
    def oneshade_passes(self):
        return [osh.PassType("blur", BLUR)]

osh.register(Plugin())
scene, renderer = osh.load("sphere"), osh.Renderer(size=SIZE, passes=["blur"])
stays_flat(lambda _: renderer.render(scene), 40)
"""


def test_a_pass_that_branches_on_its_parameters_is_not_compiled_again_for_every_frame():
    done = run(BRANCHING)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


DRAWING = """
import numpy as np
from oneshade import device
from oneshade_slang import Source, Unit

SHADER = '''
[shader("vertex")] float4 vertex(uint i : SV_VertexID) : SV_Position { return covering_triangle(i); }
[shader("fragment")] float4 fragment(float4 at : SV_Position) : SV_Target {
    var x = at.x + SUM;
    if (LAST.y > 5) { [ForceUnroll] for (int i = 0; i < 8; i++) x = tan(x) + atan(x + i); }
    return x;
}'''
names = [f"numbers{index}" for index in range(COUNT)]
text = "".join(f"cbuffer {name}_block {{ float4 {name}; }};" for name in names)
text += SHADER.replace("SUM", " + ".join(f"{name}.x" for name in names)).replace("LAST", names[-1])
gpu = device.Gpu(BACKEND)
program = gpu.compile(Unit((Source(text),), ("vertex", "fragment")))
blocks = {f"{name}_block": gpu.buffer(np.ones(4, "f4"), device.Usage.UNIFORM) for name in names}
target = device.Texture((1, 1), device.Format.RGBA32F, device.Usage.ATTACHMENT).level()
pipeline = device.RasterPipeline(program, targets=(device.ColorTarget(device.Format.RGBA32F),))
draw = device.Draw(pipeline, gpu.bind_all(program, {"globals": blocks}), 3)
commands = [device.RenderPass("draw", (device.Attachment(target),), (draw,)), device.ReadTexture("x", target)]
stays_flat(lambda _: gpu.run(commands), 60)
assert gpu.run(commands).arrays["x"].flat[0] == 0.5 + COUNT
"""


@pytest.mark.parametrize("count", [1, 4], ids=["leak", "crash"])
def test_a_users_own_shader_may_branch_on_any_uniform_buffer(backend, count):
    done = run(f"BACKEND, COUNT = {backend!r}, {count}\n{DRAWING}")
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


def test_a_leak_would_be_seen():
    assert "AssertionError" in run("kept = []\nstays_flat(lambda _: kept.append(b'x' * 2**20), 20)").stderr


def test_threads_and_spawned_processes_give_the_same_pixels(backend, tmp_path):
    soak.parallel(backend, tmp_path, 8)
