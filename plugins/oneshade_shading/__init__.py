"""The built-in materials, shading modes, terms, lights and deformers."""

from typing import Any

from oneshade.hooks import DeformerType, LightType, MaterialType, ShadingType, TermType, hookimpl
from oneshade_shading.explorer import oneshade_plugin_importers as oneshade_plugin_importers
from oneshade_shading.measured import MEASURED
from oneshade_shading.measured import oneshade_cases as oneshade_cases
from oneshade_shading.measured import oneshade_material_importers as oneshade_material_importers

# At 650, 550 and 450 nm, from refractiveindex.info (CC0): Johnson and Christy 1972 and 1974, Rakić 1995.
METALS = {
    "iron": {"eta": (2.911, 2.950, 2.584), "k": (3.089, 2.932, 2.767)},
    "copper": {"eta": (0.238, 1.007, 1.240), "k": (3.626, 2.582, 2.393)},
    "gold": {"eta": (0.156, 0.424, 1.383), "k": (3.602, 2.472, 1.915)},
    "aluminium": {"eta": (1.558, 1.015, 0.633), "k": (7.712, 6.627, 5.454)},
    "silver": {"eta": (0.052, 0.060, 0.040), "k": (4.409, 3.597, 2.648)},
}

_COOK_TORRANCE = "__exported import oneshade.cook_torrance;"
_TOO_BRIGHT = {"energy": "It has no 1/π."}
_LEGACY = _TOO_BRIGHT | {"reciprocity": "The highlight has no cosine."}
_NOT_SMITH = {"weak furnace": "It is not Smith's masking for any distribution."}


def _material(name: str, summary: str, **rest: Any) -> MaterialType:
    return MaterialType(name, "materials.slang", summary=summary, **rest)


def _matte(name: str, summary: str, **rest: Any) -> ShadingType:
    return ShadingType(name, "modes.slang", summary=summary, exact_lobes=True, **rest)


def _term(role: str, name: str, summary: str, source: str = "terms.slang", **rest: Any) -> TermType:
    return TermType(name, source, role=role, summary=summary, **rest)


@hookimpl
def oneshade_materials() -> list[MaterialType]:
    return [
        _material("pbr", "glTF's metallic-roughness material, with its extensions.", lossless=True),
        _material("specular_glossiness", "glTF's older material: diffuse colour, specular colour and gloss."),
        _material(
            "blinn_phong",
            "Albedo, specular strength and shininess.",
            struct="BlinnPhongMaterial",
            shading="blinn_phong",
        ),
        _material(
            "ashikhmin_shirley",
            "One roughness along the tangent and another across it.",
            struct="AshikhminShirleyMaterial",
            shading="ashikhmin_shirley",
        ),
        _material(
            "conductor",
            "A metal, by name or by its complex index of refraction.",
            struct="ConductorMaterial",
            options={"fresnel": "conductor"},
            presets={"metal": METALS},
        ),
        _material("unlit", "A colour that no light changes.", struct="UnlitMaterial", shading="unlit"),
        MEASURED,
    ]


@hookimpl
def oneshade_shading_modes() -> list[ShadingType]:
    return [
        ShadingType(
            "cook_torrance",
            _COOK_TORRANCE,
            summary="Microfacets over a diffuse body, made of terms that can each be replaced.",
            terms={
                "distribution": "ggx",
                "masking": "smith_ggx_correlated",
                "fresnel": "schlick",
                "multiscatter": "kulla_conty",
                "diffuse": "lambert",
                "coupling": "albedo_coupled",
            },
            breaks={"reciprocity": "Clearcoat, sheen and transmission are weighted toward the eye alone."},
            lossless=True,
            exact_lobes=True,
        ),
        _matte("lambert", "Matte, in the base colour.", lossless=True),
        _matte("unlit", "The base colour and emission, whatever the light."),
        ShadingType("phong", "phong.slang", summary="A normalised highlight about the mirror direction."),
        ShadingType("blinn_phong", "phong.slang", summary="A normalised highlight about the half vector."),
        ShadingType(
            "ashikhmin_shirley", "phong.slang", summary="Anisotropic Phong, with its own diffuse term."
        ),
        _matte("legacy_lambert", "Fixed-function Lambert.", breaks=_TOO_BRIGHT),
        ShadingType("legacy_phong", "phong.slang", summary="Fixed-function Phong.", breaks=_LEGACY),
        ShadingType(
            "legacy_blinn_phong", "phong.slang", summary="Fixed-function Blinn-Phong.", breaks=_LEGACY
        ),
    ]


@hookimpl
def oneshade_terms() -> list[TermType]:
    return [
        _term("distribution", "ggx", "Trowbridge-Reitz, with long tails.", _COOK_TORRANCE),
        _term(
            "distribution",
            "ggx_anisotropic",
            "GGX with Burley's anisotropy over every surface.",
            suggests={"masking": "smith_ggx_anisotropic"},
        ),
        _term("distribution", "beckmann", "Gaussian slopes.", suggests={"masking": "smith_beckmann"}),
        _term("masking", "smith_ggx_correlated", "Smith's height-correlated term for GGX.", _COOK_TORRANCE),
        _term(
            "masking",
            "smith_ggx_anisotropic",
            "The same, named for unequal widths.",
            _COOK_TORRANCE,
            struct="SmithGgxCorrelated",
            suggests={"distribution": "ggx_anisotropic"},
        ),
        _term("masking", "smith_ggx_separable", "Smith's term for GGX, each direction by itself."),
        _term(
            "masking",
            "smith_beckmann",
            "Smith's term for Beckmann, in Walter's fit.",
            suggests={"distribution": "beckmann"},
        ),
        _term("masking", "kelemen", "A cheap stand-in for V-shaped grooves.", breaks=_NOT_SMITH),
        _term("masking", "neumann", "The smaller of the two cosines.", breaks=_NOT_SMITH),
        _term("masking", "schlick_disney", "Schlick's fit, with k = α/2.", breaks=_NOT_SMITH),
        _term(
            "masking",
            "schlick_ibl",
            "The same, as Karis names it.",
            struct="SchlickDisney",
            breaks=_NOT_SMITH,
        ),
        _term("masking", "schlick_epic", "Schlick's fit, with k = (r + 1)²/8.", breaks=_NOT_SMITH),
        _term("fresnel", "schlick", "Schlick's fifth power.", _COOK_TORRANCE),
        _term("fresnel", "dielectric", "Exact, for the surface's index of refraction."),
        _term("fresnel", "conductor", "Exact, for a metal's complex index.", presets={"metal": METALS}),
        _term("multiscatter", "kulla_conty", "A broad, reciprocal lobe for later bounces.", _COOK_TORRANCE),
        _term(
            "multiscatter",
            "turquin",
            "Brightens the specular lobe.",
            breaks={"reciprocity": "The gain depends on the view alone."},
        ),
        _term("multiscatter", "none", "One bounce only.", struct="NoMultiscatter", lossless=False),
        _term(
            "diffuse",
            "lambert",
            "Equally bright from every side.",
            _COOK_TORRANCE,
            struct="LambertDiffuse",
            lossless=True,
        ),
        _term(
            "diffuse",
            "burley",
            "Disney's, with retro-reflection when rough.",
            breaks={"energy": "Rough surfaces gain light at grazing angles."},
        ),
        _term(
            "diffuse",
            "oren_nayar",
            "Rough Lambertian facets, one bounce.",
            breaks={"energy": "It gains up to 1.5% at grazing angles."},
        ),
        _term(
            "diffuse",
            "eon",
            "Oren-Nayar that keeps its energy.",
            "__exported import oneshade.eon;",
            breaks={"reciprocity": "Under a specular layer it is weighted toward the eye alone."},
            lossless=True,
        ),
        _term(
            "diffuse",
            "ashikhmin_shirley_diffuse",
            "Darkens toward the horizon, to make room for the highlight.",
            "phong.slang",
            suggests={"coupling": "none"},
            lossless=False,
        ),
        _term("coupling", "none", "The body is left as it is.", struct="NoCoupling", lossless=False),
        _term("coupling", "albedo_coupled", "The body gets all that the highlight leaves.", _COOK_TORRANCE),
        _term(
            "coupling",
            "fresnel_mix",
            "glTF's formula: the body is weighted by 1 - F.",
            breaks={"energy": "Smooth surfaces gain light at grazing angles."},
            lossless=False,
        ),
    ]


@hookimpl
def oneshade_lights() -> list[LightType]:
    summaries = {
        "point": "Shines all around from a position, in candela.",
        "spot": "A point light that fades between two angles from its axis.",
        "directional": "Parallel light, in lux.",
        "rect": "A rectangle that glows on one side, in nits.",
        "hemisphere": "One radiance from above the horizon, and another from below.",
    }
    return [
        LightType(name, "lights.slang", struct=f"{name.title()}Light", summary=summary)
        for name, summary in summaries.items()
    ]


@hookimpl
def oneshade_deformers() -> list[DeformerType]:
    return [
        DeformerType("skin", "deformers.slang", summary="Moves each vertex with a blend of joints."),
        DeformerType("morph", "deformers.slang", summary="Adds weighted offsets to each vertex."),
    ]
