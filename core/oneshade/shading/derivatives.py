"""What every derivative of a shader keeps to."""

LOOP_BOUNDS = (16, 64, 256, 1024)
"""The turns that a derivative makes room for in a loop of unknown length. Each is tried in turn."""

SEE_THROUGH = frozenset({"Transmits", "Solid", "Scatters", "ThinWall", "Opacity"})
"""The marks of parameters that decide what shows through a surface. Those have no gradient."""
