"""What a plugin can offer, and the hooks that it offers them through.

Every hook returns descriptions and is called once, before any device exists. Order has no
effect: a name offered twice is an error that names both plugins.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import pluggy

from oneshade.plumbing.sources import caller, is_built_in, locate, plugins_in

if TYPE_CHECKING:
    import click
    from numpy.typing import ArrayLike

    from oneshade_slang import Source
    from oneshade_slang.source import Defines, Folders

# These classes are built on this module, so it knows them only by name.
Adapter: TypeAlias = Any
Device: TypeAlias = Any
FrameInputs: TypeAlias = Any
Gpu: TypeAlias = Any
Material: TypeAlias = Any
Measure: TypeAlias = Any
Pair: TypeAlias = Any
Pipeline: TypeAlias = Any
Scene: TypeAlias = Any
Step: TypeAlias = Any

hookspec = pluggy.HookspecMarker("oneshade")
hookimpl = pluggy.HookimplMarker("oneshade")


@dataclass(frozen=True, eq=False)
class SlangType:
    """A name for a Slang struct.

    `source` is Slang text or the path of a file; it is None for a struct of the library. It is compiled with
    the `include` folders and the macros of `defines`. Paths are relative to the plugin's Python file.
    The struct is the name in PascalCase unless `struct` says otherwise. `presets` gives names to sets of
    parameter values: `{"metal": {"gold": {"eta": ..., "k": ...}}}` allows `metal="gold"`.
    `tables` gives table fields their default values, as arrays or paths; without one a table is white.
    `parameters` gives a declared parameter another `name`, `default`, `low` or `high`, and for the lab
    a `label`, a `layer` as its heading, a `soft_range`, and a `control` of "integer" or "toggle".
    `mesh_attributes` has the attribute that a `[MeshAttribute]` field reads, if that is not its own name.
    `breaks` maps each physical law that the model is known to break to the reason. `lossless`
    says whether a white surface must return all light; multiscatter and coupling terms must by default.
    A stylised mode, which overrides `lit` or `finish`, says that it is not `physical`.
    `exact_lobes` says that a BRDF has `lobes` of its own, which saves compiling a kernel to find that out.
    """

    name: str
    source: str | Path | None = None
    _: KW_ONLY
    struct: str = ""
    summary: str = ""
    include: Folders = ()
    defines: Defines = field(default_factory=dict)
    presets: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    tables: Mapping[str, Any] = field(default_factory=dict)
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    mesh_attributes: Mapping[str, str] = field(default_factory=dict)
    breaks: Mapping[str, str] = field(default_factory=dict)
    lossless: bool | None = None
    physical: bool = True
    exact_lobes: bool = False
    origin: tuple[str, int] = field(default_factory=caller, repr=False)

    @property
    def struct_name(self) -> str:
        return self.struct or self.name.title().replace("_", "").replace("-", "")

    @cached_property
    def slang_name(self) -> str:
        """How generated code names the struct. A suffix tells a user's from any other of that name."""
        from oneshade_slang.names import suffix

        users = [module for module in self.modules() if not is_built_in(module)]
        return re.sub(r"^\w+", rf"\g<0>{suffix(users[0])}", self.struct_name) if users else self.struct_name

    def modules(self) -> tuple[Source, ...]:
        """The source as it is now, for the compiler."""
        if self.source is None:
            return ()
        module = locate(self.source, self.origin, self.include, self.defines)
        plugins_in(module)[self.name] = self.struct_name
        return (module,)

    def configured(self, include: Folders = (), defines: Defines | None = None) -> Self:
        """A copy with more include folders, which come after its own, and more macros, which win."""
        from oneshade_slang.source import listed

        folders, macros = (*listed(self.include), *listed(include)), {**self.defines, **(defines or {})}
        return replace(self, include=folders, defines=macros)


@dataclass(frozen=True, eq=False, kw_only=True)
class MaterialType(SlangType):
    """An `IMaterial`. It is shaded by the mode `shading`, with `options`, or by itself as an `IBrdf`.

    Each of its `outputs` names a method, `float4 NAME(Surface s)`, and the image that this fills.
    `setup` names a `[mutating] void NAME()` that runs once its fields are filled, and may change them.
    """

    shading: str | None = "cook_torrance"
    options: Mapping[str, Any] = field(default_factory=dict)
    outputs: Sequence[str] = ()
    setup: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.outputs, str):
            object.__setattr__(self, "outputs", (self.outputs,))


@dataclass(frozen=True, eq=False, kw_only=True)
class ShadingType(SlangType):
    """An `IBrdf`. `terms` has the role and default of each generic argument, in order."""

    terms: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class TermType(SlangType):
    """One formula, such as a `"fresnel"` or a `"tonemap"`. `suggests` sets other roles' defaults."""

    role: str
    suggests: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class LightType(SlangType):
    """An `ILight`, which has a `position` or a `direction`, or an `IAmbientLight`, which has neither."""


@dataclass(frozen=True, eq=False, kw_only=True)
class DeformerType(SlangType):
    """An `IDeformer`, which moves a mesh's vertices."""


@dataclass(frozen=True)
class PassStep:
    """One more `struct` of a pass's source, which runs before the pass's own.

    It `writes` an image that the pass's later steps can read, or if it only fills buffers, None. `size` is
    that of the image, or of the grid that it runs over: in pixels, or as a share of the frame's.
    """

    struct: str
    writes: str | None = None
    size: tuple[int, int] | float = 1.0


@dataclass(frozen=True, eq=False, kw_only=True)
class PassType(SlangType):
    """An `IPixelPass` or `IComputePass`: it reads the images that its fields name, and `writes` one.

    The steps `before` it run first, in order. A pass that needs more than those can say gives `step`, which
    turns the pass as declared into the one to run.
    """

    writes: str = "radiance"
    before: Sequence[PassStep] = ()
    step: Callable[[FrameInputs, Any], Step] | None = None


@dataclass(frozen=True)
class BackendType:
    """A graphics API: how to list its `adapters`, and to `open` one as a `Device`.

    `adapters` raises a `DeviceError` that says what to install when there are none.
    Of equally good adapters, the default is the one whose backend has the highest `priority`;
    with None, a backend is used only when it is named. `overhead` says that its API lengthens every frame,
    as a browser's does. `oneshade conform` then measures that on a plain case, and allows it.
    """

    name: str
    adapters: Callable[[], Sequence[Adapter]]
    open: Callable[[Adapter], Device]
    summary: str = ""
    priority: int | None = 0
    overhead: bool = False


@dataclass(frozen=True)
class PipelineOption:
    """A number that a pipeline takes as a renderer's option. It must be whole if its default is an int."""

    default: float
    low: float
    high: float
    summary: str = ""


@dataclass(frozen=True)
class PipelineType:
    """A way to turn a scene into a frame. `create` is called for each scene that a renderer draws.

    With `lobe_tables`, materials whose `lobes` are approximate get tables for light from all around.
    A progressive pipeline's `draft` has the values of its options that give a quick, rough picture.
    `backward` creates the pipeline of `Renderer.backward`, whose steps add to `inputs.sums`.
    """

    name: str
    create: Callable[[Gpu], Pipeline]
    summary: str = ""
    options: Mapping[str, PipelineOption] = field(default_factory=dict)
    lobe_tables: bool = False
    draft: Mapping[str, float] = field(default_factory=dict)
    backward: Callable[[Gpu], Pipeline] | None = None


@dataclass(frozen=True)
class ServiceType:
    """A function of core's upper floors that a lower one calls, since it may not import it."""

    name: str
    call: Callable[..., Any]


@dataclass(frozen=True)
class SceneType:
    """A scene that `osh.load` knows by name."""

    name: str
    build: Callable[[], Scene]
    summary: str = ""


@dataclass(frozen=True)
class CaseType:
    """A picture that every backend must agree on. The scene's `options` say how it is rendered.

    `build` may return several scenes of one size, whose pictures are laid side by side. `covers` names
    what the case stands for, as `"mode/phong"`; whatever no case covers gets one of its own. `answer`
    returns outputs as they should be, NaN where unknown, to within the fraction `tolerance`.
    `compare` replaces `oneshade.conformance.compare`, as a noisy pipeline must.
    """

    name: str
    build: Callable[[], Scene | Sequence[Scene]]
    summary: str = ""
    _: KW_ONLY
    covers: tuple[str, ...] = ()
    answer: Callable[[], Mapping[str, ArrayLike]] | None = None
    tolerance: float = 0.002
    compare: Callable[[Pair], Iterable[Measure]] | None = None


@dataclass(frozen=True)
class ImporterType:
    """Reads files with one of `suffixes` (lower case, with the dot): `load(path, **options)`.

    `load` is also given objects of the `classes`, or their subclasses. Each is named as
    `"module.Class"`, so that its library need not be imported.
    """

    name: str
    suffixes: tuple[str, ...]
    load: Callable[..., Scene]
    summary: str = ""
    classes: tuple[str, ...] = ()


@dataclass(frozen=True)
class MaterialImporterType:
    """Reads a material, by `load(path, **options)`. `suffixes` are in lower case, with the dot.

    Where a file can assign materials, `look(path, scene, name, root)` returns them in a dict, by node.
    """

    name: str
    suffixes: tuple[str, ...]
    load: Callable[..., Material]
    summary: str = ""
    look: Callable[..., Mapping[Any, Material]] | None = None


@dataclass(frozen=True)
class PluginImporterType:
    """Makes a plugin of a file with one of `suffixes`: `load(path, **options)` returns what that offers.

    The options are any `include` and `defines` of `osh.register`. With `replaces`, what the file offers
    takes the place of anything else of its name, as suits a format whose files cannot choose their names.
    """

    name: str
    suffixes: tuple[str, ...]
    load: Callable[..., Iterable[object]]
    summary: str = ""
    replaces: bool = False


@dataclass(frozen=True)
class CommandType:
    """A subcommand of `oneshade`. `load` is called only when it runs."""

    name: str
    load: Callable[[], click.Command]
    summary: str = ""


class Hooks:
    """The specification of each hook, which pluggy checks plugins against."""

    @hookspec
    def oneshade_materials(self) -> Iterable[MaterialType]:
        """Return materials, for `osh.Material(name)`."""
        return ()

    @hookspec
    def oneshade_shading_modes(self) -> Iterable[ShadingType]:
        """Return shading modes, for `shading=`."""
        return ()

    @hookspec
    def oneshade_terms(self) -> Iterable[TermType]:
        """Return terms. Names need only be unique within a role."""
        return ()

    @hookspec
    def oneshade_lights(self) -> Iterable[LightType]:
        """Return kinds of light, for `osh.Light(name)`."""
        return ()

    @hookspec
    def oneshade_deformers(self) -> Iterable[DeformerType]:
        """Return deformers, for `mesh.deformed(name)`."""
        return ()

    @hookspec
    def oneshade_passes(self) -> Iterable[PassType]:
        """Return passes, for `passes=`. Offering one does not turn it on."""
        return ()

    @hookspec
    def oneshade_pipelines(self) -> Iterable[PipelineType]:
        """Return pipelines, for `pipeline=`."""
        return ()

    @hookspec
    def oneshade_services(self) -> Iterable[ServiceType]:
        """Return services. Core offers all that it needs itself."""
        return ()

    @hookspec
    def oneshade_backends(self) -> Iterable[BackendType]:
        """Return backends, for `backend=`. Load no driver here."""
        return ()

    @hookspec
    def oneshade_scenes(self) -> Iterable[SceneType]:
        """Return named scenes."""
        return ()

    @hookspec
    def oneshade_cases(self) -> Iterable[CaseType]:
        """Return cases, for `oneshade conform`. Build no scene here."""
        return ()

    @hookspec
    def oneshade_importers(self) -> Iterable[ImporterType]:
        """Return file readers."""
        return ()

    @hookspec
    def oneshade_material_importers(self) -> Iterable[MaterialImporterType]:
        """Return readers of material files, for `osh.Material.load`."""
        return ()

    @hookspec
    def oneshade_plugin_importers(self) -> Iterable[PluginImporterType]:
        """Return readers of plugins that are not Python, for `osh.register` and `--plugin`."""
        return ()

    @hookspec
    def oneshade_commands(self) -> Iterable[CommandType]:
        """Return subcommands."""
        return ()
