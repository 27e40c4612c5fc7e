"""What is rendered. Units and axes are glTF's: metres, +Y up, candela and lux, linear colours."""

from oneshade.scene.animation import Pose, Rig
from oneshade.scene.camera import Camera, Lens
from oneshade.scene.clip import Clip
from oneshade.scene.environment import Environment
from oneshade.scene.items import FARTHEST, Items
from oneshade.scene.lights import DirectionalLight, HemisphereLight, Light, PointLight, RectLight, SpotLight
from oneshade.scene.material import Material, Shading
from oneshade.scene.mesh import CORNERS, Arrays, BadMesh, DeformedMesh, Mesh, Topology, too_far
from oneshade.scene.nodes import Node, Part, plain_material
from oneshade.scene.relief import Relief, looks_like_normals, takes_relief
from oneshade.scene.scene import Scene
from oneshade.scene.skin import Joints
from oneshade.scene.table import Table
from oneshade.scene.texture import Filter, Image, Texture, Wrap
from oneshade.scene.texture_sets import texture_set
from oneshade.scene.tiles import tile_files
from oneshade.scene.transforms import invertible, transform, world_transforms
from oneshade.scene.upright import stand_upright
from oneshade.scene.values import Floats, frozen, number, positive, vector

__all__ = [
    "CORNERS",
    "FARTHEST",
    "Arrays",
    "BadMesh",
    "Camera",
    "Clip",
    "DeformedMesh",
    "DirectionalLight",
    "Environment",
    "Filter",
    "Floats",
    "HemisphereLight",
    "Image",
    "Items",
    "Joints",
    "Lens",
    "Light",
    "Material",
    "Mesh",
    "Node",
    "Part",
    "PointLight",
    "Pose",
    "RectLight",
    "Relief",
    "Rig",
    "Scene",
    "Shading",
    "SpotLight",
    "Table",
    "Texture",
    "Topology",
    "Wrap",
    "frozen",
    "invertible",
    "looks_like_normals",
    "number",
    "plain_material",
    "positive",
    "stand_upright",
    "takes_relief",
    "texture_set",
    "tile_files",
    "too_far",
    "transform",
    "vector",
    "world_transforms",
]
