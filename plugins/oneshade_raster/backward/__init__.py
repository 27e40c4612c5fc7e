"""The rasteriser, run backward: from the gradient of radiance to those of materials and lights."""
