"""Runs the shipped Slang over arrays, with as few shaders as will do."""

from types import SimpleNamespace

import numpy as np

import oneshade as osh
from oneshade import physics
from oneshade.pipeline import bind
from shading import twins

SHADED = osh.Function(
    """
    import oneshade.specimen;

    struct Offered { float3 value; float3 transmitted; float3 albedo; float3 transmission; };

    Offered offered(Specimen specimen, float3 v, float3 l)
    {
        let p = specimen.seen_from(v);
        let lobes = p.bsdf.lobes();
        let albedo = lobes.diffuse + lobes.specular + lobes.coat;
        return { p.scattered(l), p.scattered(l * float3(1, 1, -1)), albedo, lobes.transmission };
    }
    """,
    "offered",
)


class Probe:
    def __init__(self, backend):
        self.backend = backend

    def shade(self, material, shading, v, l=(0, 0, 1)):
        """What a BRDF offers, with a row for each direction."""
        probe = physics.Probe([bind(material, osh.Shading.of(shading), specialize=False)], self.backend)
        found = probe.call(SHADED, np.atleast_2d(v), l)
        return SimpleNamespace(**{name: values[0].astype(float) for name, values in found.items()})

    def albedo(self, material, shading, views, alpha):
        """Reflected plus transmitted light: by quadrature of a lobe `alpha` wide, and by `lobes`."""
        rules = [twins.hemisphere(v, alpha, 48, 32) for v in views]
        l, weights = (np.stack(each) for each in zip(*rules, strict=True))
        out = self.shade(material, shading, np.repeat(views, l.shape[1], 0), l.reshape(-1, 3))
        integral = np.einsum("vn,vnc->vc", weights, (out.value + out.transmitted).reshape(l.shape))
        return integral, (out.albedo + out.transmission)[:: l.shape[1]]
