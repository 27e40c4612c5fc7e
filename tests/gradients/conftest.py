import numpy as np
import pytest

from oneshade.gradients.variables import variables_of
from oneshade.render import option_names

SIDE = 48
# An albedo table is made anew for each value of some numbers. Its 16 bits would drown a smaller step.
TABLE_STEP = 0.03


@pytest.fixture
def renderer(shared_renderer, backend):
    """Without anti-aliasing, radiance is float32, so its differences are precise."""
    renderer, usual = shared_renderer(backend), {"size": (SIDE, SIDE), "antialias": 1, "outputs": "radiance"}
    renderer.configure(**dict.fromkeys(option_names()) | usual)
    return renderer


@pytest.fixture
def errors(renderer):
    """How far each gradient is from one central difference of pictures, along a seeded direction."""

    def measure(scene, wrt, step=0.01, **options):
        renderer.configure(**options)
        random, found, sizes = np.random.default_rng(0), {}, []
        weights = random.uniform(0, 1, (*renderer.size[::-1], 3))
        gradients = renderer.backward(scene, weights, wrt)

        def weighted(variable, value):
            variable.set(value)
            return renderer.render(scene).radiance.astype(float) * weights

        for variable, gradient in zip(variables_of(wrt, scene), gradients, strict=True):
            value, held, parameter = variable.get(), variable.held(), variable.parameter
            assert gradient.shape == value.shape
            if parameter.numeric:
                reach = max(step, TABLE_STEP) if variable.is_numerical else step
                change = reach * random.uniform(0.5, 1, value.shape) * np.maximum(abs(value), 1)
                low, high = ((value + sign * change).clip(parameter.low, parameter.high) for sign in (-1, 1))
            else:  # Uneven, so that a gradient in the wrong texel shows, and large for float16.
                change = 4 * step * np.sign(gradient) * (random.random(value.shape) < 0.3)
                low, high = (value - change).clip(0), (value + change).clip(0)
            behind, ahead = weighted(variable, low), weighted(variable, high)
            terms, predicted = ahead - behind, (gradient * (high - low)).sum()
            variable.hold(held)

            gap = abs(predicted - terms.sum())
            # Where gains and losses cancel, the error is taken against a tenth of their sizes.
            sizes.append(max(abs(terms.sum()), 0.1 * abs(terms).sum()))
            found[f"{len(found)} {variable.name}"] = gap / sizes[-1] if sizes[-1] else gap and np.inf
        assert any(sizes), "No parameter changes the picture, so nothing was compared."
        return found

    return measure
