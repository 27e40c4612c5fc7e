"""Which extensions are understood, and what becomes of the others."""

from importlib.util import find_spec

from oneshade.errors import Error, warn
from oneshade_importers.gltf import schema

SUPPORTED = frozenset(
    {
        "EXT_mesh_gpu_instancing",
        "EXT_texture_webp",
        "KHR_animation_pointer",
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "KHR_materials_anisotropy",
        "KHR_materials_clearcoat",
        "KHR_materials_diffuse_transmission",
        "KHR_materials_dispersion",
        "KHR_materials_emissive_strength",
        "KHR_materials_ior",
        "KHR_materials_iridescence",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_sheen",
        "KHR_materials_specular",
        "KHR_materials_transmission",
        "KHR_materials_unlit",
        "KHR_materials_variants",
        "KHR_materials_volume",
        "KHR_mesh_quantization",
        "KHR_node_visibility",
        "KHR_texture_transform",
    }
)

# The extra that brings each decoder, and the decoder's module.
EXTRAS = {
    "EXT_meshopt_compression": ("meshopt", "meshopt"),
    "KHR_meshopt_compression": ("meshopt", "meshopt"),
    "KHR_texture_basisu": ("ktx2", "opengl_basisu"),
}

# Metadata, behaviour, and other encodings of what the file also holds plainly. These are prefixes.
INVISIBLE = (
    "AGI_",
    "EXT_feature_metadata",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "EXT_texture_avif",
    "FB_geometry_metadata",
    "FB_ngon_encoding",
    "KHR_audio",
    "KHR_implicit_shapes",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics",
    "KHR_xmp",
    "MSFT_audio",
    "MSFT_lod",
    "MSFT_packing",
    "MSFT_texture_dds",
    "OMI_",
    *EXTRAS,
)


def available(name: str) -> bool:
    return name in SUPPORTED or (name in EXTRAS and find_spec(EXTRAS[name][1]) is not None)


def require(name: str) -> None:
    if available(name):
        return
    if name in EXTRAS:
        raise Error(f"It needs {name}. Install the decoder with: pip install 'oneshade[{EXTRAS[name][0]}]'")
    raise Error(f"It requires the extension {name}, which is not supported. Export the model without it.")


def check_header(header: schema.Header) -> None:
    asset = header.asset
    if str(asset.version).partition(".")[0] != "2" or asset.min_version != "2.0":
        version = asset.version if asset.min_version == "2.0" else asset.min_version
        raise Error(f"It is glTF {version}, and only 2.0 can be read. Export it as glTF 2.0.")
    for name in header.extensions_required:
        require(name)


def warn_of_ignored(header: schema.Header, file: str) -> None:
    if ignored := sorted(
        name for name in set(header.extensions_used) - SUPPORTED if not name.startswith(INVISIBLE)
    ):
        warn(f"{file} is drawn without {', '.join(ignored)}: not supported, so the picture may differ.")
