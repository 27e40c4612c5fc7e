import numpy as np
import pytest

from oneshade.pipeline import SkyCells


@pytest.mark.parametrize("width", [64, 1024])
def test_cells_hold_the_skys_light_and_are_picked_by_their_share_of_it(width):
    """The sky's radiance is 1 + y. That sums to 4 pi, and weighted by it, the mean of y is a third."""
    heights = np.cos((np.arange(width // 2) + 0.5) * 2 * np.pi / width)
    cells = SkyCells(np.broadcast_to(1 + heights[:, None, None], (width // 2, width, 3)).astype("f4"), 64)
    flux = cells.radiance((1, 0, 0)) * cells.solid_angles
    assert flux.sum() == pytest.approx(4 * np.pi, rel=1e-3)
    picked = cells.directions()[cells.picked(flux, 4096)]
    np.testing.assert_allclose(picked.mean(0), (0, 1 / 3, 0), atol=0.005)
