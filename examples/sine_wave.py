"""A deformer that runs a wave along x. Use it as mesh.deformed("wave", height=0.2, phase=0.5)."""

import oneshade as osh

WAVE = """struct Wave : IDeformer {
    [Param(0.1, 0, 10)] float height;
    [Param(1, 0.5, 100)] float wavelength;
    [Param(0, -1000, 1000)] float phase;  // In waves, so that adding 1 makes a loop.

    void deform(inout MeshVertex vertex) {
        let angle = 2 * PI * (vertex.position.x / wavelength - phase);
        let slope = 2 * PI * height / wavelength * cos(angle);
        vertex.position.y += height * sin(angle);
        // Around a vertex the wave is a shear, which tilts tangents one way and normals the other.
        vertex.tangent.y += slope * vertex.tangent.x;
        vertex.normal.x -= slope * vertex.normal.y;
    }
};"""


@osh.hookimpl
def oneshade_deformers():
    return [osh.DeformerType("wave", WAVE, summary="A sine wave along x")]
