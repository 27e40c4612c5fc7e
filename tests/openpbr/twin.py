"""The albedo of an opaque, isotropic OpenPBR surface in float64, with the approximations that Adobe chose.

Weights are applied as the specification has them, so that white keeps all light.
"""

from types import SimpleNamespace

import numpy as np

import oneshade as osh

_nodes, _weights = np.polynomial.legendre.leggauss(16)
HEIGHTS = (_nodes + 1) / 2
SHARES = _weights * HEIGHTS  # Of diffuse light, at each of those cosines.
AZIMUTHS = np.pi * (np.arange(24) + 0.5) / 24
FACETS = 610


def fresnel(eta, c):
    g = np.sqrt(eta**2 - 1 + c**2)
    return ((g - c) / (g + c)) ** 2 * (1 + ((c * (g + c) - 1) / (c * (g - c) + 1)) ** 2) / 2


def edge_tinted(f0, tint, c):
    def schlick(c):
        return f0 + (1 - f0) * (1 - c) ** 5

    dip = c * (1 - c) ** 6 / (1 / 7 * (6 / 7) ** 6)
    return (schlick(c) - dip * schlick(1 / 7) * (1 - tint)).clip(0, 1)


def first_bounce(cosines, roughness):
    """For each view and each GGX facet that it sees: v.h, l.z, and the share of light that is not masked."""
    alpha, mu = max(roughness, 0.045) ** 2, cosines[:, None]
    sine, index = np.sqrt(1 - mu**2), np.arange(FACETS)
    wx, wz = np.array([alpha * sine, mu]) / np.hypot(alpha * sine, mu)
    z = 1 - (index + 0.5) / FACETS * (1 + wz)
    across = np.sqrt(1 - z**2) * np.exp(2j * np.pi * (index * 377 + 0.5) / FACETS)
    h = np.array([alpha * (wx + across.real), alpha * across.imag, wz + z])
    h /= np.linalg.norm(h, axis=0)
    c = h[0] * sine + h[2] * mu
    height = (2 * c * h[2] - mu).clip(0, 1)
    return c, height, 2 * height / (height + np.sqrt(alpha**2 + (1 - alpha**2) * height**2)) / FACETS


def rough_diffuse(color, sigma, cosines):
    """The EON BRDF times pi, from each view toward each of the heights."""

    def oren_nayar(views):
        a, b = views[:, None, None], HEIGHTS[:, None]
        s = np.sqrt((1 - a**2) * (1 - b**2)) * np.cos(AZIMUTHS)
        shape = 1 + sigma * s / np.where(s > 0, np.maximum(a, b), 1)
        return shape.mean(-1) / (1 + (0.5 - 2 / (3 * np.pi)) * sigma)

    first, lost = oren_nayar(cosines), 1 - oren_nayar(HEIGHTS) @ SHARES + 1e-12
    mean_lost = lost @ SHARES
    later = color**2 * (1 - mean_lost) / mean_lost / (1 - color * mean_lost)
    return color * first[..., None] + later * np.outer(1 - first @ SHARES, lost)[..., None]


def albedo(given, cosines, fuzz_albedo):
    """RGB for each cosine of the view. `fuzz_albedo` is that of the fuzz alone, in white."""
    defaults = {name: each.default for name, each in osh.Material("openpbr").model.parameters.items()}
    p = SimpleNamespace(**{name: np.array(value, float) for name, value in (defaults | given).items()})
    coat, metal, color = p.coat_weight, p.base_metalness, p.base_weight * p.base_color

    widened = min(1, p.specular_roughness**4 + (1 - 1 / p.coat_ior) * p.coat_roughness**4) ** 0.25
    roughness = (1 - coat) * p.specular_roughness + coat * widened
    ratio = p.specular_ior / (1 - coat + coat * p.coat_ior)
    amplitude = np.sqrt(p.specular_weight) * abs(ratio - 1) / (ratio + 1)
    eta = (1 + amplitude) / (1 - amplitude)

    def crossing(c):
        path = 1 / np.sqrt(1 - (1 - c[..., None] ** 2) / p.coat_ior**2)
        return 1 - coat + coat * p.coat_color ** (path / 2)

    c, height, unmasked = first_bounce(cosines, roughness)
    leaving = unmasked[..., None] * crossing(height)
    lost = SHARES * (1 - first_bounce(HEIGHTS, roughness)[2].sum(1))
    mean_metal = SHARES @ edge_tinted(color, p.specular_color, HEIGHTS[:, None])
    conductor = (leaving * edge_tinted(color, p.specular_color, c[..., None])).sum(1)
    conductor += np.outer(1 - unmasked.sum(1), mean_metal**2 * (lost @ crossing(HEIGHTS)) / lost.sum())

    highlight = p.specular_color * (leaving * fresnel(eta, c)[..., None]).sum(1)
    body = SHARES @ (rough_diffuse(p.base_color, p.base_diffuse_roughness, cosines) * crossing(HEIGHTS))
    dielectric = highlight + (1 - (unmasked * fresnel(eta, c)).sum(1, keepdims=True)) * p.base_weight * body
    base = metal * p.specular_weight * conductor + (1 - metal) * dielectric

    mean_highlight, if_smooth = SHARES @ fresnel(eta, HEIGHTS), SHARES @ fresnel(p.coat_ior, HEIGHTS)
    if_rough = 1 - (1 - if_smooth) / p.coat_ior**2
    smoothness = (1 - roughness) * (metal + (1 - metal) * mean_highlight)
    returned = if_rough + smoothness * (if_smooth - if_rough)
    mean_base = metal * p.specular_weight * mean_metal + (1 - metal) * (color + (1 - color) * mean_highlight)
    darkening = 1 + coat * p.coat_darkening * ((1 - returned) / (1 - mean_base * returned) - 1)

    c, _, unmasked = first_bounce(cosines, p.coat_roughness)
    gloss = coat * (unmasked * fresnel(p.coat_ior, c)).sum(1, keepdims=True)
    coated = gloss + (1 - gloss) * darkening * crossing(cosines) * base
    fuzz = p.fuzz_weight * fuzz_albedo
    return fuzz * p.fuzz_color + (1 - fuzz) * coated
