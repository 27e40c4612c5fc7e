"""All that a pipeline, or a pass of several steps, is built from. Commands are in `oneshade.device`."""

from oneshade.render.arrays import array_size, upload
from oneshade.render.backward import EnvironmentPart, GradientSums, Tracking
from oneshade.render.caching import Cache, remembered
from oneshade.render.device_scene import SceneData
from oneshade.render.device_scene.batches import Batch, Batches, DrawList
from oneshade.render.device_scene.environment import EnvironmentImage, packed_radiance, resized, unresized
from oneshade.render.device_scene.instances import DrawLayout, Instances
from oneshade.render.device_scene.lights import Lights, light_kinds
from oneshade.render.device_scene.maps import fitted_size, linear_pixels
from oneshade.render.device_scene.materials import MaterialLayout, Materials
from oneshade.render.device_scene.meshes import MeshGroup
from oneshade.render.device_scene.pooled_maps import PooledMaps
from oneshade.render.display import Encoding, display_steps, mean_pass, tonemap_of
from oneshade.render.graph import BufferSpec, ImageSpec, Over, Resources, Run, Sorted, Step, Task
from oneshade.render.ground import SkyLight, ground_height, sky_light
from oneshade.render.inputs import FrameInputs, Pipeline
from oneshade.render.meshes import MeshPass
from oneshade.render.outputs import OutputGroup, output_groups
from oneshade.render.passes import Pass
from oneshade.render.pyramid import halving_passes
from oneshade.render.shaders import Shaders
from oneshade.render.sky import SkyCells
from oneshade.render.view import Boxes, camera_dtype, in_view, pack_camera
from oneshade.shading.binding import MaterialInstance, Shader, VertexNeeds, bind
from oneshade.shading.specialization import Specialization, alias, constant, constants, source
from oneshade_slang import Derivative, Source, Struct, Unit, reflect
from oneshade_slang import cache as disk_cache

__all__ = [
    "Batch", "Batches", "Boxes", "BufferSpec", "Cache", "Derivative", "DrawLayout", "DrawList", "Encoding",
    "EnvironmentImage", "EnvironmentPart", "FrameInputs", "GradientSums", "ImageSpec", "Instances", "Lights",
    "MaterialInstance", "MaterialLayout", "Materials", "MeshGroup", "MeshPass", "OutputGroup", "Over", "Pass",
    "Pipeline", "PooledMaps", "Resources", "Run", "SceneData", "Shader", "Shaders", "SkyCells", "SkyLight",
    "Sorted", "Source", "Specialization", "Step", "Struct", "Task", "Tracking", "Unit", "VertexNeeds",
    "alias", "array_size", "bind", "camera_dtype", "constant", "constants", "disk_cache", "display_steps",
    "fitted_size", "ground_height", "halving_passes", "in_view", "light_kinds", "linear_pixels", "mean_pass",
    "output_groups", "pack_camera", "packed_radiance", "reflect", "remembered", "resized", "sky_light",
    "source", "tonemap_of", "unresized", "upload",
]  # fmt: skip
