import numpy as np

import oneshade as osh

GRADE = """struct Grade : IPixelPass {
    [Param(1, 0, 1)] float strength;
    Table3D lut;  // From the red, green and blue that a display is sent, to those that it gets instead.
    Image color;

    float4 shade(Pixel p) {
        let before = color[p.xy];
        // Black and white are at the centres of the first and last texels.
        let size = float3(lut.size);
        let after = lut.sample((before.rgb * (size - 1) + 0.5) / size).rgb;
        return float4(lerp(before.rgb, after, strength), before.a);
    }
};"""


def teal_and_orange(side=17):
    """A LUT that cools the shadows and warms the highlights."""
    blue, green, red = np.indices((side, side, side)) / (side - 1)
    rgb = np.stack([red, green, blue], axis=-1)
    brightness = rgb.mean(axis=-1, keepdims=True)
    return (rgb - np.sin(2 * np.pi * brightness) * (0.1, -0.01, -0.1)).clip(0, 1)


@osh.hookimpl
def oneshade_passes():
    summary = "Colour grading through a 3D look-up table."
    return [osh.PassType("grade", GRADE, writes="color", summary=summary, tables={"lut": teal_and_orange()})]
