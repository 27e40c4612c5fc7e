from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oneshade as osh
from oneshade.function.devices import MOST_CALLS
from oneshade.physics import directions

UP = (0, 0, 1)
COLOR = np.array([0.2, 0.5, 0.9])


def matte(**parameters):
    return osh.Material("pbr", shading="lambert", base_color=COLOR, **parameters)


def hemisphere(*shape):
    random = np.random.default_rng(0)
    return directions(random.uniform(0.01, 1, shape), random.uniform(0, 360, shape))


@pytest.mark.parametrize("count", [0, 1, 65, 2 * MOST_CALLS + 3])
def test_every_direction_gets_its_own_value(backend, count):
    l = hemisphere(count)
    value = osh.brdf(matte(), l[::-1], l, backend=backend)
    assert (value.shape, value.dtype) == ((count, 3), np.float32)
    np.testing.assert_allclose(value, COLOR * l[:, 2:] / np.pi, rtol=1e-5)


def test_directions_broadcast_and_need_not_be_unit_vectors(backend):
    v, l = hemisphere(4, 1), hemisphere(5)
    table = osh.brdf("pbr", v, l, backend=backend)
    assert table.shape == (4, 5, 3)
    np.testing.assert_allclose(
        osh.brdf("pbr", 7 * v[2, 0], (l[3] / 9).tolist(), backend=backend), table[2, 3], 1e-5
    )


def test_nothing_is_reflected_below_the_horizon(backend):
    below = [(0, 0, -1), (1, 0, 0), (0, 0, 0)]
    assert not osh.brdf("pbr", below, UP, backend=backend).any()
    assert not osh.brdf("pbr", UP, below, backend=backend).any()
    assert not osh.albedo("pbr", below, backend=backend).any()


def test_the_albedo_of_one_rough_bounce_has_its_closed_form(backend):
    mu = np.array([1, 0.5, 0.1, 0.02])
    white = osh.Material("pbr", metallic=1, roughness=1)
    albedo = osh.albedo(white, directions(mu, 30), "cook_torrance:multiscatter=none", backend)
    np.testing.assert_allclose(albedo[:, 0], 1 - mu * np.log(1 + 1 / mu), atol=1e-3)


def test_samples_carry_their_density_and_average_to_the_albedo(backend):
    material, v = osh.Material("pbr", base_color=COLOR, metallic=0.5, roughness=0.3), directions(0.4, 20)
    l, pdf, weight = osh.sample_brdf(
        material, v, np.random.default_rng(0).random((50_000, 3)), backend=backend
    )
    np.testing.assert_allclose(osh.brdf_pdf(material, v, l, backend=backend), pdf, rtol=1e-4)
    np.testing.assert_allclose(osh.brdf(material, v, l, backend=backend), weight * pdf[:, None], rtol=1e-4)
    four_sigma = 4 * weight.std(0).max() / np.sqrt(len(l))
    np.testing.assert_allclose(
        weight.mean(0, float), osh.albedo(material, v, backend=backend), atol=four_sigma
    )


def test_an_edit_shows_in_the_next_call(backend):
    material = matte()
    before = osh.brdf(material, UP, UP, backend=backend)
    material.base_color = COLOR / 2
    np.testing.assert_allclose(osh.brdf(material, UP, UP, backend=backend), before / 2, rtol=1e-6)


def test_maps_are_read_at_uv(backend):
    material = matte(base_color_map=np.array([[[0.25] * 3, [1.0] * 3]]))
    for u, texel in ((0.25, 0.25), (0.75, 1)):
        value = osh.brdf(material, UP, UP, backend=backend, uv=(u, 0.5))
        np.testing.assert_allclose(value, texel * COLOR / np.pi, rtol=1e-3)
    with pytest.raises(osh.Error, match=r"base_color_map.*uv="):
        osh.brdf(material, UP, UP, backend=backend)


def test_threads_get_their_own_answers(backend):
    def head_on(grey):
        return osh.brdf(osh.Material("pbr", base_color=grey), UP, UP, "lambert", backend)[0]

    greys = np.linspace(0, 1, 40)
    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_allclose(list(threads.map(head_on, greys)), greys / np.pi, rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: osh.brdf("pbr", (0, 1), UP), r"v must have shape \(\.\.\., 3\)"),
        (lambda: osh.brdf("pbr", UP, [UP, (0, 1)]), "l must be an array"),
        (lambda: osh.brdf("pbr", UP, "up"), "l must hold real numbers"),
        (lambda: osh.brdf("pbr", UP, [UP, (0, np.nan, 1)]), r"l\[1\] is"),
        (lambda: osh.brdf("pbr", np.ones((2, 3)), np.ones((3, 3))), "do not broadcast"),
        (lambda: osh.brdf(osh.Shading("lambert"), UP, UP), "material must be"),
        (lambda: osh.brdf("pbr", UP, UP, "lambrt"), "Did you mean 'lambert'"),
        (lambda: osh.brdf("pbr", UP, UP, backend="vulcan"), "Did you mean 'vulkan'"),
        (lambda: osh.sample_brdf("pbr", UP, (0, 0, 2)), "from 0 to 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(osh.Error, match=message):
        call()


def test_the_browser_integrates_a_step_at_a_time_to_the_same_albedo():
    np.testing.assert_allclose(osh.albedo(matte(), (1, 0, 1), backend="browser"), COLOR, rtol=2e-3)
