import numpy as np

import oneshade as osh

NEGATIONS = "float4 negations(float2 x) { return float4(exp(-(x + x * x)), -(-(x - 3) + x) * x); }"


def test_a_negated_sum_of_vectors_is_negated_whole(backend):
    x = np.array([0.5, 2])
    found = osh.Function(NEGATIONS, "negations")(x, backend=backend)
    np.testing.assert_allclose(found, [*np.exp(-(x + x * x)), *-3 * x], rtol=1e-4)
