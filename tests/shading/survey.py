"""Every built-in term and mode at the same directions: `python -m shading.survey FILE.npz` saves them."""

import sys

import numpy as np

import oneshade as osh
import oneshade_shading
from oneshade.device import Gpu
from shading import twins
from shading.probe import Probe

ROUGHNESS = (0.045, 0.1, 0.3, 0.6, 1.0)
WIDTHS = [(r * r, r * r) for r in ROUGHNESS] + [(0.7, 0.045**2), (0.05, 0.4)]
COLOR = (0.9, 0.5, 0.1)
METALLIC = 0.4
SIGMA = 0.7
GOLD = oneshade_shading.METALS["gold"]
TERMS = {f"{term.role}/{term.name}": term for term in oneshade_shading.oneshade_terms()}

# How the kernel calls a term of each role.
_CALLS = {
    "distribution": "term.eval(h, alpha)",
    "masking": "4 * v.z * l.z * term.visibility(v, l, alpha)",
    "fresnel": "term.eval(s, s.base_color, c)",
    "multiscatter": "float3(term.gain(s.base_color, c).g, term.tint(s.base_color, c).g, 0)",
    "diffuse": "term.eval(s, v, l)",
    "coupling": "term.toward_eye(v.z, 0.3) * term.toward_light(l.z, c)",
}
_OTHERS = {
    "sheen": "D_Charlie(h, alpha.y) * V_Charlie(v, l, alpha.y) * l.z",
    "ggx_lobe": "DV_GGX(v, l, alpha.y) * l.z",
    "g1_ggx": "G1_GGX(v, alpha)",
    "exact_dielectric": "F_Dielectric(s.eta.x, c)",
}


def _terms_function():
    """One function that gives the value of every term, and then the others."""
    lines = []
    for term in TERMS.values():
        sigma = f"term.sigma = {SIGMA}; " if term.name in ("oren_nayar", "eon") else ""
        lines.append((f"{term.struct_name} term = {{}}; {sigma}", _CALLS[term.role]))
    lines += [("", call) for call in _OTHERS.values()]
    body = "".join(f"    {{ {setup}values[{n}] = {call}; }}\n" for n, (setup, call) in enumerate(lines))
    signature = (
        f"Surface s, float3 v, float3 l, float3 h, float c, float2 alpha, out float3 values[{len(lines)}]"
    )
    modules = dict.fromkeys(module.text for term in TERMS.values() for module in term.modules())
    return osh.Function("\n".join([*modules, f"void terms({signature})\n{{\n{body}}}"]), "terms")


_TERMS = _terms_function()

# With these, Cook-Torrance is a closed form.
GLTF = {"multiscatter": "none", "coupling": "fresnel_mix"}
MODES = {mode.name: mode.name for mode in oneshade_shading.oneshade_shading_modes()} | {
    "gltf": osh.Shading("cook_torrance", metallic_sharpen=1, **GLTF),
    "tabled": osh.Shading(
        "cook_torrance", distribution="beckmann", fresnel="dielectric", multiscatter="turquin", diffuse="eon"
    ),
}


def _pairs():
    """Directions at random, at the horizon, and at every distance from the mirror direction."""
    random = np.random.default_rng(3)
    v, l, off = twins.direction(random.uniform(0.01, 1, (3, 192)), random.uniform(0, 2 * np.pi, (3, 192)))
    v[::16] = twins.direction(np.geomspace(1e-3, 1, 12), np.arange(12))
    near = v * [-1, -1, 1] + np.geomspace(1e-5, 0.5, 192)[:, None] * off
    pairs = np.r_[v, v], np.r_[l, twins.unit(near)]
    return [each.astype(np.float32).astype(float) for each in pairs]


V, L = _pairs()
H = twins.unit(V + L).astype(np.float32).astype(float)
C = np.linspace(0.001, 1, len(V), dtype=np.float32).astype(float)


def terms(probe, v=V, l=L, h=H, c=C, alpha=(1, 1), eta=GOLD["eta"], k=GOLD["k"]):
    """The values of every term, from one shader. Each argument has one value or one for each row."""
    surface = {"base_color": COLOR, "k": k, "eta": eta, "metallic": 1, "roughness": np.sqrt(alpha)[..., 1]}
    out = _TERMS(surface, np.atleast_2d(v), l, h, c, alpha, backend=probe.backend).astype(float)
    return {name: out[:, n] for n, name in enumerate([*TERMS, *_OTHERS])}


def survey(probe):
    """Arrays of (width or roughness, pair of directions, channel), by name."""
    at_widths = [terms(probe, alpha=alpha) for alpha in WIDTHS]
    values = {name: np.stack([each[name] for each in at_widths]) for name in at_widths[0]}
    materials = [osh.Material(base_color=COLOR, metallic=METALLIC, roughness=r) for r in ROUGHNESS]
    for name, mode in MODES.items():
        values[name] = np.stack([osh.brdf(each, V, L, mode, probe.backend) for each in materials])
    return values


def assert_close(values, expected, name="", relative=1e-4):
    """Within the relative error, plus 1e-6 of the peak at that roughness."""
    expected = np.broadcast_to(expected, values.shape)
    allowed = relative * abs(expected) + 1e-6 * abs(expected).max((1, 2), keepdims=True) + 1e-30
    excess = abs(values - expected) / allowed
    worst = np.unravel_index(excess.argmax(), excess.shape)
    assert excess[worst] <= 1, f"{name} is {values[worst]}, not {expected[worst]}, at {worst}"


if __name__ == "__main__":
    np.savez(sys.argv[1], adapter=str(Gpu("vulkan").adapter), **survey(Probe("vulkan")))
