"""The built-in materials and terms, in far fewer shaders than their automatic cases would compile."""

from functools import partial

from oneshade.conformance import material_ranges, material_sweep, mode_ranges, mode_sweep, without_environment
from oneshade.hooks import CaseType
from oneshade.scene import Scene

_MATERIALS = ("pbr", "specular_glossiness", "blinn_phong", "ashikhmin_shirley", "conductor", "unlit")
_ROLES = ("masking", "distribution", "fresnel", "multiscatter", "diffuse", "coupling")
_MIXES = (
    ("smith_ggx_separable", "ggx", "dielectric", "turquin", "burley", "albedo_coupled"),
    ("smith_beckmann", "beckmann", "conductor", "kulla_conty", "lambert", "albedo_coupled"),
    ("smith_ggx_anisotropic", "ggx_anisotropic", "schlick", "none", "ashikhmin_shirley_diffuse", "none"),
    ("kelemen", "ggx", "schlick", "none", "oren_nayar", "fresnel_mix"),
    ("neumann", "ggx", "schlick", "none", "eon", "fresnel_mix"),
    ("schlick_disney", "ggx", "schlick", "none", "lambert", "fresnel_mix"),
    ("schlick_epic", "ggx", "schlick", "none", "lambert", "fresnel_mix"),
)
_IN_STUDIO = ("smith_beckmann",)
# Other names for the same structs.
_SAME = {
    "schlick_disney": ("masking/schlick_ibl",),
    "smith_ggx_anisotropic": ("masking/smith_ggx_correlated",),
}


def _mapped(name: str) -> list[Scene]:
    sweep = material_sweep(name)[-1]
    return [sweep, *material_ranges(sweep)]


def _terms_case(terms: dict[str, str]) -> CaseType:
    masking = terms["masking"]
    mode = "cook_torrance:" + ",".join(f"{role}={name}" for role, name in terms.items())
    covers = tuple(f"{role}/{name}" for role, name in terms.items()) + _SAME.get(masking, ())
    build = partial(_sweep, mode, masking in _IN_STUDIO)
    return CaseType(f"terms/{masking}", build, "A mix of terms", covers=covers)


def _sweep(mode: str, in_studio: bool) -> list[Scene]:
    sweep = mode_sweep(mode) if in_studio else without_environment(mode_sweep(mode))
    return [sweep, *mode_ranges(sweep)]


_SUMMARY = "Each parameter's range, with every map"
cases = [CaseType(f"material/{name}", partial(_mapped, name), _SUMMARY) for name in _MATERIALS]
cases += [_terms_case(dict(zip(_ROLES, mix, strict=True))) for mix in _MIXES]
