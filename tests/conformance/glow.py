"""Materials that only glow, so that their pictures do not change with the lighting."""

import oneshade as osh

WGSL = "float wgsl() { __target_switch { case wgsl: return 1; default: return 0; } }"
GLOW = """struct %s : IMaterial {
    %s
    Point point;
    void describe(inout Surface s) {
        s.base_color = 0;
        s.specular = 0;
        s.emission = 0.5 + 0.3 * sin(point.position);
        %s
    }
};"""
CELLS = "let c = int3(floor(point.position * 2)); s.emission = ((c.x + c.y + c.z) & 1) == 0 ? 0.8 : 0.1;"
DIMMED = "s.emission *= 1 - 0.2 * wgsl();"
# Each is its fields, and what it does. All but the first two are wrong in WGSL.
MATERIALS = {
    "glow": ("", ""),
    "cells": ("", CELLS),
    "dim_cells": ("", CELLS + DIMMED),
    "mid_range": ("[Param(0.2, 0, 1)] float knob;", f"if (knob > 0.6 && knob < 0.7) {DIMMED}"),
    "far_range": ("[Param(2, 0, 500)] float knob;", f"if (knob > 300 && knob < 350) {DIMMED}"),
    "negative_uv": ("", f"if (point.uv.x < 0) {DIMMED}"),
}


@osh.hookimpl
def oneshade_materials():
    return [
        osh.MaterialType(name, WGSL + GLOW % (name.title().replace("_", ""), *parts))
        for name, parts in MATERIALS.items()
    ]
