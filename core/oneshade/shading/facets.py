"""Reaches the microfacet terms within a shading mode, so that they can be measured alone."""

from oneshade.scene.models import Model
from oneshade.shading.specialization import Specialization, alias, loader

_ROLES = {"D": "distribution", "G": "masking"}


def facet_terms(mode: Model) -> Specialization | None:
    """Define `extern struct FacetTerms : IFacetTerms` for a shader of `mode`. None if it lacks them."""
    used = {name: mode.terms[role] for name, role in _ROLES.items() if role in mode.terms}
    types = {name: term.slang_name for name, term in used.items()}
    paths = [path for term in used.values() for path in mode.paths_of(term.struct_name.partition("<")[0])[:1]]
    if len(paths) < len(_ROLES):
        return None
    signature = "void load(Specimen specimen, float3 v, out Surface s, out D distribution, out G masking)"
    lines = [
        "var point = describe<Loader>(specimen, float4(1))",
        "s = point.surface",
        "point.brdf.prepare(s, v)",
    ]
    lines += [f"{role} = point.brdf.{path}" for role, path in zip(_ROLES.values(), paths, strict=True)]
    terms = Specialization(loader("OwnFacets", "IFacetTerms", types, signature, lines))
    return terms + alias("FacetTerms : IFacetTerms", "OwnFacets", imports=["oneshade.specimen"])
