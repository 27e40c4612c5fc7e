"""The multiscatter terms against the random walk: `python -m shading.walk` prints the table in the manual."""

import itertools

import numpy as np

import oneshade as osh
from shading import twins
from shading.probe import Probe

TERMS = ("kulla_conty", "turquin", "none")

WALK = osh.Function("walk.slang", "walk")


def walks(probe, f0, roughness, v, l):
    """For each l, one walk's estimates of the BRDF times the cosine and of the albedo."""
    surface, seeds = {"base_color": f0, "roughness": roughness}, 2 * np.arange(len(l))
    return [each.astype(float) for each in WALK(surface, v, l, seeds, backend=probe.backend)]


def albedo(probe, f0, roughness, v, count=1 << 17):
    return walks(probe, f0, roughness, v, np.tile((0, 0, 1), (count, 1)))[1].mean(0)


def errors(probe, f0, roughness, mu):
    """Of each term and channel: its albedo less the walk's, and the integral of the BRDFs' difference."""
    v = twins.direction(mu)
    l, weights = twins.hemisphere(v, (roughness**2,) * 2, 12, 6)
    truth = walks(probe, f0, roughness, v, np.tile(l, (1024, 1)))[0].reshape(1024, -1, 3).mean(0)
    metal = osh.Material(base_color=f0, metallic=1, roughness=roughness)
    gaps = [osh.brdf(metal, v, l, f"cook_torrance:multiscatter={name}") - truth for name in TERMS]
    return [(weights @ gap, weights @ abs(gap)) for gap in gaps]


if __name__ == "__main__":
    device, cases = Probe("vulkan"), itertools.product((0.25, 0.5, 0.75, 1), (0.1, 0.4, 0.7, 1))
    table = abs(np.array([errors(device, (0.5, 0.9, 1), *case) for case in cases]))
    for name, (albedos, shapes) in zip(TERMS, table.transpose(1, 2, 0, 3), strict=True):
        print(f"| `{name}` |", *(f"{x.mean():.3f} | {x.max():.3f} |" for x in (albedos, shapes)))
