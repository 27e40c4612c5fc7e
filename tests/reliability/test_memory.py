"""What a first picture costs in memory, in a process of its own."""

import subprocess
import sys

SCRIPT = """
import re, sys
import oneshade as osh

def megabytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10

scene = osh.load("sphere")
scene.environment = None
scene.lights = [osh.PointLight((x, 3, z), intensity=30) for x in (-3, 3) for z in (-3, 3)]
renderer = osh.Renderer(sys.argv[1], size=(16, 16), antialias=False)
before = megabytes("VmRSS")
renderer.render(scene)
print(megabytes("VmHWM") - before, megabytes("VmRSS") - before)
"""


def test_building_a_lighting_shader_takes_little_memory_and_keeps_less(backend):
    """A driver takes 150 MB if the functions that hand on a `Shaded` are not inlined for it."""
    done = subprocess.run([sys.executable, "-c", SCRIPT, backend], check=True, capture_output=True)
    peak, kept = map(int, done.stdout.split())
    assert peak < 110 and kept < 60, (peak, kept)
