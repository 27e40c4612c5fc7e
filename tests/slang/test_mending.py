import numpy as np

import oneshade as osh

CHOICE = "float4 choose(bool c, int2 a) { return float4(select(c, a, -a), select(c, float2(1, 2), 0)); }"
NEGATIONS = "float4 negations(float2 x) { return float4(exp(-(x + x * x)), -(-(x - 3) + x) * x); }"


def test_a_negated_sum_of_vectors_is_negated_whole(backend):
    x = np.array([0.5, 2])
    found = osh.Function(NEGATIONS, "negations")(x, backend=backend)
    np.testing.assert_allclose(found, [*np.exp(-(x + x * x)), *-3 * x], rtol=1e-4)


def test_one_flag_selects_between_vectors(backend):
    """The validation layers refuse this as Slang writes it."""
    found = osh.Function(CHOICE, "choose")([True, False], (3, 4), backend=backend)
    np.testing.assert_array_equal(found, [[3, 4, 1, 2], [-3, -4, 0, 0]])
