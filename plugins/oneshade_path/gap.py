"""How far a raster pipeline's picture is from the path tracer's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.conformance import find_regions, variation
from oneshade.errors import Error
from oneshade.render import Frame, Renderer, checked
from oneshade.scene import Scene

_DEFAULTS: dict[str, Any] = {"size": (320, 180), "samples": 256}
# Errors in a pixel darker than this share of the mean are measured against that share.
_DARK = 0.1


@dataclass(frozen=True)
class Gap:
    """Two frames, and their difference over the `judged` pixels: those on a surface, away from its edges.

    Each figure is a fraction of the path-traced radiance. `bias` is the error of the mean, `mean` the
    mean of the absolute errors, and `tail` the error that 1% of the pixels exceed. `noise` is what
    `mean` would be for a perfect rasteriser, because the path tracer has not converged.
    """

    raster: Frame
    path: Frame
    judged: NDArray[np.bool_]
    errors: NDArray[np.float32]  # Each pixel's, in its worst channel; 0 where it is not judged.
    bias: float
    mean: float
    tail: float
    noise: float

    def picture(self) -> NDArray[np.uint8]:
        """RGBA: the raster frame, the path-traced one, and `errors` from black to white at 25%."""
        heat = np.clip(12 * self.errors[..., None] - (0, 1, 2), 0, 1)
        shown = (255 * np.dstack([heat, self.judged])).round().astype(np.uint8)
        return np.hstack([self.raster.color, self.path.color, shown])


def measure_gap(scene: Scene, backend: str | None = None, **options: Any) -> Gap:
    """Render a scene both ways, through the centres of its pixels. `options` are a `Renderer`'s."""
    if not isinstance(scene, Scene):
        raise Error(f"measure_gap takes an osh.Scene, not a {type(scene).__name__}. osh.load opens files.")
    own, given = (
        {k: v for k, v in checked(each).items() if v is not None} for each in (scene.options, options)
    )
    if given.get("pipeline") == "path":
        raise Error("Name a raster pipeline to compare with the path tracer, or none.")
    if own.get("pipeline") == "path":
        del own["pipeline"]
    shot = variation(scene)
    shot.options = _DEFAULTS | own | given | {"antialias": 1, "outputs": ("color", "radiance")}
    with Renderer(backend) as renderer:
        judged = find_regions(
            shot, lambda scenes: [renderer.render(each).outputs for each in scenes]
        ).interior
        if not judged.any():
            raise Error("No pixel shows a surface away from its edges. Try a larger size.")
        raster = renderer.render(shot)
        path = renderer.render(variation(shot, pipeline="path"))
        # A second estimate, with other numbers, shows how much of the difference is noise.
        again = renderer.render(variation(shot, pipeline="path", seed=shot.options.get("seed", 0) ^ 1))

    first, second, drawn = (frame.radiance[judged].astype(float) for frame in (path, again, raster))
    truth = (first + second) / 2
    level = max(truth.mean(), 1e-30)
    errors = np.zeros(judged.shape, np.float32)
    errors[judged] = np.abs(drawn - truth).max(1) / np.maximum(truth.max(1), _DARK * level)
    bias, mean, noise = (
        each.mean() / level for each in (drawn - truth, abs(drawn - truth), abs(first - truth))
    )
    return Gap(raster, path, judged, errors, bias, mean, float(np.quantile(errors[judged], 0.99)), noise)
