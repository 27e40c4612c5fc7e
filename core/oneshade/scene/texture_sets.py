"""The images of a material library's folder, told apart by their names."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from oneshade import inputs
from oneshade.errors import Error
from oneshade.files import StrPath
from oneshade.scene.texture import Image, Texture

# The words for each role, best first. "packed" is occlusion, roughness and metallic in one image.
_WORDS = {
    "base_color_map": ("basecolor", "basecolour", "albedo", "color", "colour", "col", "diffuse", "diff"),
    "roughness_map": ("roughness", "rough"),
    "gloss_map": ("glossiness", "gloss", "smoothness"),
    "metallic_map": ("metallic", "metalness", "metal"),
    "occlusion_map": ("ambientocclusion", "occlusion", "ao"),
    "normal_map": ("normalgl", "normaldx", "normal", "normals", "nor", "nrm", "nrm16", "norm"),
    "height_map": ("height", "displacement", "disp16", "disp", "bump16", "bump"),
    "emissive_map": ("emissive", "emission"),
    "opacity_map": ("opacity", "alpha"),
    "packed": ("occlusionroughnessmetallic", "orm", "arm"),
    "unused": ("preview", "thumb", "thumbnail", "specular", "spec", "refl", "reflection", "cavity", "mask"),
}
_ROLES = {word: (role, rank) for role, words in _WORDS.items() for rank, word in enumerate(words)}
_SUFFIXES = (".png", ".tif", ".tiff", ".tga", ".webp", ".jpg", ".jpeg", ".bmp", ".exr")


def texture_set(folder: StrPath, **placement: Any) -> dict[str, Any]:
    """`pbr`'s parameters for the images in a folder. `placement` goes to each `Texture`."""
    files, flipped = _choose(Path(folder).expanduser())
    if "normal_map" in files:
        files.pop("height_map", None)
    if "roughness_map" in files or "packed" in files:
        files.pop("gloss_map", None)
    for file in files.values():
        inputs.admit(file)  # Here, since a confinement does not reach other threads.
    with ThreadPoolExecutor() as pool:
        images = dict(zip(files, pool.map(Image.load, files.values()), strict=True))
    values: dict[str, Any] = {role: Texture(image, **placement) for role, image in images.items()}
    if packed := values.pop("packed", None):
        values = dict.fromkeys(("occlusion_map", "roughness_map", "metallic_map"), packed) | values
    if "metallic_map" not in values:
        values["metallic"] = 0
    if "base_color_map" in values:
        values["base_color"] = 1
    return values | ({"normal_flip_y": True} if flipped else {})


def _choose(folder: Path) -> tuple[dict[str, Path], bool]:
    """The best file for each role, and whether the normal map's green points down, as in DirectX."""
    try:
        inputs.admit(folder)
        paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in _SUFFIXES]
        paths = [path for path in paths if path.is_file() or not path.exists()]  # A pipe would never end.
    except (OSError, ValueError) as error:
        raise Error(f"Cannot list the folder {folder}: {getattr(error, 'strerror', error)}.") from error
    named = {path: re.findall(r"[a-z0-9]+", path.stem.lower()) for path in paths if path.name[0] != "."}
    best: dict[str, tuple[tuple[bool, int, int], Path]] = {}
    for path, words in named.items():
        # The last word counts, and not if it is in the set's own name, as in rusty_metal_diff.
        shared = len(named) > 1 and all(set(words) & _ROLES.keys() <= set(other) for other in named.values())
        split = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", path.stem)
        known = [word for word in words if word in _ROLES] or [
            w.lower() for w in split if w.lower() in _ROLES
        ]
        if not known or (shared and set(known) & set(words)) or _ROLES[known[-1]][0] == "unused":
            continue
        role, rank = _ROLES[known[-1]]
        score = (bool({"dx", "directx", "normaldx"} & set(words)), rank, _SUFFIXES.index(path.suffix.lower()))
        if role in best and best[role][0] == score:
            raise Error(
                f"Both {best[role][1].name} and {path.name} in {folder} could be the {role}. Keep one."
            )
        best[role] = min(best.get(role, (score, path)), (score, path))
    if not best:
        raise Error(f"No image in {folder} is named as a map is, such as NAME_color.png or NAME_normal.png.")
    return {role: path for role, (_, path) in best.items()}, "normal_map" in best and best["normal_map"][0][0]
