"""The materials and looks of a MaterialX document."""

from functools import cached_property
from pathlib import Path

import numpy as np

from oneshade.errors import Error, unknown
from oneshade.files import StrPath
from oneshade.folder import Folder
from oneshade.hooks import MaterialType
from oneshade.scene import Material, Scene, Texture
from oneshade.scene import Node as SceneNode
from oneshade_openpbr.materialx import package
from oneshade_openpbr.materialx.document import Element, parse, read
from oneshade_openpbr.materialx.images import Images
from oneshade_openpbr.materialx.looks import assigned
from oneshade_openpbr.materialx.nodes import Node, apply, constant
from oneshade_openpbr.materialx.package import NeedsPackage
from oneshade_openpbr.materialx.patterns import patterned
from oneshade_openpbr.materialx.plain import split
from oneshade_openpbr.materialx.reader import SURFACES, Reader, Shader, is_material
from oneshade_openpbr.materialx.surfaces import Surface, displaced, translated


class Document:
    """A file, whose images and includes must lie in its folder, or under `root`."""

    def __init__(self, path: Path, root: StrPath | None = None) -> None:
        self._path, self._folder = path, Folder(path, root)
        self._images = Images(self._folder)
        self._own = parse(read(path))
        self._is_whole = not self._own.all("xi:include") and not package.is_old(self._own)

    @cached_property
    def whole(self) -> Element:
        """With what it includes, in the current version."""
        return self._own if self._is_whole else package.read_whole(self._path, self._folder)

    def material(self, wanted: str | None = None) -> Material:
        """A plain OpenPBR material needs no package. `wanted` chooses among several."""
        try:
            return self._material(Reader(self._images, []), self._own, wanted)
        except Error as error:
            if self._is_whole and not self._own.all("nodedef") and not isinstance(error, NeedsPackage):
                raise  # The package would mend nothing.
            package.require(error)
        definitions = [package.Definitions(self.whole), package.Definitions.standard()]
        return self._material(Reader(self._images, definitions), self.whole, wanted)

    def _material(self, reader: Reader, root: Element, wanted: str | None) -> Material:
        chosen = _chosen(root, wanted)
        surface = self._surface(reader, chosen)
        values, computed = split(surface, self._images)
        if computed and not reader.definitions:
            name, node = computed.popitem()
            raise NeedsPackage(f"Its {name.removesuffix('_map')} is fed by {node}.")
        if reader.met_exposed and (computed or reader.met_pattern):
            surface = self._surface(Reader(self._images, reader.definitions, expose=True), chosen)
            values, computed = split(surface, self._images)

        type: str | MaterialType = surface.type
        if computed:
            type, values = patterned(surface.type, values, computed, self._images)
        if computed.keys() & {"opacity", "geometry_opacity"}:
            surface.settings.setdefault("alpha_mode", "blend")
        if (colors := values.get("base_color_map")) and colors.image.has_alpha and _may_have_holes(surface):
            values.setdefault("opacity_map", Texture(np.ones((1, 1))))  # Or else that alpha would serve.
        return Material(type, name=chosen.name, **surface.settings, **values)

    def _surface(self, reader: Reader, chosen: Element) -> Surface:
        shader = reader.shader_of(chosen)
        if shader.node.kind != "surfacematerial":
            return translated(reader, shader)
        if not (front := reader.shader(shader, "surfaceshader")):
            raise Error(f"There is no surfaceshader for {chosen}.")
        surface = translated(reader, front)
        if back := reader.shader(shader, "backsurfaceshader"):
            if back != front:
                raise Error(f"A material has one surface for both sides, and its back is {back.node}.")
            surface.settings["double_sided"] = True
        try:
            return displaced(surface, _height(reader, shader))
        except Error as error:
            if not reader.definitions:
                raise NeedsPackage(str(error)) from error
            self._images.warn(f"The displacement of {chosen} is left out. {error}")
            return surface


def load_look(path: Path, scene: Scene, look: str | None, root: StrPath | None) -> dict[SceneNode, Material]:
    document = Document(path, root)
    names = assigned(document.whole, scene, look)
    materials = {name: document.material(name) for name in dict.fromkeys(names.values())}
    return {node: materials[name] for node, name in names.items()}


def _chosen(root: Element, wanted: str | None) -> Element:
    nodes = [each for each in root.children if each.kind not in ("nodedef", "input", "output")]
    materials = [each for each in nodes if is_material(each) and each.kind != "volumematerial"]
    graphs = [each for each in root.all("nodegraph") if not each["nodedef"]]
    materials = materials or [each for graph in graphs for each in graph.all("surfacematerial")]
    surfaces = [each for each in nodes if each.kind in SURFACES]
    others = [each for each in nodes if each["type"] == "surfaceshader"]
    found = {each.name: each for each in materials or surfaces or others}
    if wanted is not None:
        if not (chosen := found.get(wanted) or found.get(str(wanted).rpartition(":")[2])):
            raise unknown("material", wanted, found)
        return chosen
    if not found:
        raise Error("It has no material and no surface.")
    if len(found) > 1:
        raise Error(f"It has several materials. Choose one with material=: {', '.join(list(found)[:20])}.")
    return next(iter(found.values()))


def _height(reader: Reader, material: Shader) -> Node:
    """How far a material's surface is moved along its normal."""
    if not (shader := reader.shader(material, "displacementshader")):
        return constant(0)
    port = shader.node.inputs.get("displacement")
    type = "vector3" if port and port["type"] == "vector3" else "float"
    inputs = reader.inputs(shader, {"displacement": type, "scale": "float"})
    height = inputs.get("displacement", constant(0, type))
    height = height if type == "float" else apply("extract", "float", height, constant(2, "integer"))
    return apply("multiply", "float", height, inputs.get("scale", 1))


def _may_have_holes(surface: Surface) -> bool:
    opacity = surface.inputs.get("opacity") or surface.inputs.get("geometry_opacity") or constant(1)
    return not opacity.equals(1) or surface.settings.get("alpha_mode", "opaque") != "opaque"
