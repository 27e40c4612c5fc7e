"""What is rendered. Units and axes are glTF's: metres, +Y up, candela and lux, linear colours."""

from oneshade.scene.camera import Camera, Lens
from oneshade.scene.environment import Environment
from oneshade.scene.items import FARTHEST, Items
from oneshade.scene.lights import DirectionalLight, HemisphereLight, Light, PointLight, SpotLight
from oneshade.scene.material import Material, Shading
from oneshade.scene.mesh import Mesh, too_far
from oneshade.scene.nodes import Node, Part
from oneshade.scene.scene import Scene
from oneshade.scene.texture import Image, Texture
from oneshade.scene.transforms import transform
from oneshade.scene.upright import stand_upright
from oneshade.scene.values import Floats, frozen, number, positive, vector

__all__ = [
    "FARTHEST",
    "Camera",
    "DirectionalLight",
    "Environment",
    "Floats",
    "HemisphereLight",
    "Image",
    "Items",
    "Lens",
    "Light",
    "Material",
    "Mesh",
    "Node",
    "Part",
    "PointLight",
    "Scene",
    "Shading",
    "SpotLight",
    "Texture",
    "frozen",
    "number",
    "positive",
    "stand_upright",
    "too_far",
    "transform",
    "vector",
]
