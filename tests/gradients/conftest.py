import numpy as np
import pytest

import oneshade as osh
from oneshade.gradients.variables import variables_of

SIDE = 48


@pytest.fixture(scope="session")
def renderer(backend):
    """Without anti-aliasing, radiance is float32, so its differences are precise."""
    with osh.Renderer(backend, size=(SIDE, SIDE), antialias=1, outputs="radiance") as renderer:
        yield renderer


@pytest.fixture
def errors(renderer):
    """How far each gradient is from differences of pictures, along a seeded direction."""

    def measure(scene, wrt, step=0.01, **options):
        before = {name: getattr(renderer, name) for name in options}
        renderer.configure(**options)
        try:
            random, found = np.random.default_rng(0), {}
            weights = random.uniform(0, 1, (*renderer.size[::-1], 3))
            gradients = renderer.backward(scene, weights, wrt)
            for variable, gradient in zip(variables_of(wrt, scene), gradients, strict=True):
                value, held, parameter = variable.get(), variable.held(), variable.parameter
                assert gradient.shape == value.shape
                if parameter.numeric:
                    change = step * random.uniform(0.5, 1, value.shape) * np.maximum(abs(value), 1)
                    ends = [(value + sign * change).clip(parameter.low, parameter.high) for sign in (-1, 1)]
                else:  # Uneven, so that a gradient in the wrong texel shows, and large for float16.
                    change = 4 * step * np.sign(gradient) * (random.random(value.shape) < 0.3)
                    ends = [value - change, value + change]
                pictures = []
                for end in ends:
                    variable.set(end)
                    pictures.append(renderer.render(scene).radiance.astype(float))
                variable.hold(held)
                terms = (pictures[1] - pictures[0]) * weights
                # Where gains and losses cancel, the error is taken against a tenth of their sizes.
                size = max(abs(terms.sum()), 0.1 * abs(terms).sum())
                gap = abs((gradient * (ends[1] - ends[0])).sum() - terms.sum())
                found[f"{len(found)} {variable.name}"] = gap / size if size else gap and np.inf
            return found
        finally:
            renderer.configure(**before)

    return measure
