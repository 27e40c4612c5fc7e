"""The light from around, as patches of sky that each get a map of the scene's silhouette."""

from dataclasses import dataclass

import numpy as np

from oneshade.scene import Floats, transform

_SHARP = 0.015  # A patch that spreads over fewer radians is part of a sun or a lamp.
_MOST_SHARP = 12


@dataclass(frozen=True, eq=False)
class Patches:
    """Arrays with a row for each patch. The first `broad` cast shadows to blur, and the rest sharp ones."""

    middles: Floats
    spreads: Floats  # In radians.
    shares: Floats  # Of the irradiance from the environment's image, and of that from the rest.
    broad: int


def sky_patches(image: Floats | None, rotation: float, ambient: Floats | None, most: int) -> Patches:
    """The `directions` of an image's and of an even `SkyLight`, as at most `most` patches, a power of two."""
    skies: dict[tuple[int, int], Floats] = {}
    if image is not None:
        skies[1, 0] = image @ transform(rotation=(0, rotation, 0))[:3, :3].T
    if ambient is not None:
        skies[0, 1] = ambient
    each = most // len(skies)
    directions = np.concatenate([sky.reshape(each, -1, 3) for sky in skies.values()])
    middles, spreads = directions.mean(1), np.sqrt(directions.var(1).sum(1))
    middles /= np.linalg.norm(middles, axis=1, keepdims=True)
    shares = np.repeat(list(skies), each, 0) / each

    # A sun gives most of the light, and a few of its patches can stand for all.
    broad, sharp = np.flatnonzero(spreads >= _SHARP), np.flatnonzero(spreads < _SHARP)
    kept = min(len(sharp), _MOST_SHARP)
    shares[sharp] *= len(sharp) / max(kept, 1)
    order = np.concatenate([broad, sharp[((np.arange(kept) + 0.5) * len(sharp) / max(kept, 1)).astype(int)]])
    return Patches(middles[order], spreads[order], shares[order], len(broad))
