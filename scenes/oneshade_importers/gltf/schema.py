"""The parts of glTF's JSON that are read, with the specification's defaults."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, field

from oneshade.errors import Error

Index = Annotated[int, Meta(ge=0, le=1 << 48)]
Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Vec4 = tuple[float, float, float, float]
Attributes = dict[str, Index]
Animated = list[float] | dict[int, float] | None  # A whole property, some elements of it, or its rest.
T = TypeVar("T")

# A material's vectors that are not (1, 1, 1) where they are left out.
_VECTOR_DEFAULTS = {
    **dict.fromkeys(("baseColorFactor", "diffuseFactor"), (1, 1, 1, 1)),
    **dict.fromkeys(("emissiveFactor", "sheenColorFactor"), (0, 0, 0)),
    "offset": (0, 0),
    "scale": (1, 1),
}


class Object(msgspec.Struct, rename="camel", frozen=True, gc=False):
    pass


class Extensions(msgspec.Struct, frozen=True, gc=False):
    """Fields are named as the extensions are."""


class Buffer(Object, frozen=True):
    byte_length: Index
    uri: str | None = None


class Meshopt(Object, frozen=True):
    buffer: Index
    byte_length: Index
    byte_stride: Annotated[int, Meta(ge=1, le=256)]
    count: Index
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Index = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Extensions, frozen=True):
    EXT_meshopt_compression: Meshopt | None = None
    KHR_meshopt_compression: Meshopt | None = None


class BufferView(Object, frozen=True):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0
    extensions: ViewExtensions = ViewExtensions()


class SparseArray(Object, frozen=True):
    buffer_view: Index
    byte_offset: Index = 0
    component_type: Literal[5121, 5123, 5125] = 5125


class Sparse(Object, frozen=True):
    count: Index
    indices: SparseArray
    values: SparseArray


class Accessor(Object, frozen=True):
    component_type: Literal[5120, 5121, 5122, 5123, 5124, 5125, 5126]
    count: Index
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Draco(Object, frozen=True):
    buffer_view: Index
    attributes: Attributes


class VariantMapping(Object, frozen=True):
    material: Index
    variants: tuple[Index, ...]


class VariantMappings(Object, frozen=True):
    mappings: tuple[VariantMapping, ...] = ()


class PrimitiveExtensions(Extensions, frozen=True):
    KHR_draco_mesh_compression: Draco | None = None
    KHR_materials_variants: VariantMappings = VariantMappings()


class Primitive(Object, frozen=True):
    attributes: Attributes
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: tuple[Attributes, ...] = ()
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Named(Object, frozen=True, kw_only=True):
    name: str | None = None


class Mesh(Named, frozen=True):
    primitives: tuple[Primitive, ...] = ()
    weights: tuple[float, ...] = ()


class LightReference(Object, frozen=True):
    light: Index


class Instancing(Object, frozen=True):
    attributes: Attributes


class Visibility(Object, frozen=True):
    visible: bool = True


class NodeExtensions(Extensions, frozen=True):
    KHR_lights_punctual: LightReference | None = None
    EXT_mesh_gpu_instancing: Instancing | None = None
    KHR_node_visibility: Visibility = Visibility()


class Node(Named, frozen=True):
    children: tuple[Index, ...] = ()
    mesh: Index | None = None
    skin: Index | None = None
    camera: Index | None = None
    matrix: Annotated[tuple[float, ...], Meta(min_length=16, max_length=16)] | None = None
    translation: Vec3 = (0, 0, 0)
    rotation: Vec4 = (0, 0, 0, 1)
    scale: Vec3 = (1, 1, 1)
    weights: tuple[float, ...] = ()
    extensions: NodeExtensions = NodeExtensions()


class Scene(Named, frozen=True):
    nodes: tuple[Index, ...] = ()


class Skin(Object, frozen=True):
    joints: Annotated[tuple[Index, ...], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class Pointer(Object, frozen=True):
    pointer: str = ""


class TargetExtensions(Extensions, frozen=True):
    KHR_animation_pointer: Pointer = Pointer()


class Target(Object, frozen=True):
    path: str
    node: Index | None = None
    extensions: TargetExtensions = TargetExtensions()


class Channel(Object, frozen=True):
    sampler: Index
    target: Target


class Curve(Object, frozen=True):
    input: Index
    output: Index
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class Animation(Named, frozen=True):
    channels: tuple[Channel, ...] = ()
    samplers: tuple[Curve, ...] = ()


class Perspective(Object, frozen=True):
    yfov: float
    znear: float = 0
    zfar: float | None = None


class Orthographic(Object, frozen=True):
    ymag: float
    znear: float
    zfar: float


class Camera(Named, frozen=True):
    perspective: Perspective | None = None
    orthographic: Orthographic | None = None


class Spot(Object, frozen=True):
    inner_cone_angle: float = 0
    outer_cone_angle: float = 0.7853981633974483


class Light(Object, frozen=True):
    type: Literal["point", "spot", "directional"]
    color: Vec3 = (1, 1, 1)
    intensity: float = 1
    range: float = 0
    spot: Spot = Spot()


class Image(Named, frozen=True):
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Object, frozen=True):
    mag_filter: int = 9729
    min_filter: int = 9987
    wrap_s: int = 10497
    wrap_t: int = 10497


class Source(Object, frozen=True):
    source: Index | None = None


class TextureExtensions(Extensions, frozen=True):
    EXT_texture_webp: Source = Source()
    KHR_texture_basisu: Source = Source()


class Texture(Source, frozen=True):
    sampler: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Object, frozen=True):
    offset: Vec2 = (0, 0)
    rotation: float = 0
    scale: Vec2 = (1, 1)
    tex_coord: Index | None = None


class TextureInfoExtensions(Extensions, frozen=True):
    KHR_texture_transform: TextureTransform = TextureTransform()


class TextureInfo(Object, frozen=True):
    index: Index
    tex_coord: Index = 0
    extensions: TextureInfoExtensions = TextureInfoExtensions()


class Lights(Object, frozen=True):
    lights: tuple[Light, ...] = ()


class Variants(Object, frozen=True):
    variants: tuple[Named, ...] = ()


class RootExtensions(Extensions, frozen=True):
    KHR_lights_punctual: Lights = Lights()
    KHR_materials_variants: Variants = Variants()


class Asset(Object, frozen=True):
    version: str | float = "2.0"
    min_version: str = "2.0"


class Header(Object, frozen=True):
    """What decides whether the rest can be read at all."""

    asset: Asset
    extensions_used: tuple[str, ...] = ()
    extensions_required: tuple[str, ...] = ()


class Gltf(Header, frozen=True):
    accessors: tuple[Accessor, ...] = ()
    animations: tuple[Animation, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    cameras: tuple[Camera, ...] = ()
    images: tuple[Image, ...] = ()
    materials: list[dict[str, Any]] = field(default_factory=list)  # Read by the tables in materials.py.
    meshes: tuple[Mesh, ...] = ()
    nodes: tuple[Node, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    scene: Index = 0
    scenes: tuple[Scene, ...] = ()
    skins: tuple[Skin, ...] = ()
    textures: tuple[Texture, ...] = ()
    extensions: RootExtensions = RootExtensions()


def changed(given: T, values: Mapping[str, Animated]) -> T:
    """An object, or a material's JSON, with values at their dotted paths. None changes nothing."""
    if not any(values.values()):
        return given
    json = msgspec.to_builtins(given)
    try:
        for path, value in values.items():
            if value:
                holder, (*keys, last) = json, path.split(".")
                for key in keys:
                    holder = holder.setdefault(key, {})
                if isinstance(value, dict):
                    value = with_elements(holder.get(last) or _VECTOR_DEFAULTS.get(last, (1, 1, 1)), value)
                holder[last] = value if len(value) > 1 else value[0]
        return msgspec.convert(json, type(given), strict=False)
    except (AttributeError, TypeError, msgspec.ValidationError) as error:
        raise Error(f"An animation's pointer to {' or '.join(values)} does not fit what is there.") from error


def with_elements(vector: Sequence[float], elements: Mapping[int, float]) -> list[float]:
    if max(elements) >= len(vector):
        raise Error(f"An animation points to element {max(elements)} of {len(vector)} numbers.")
    return [elements.get(index, number) for index, number in enumerate(vector)]
