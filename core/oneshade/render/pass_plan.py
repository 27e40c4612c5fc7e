"""What the fields of a pass's structs ask for: the images that they read and keep, and their buffers."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from oneshade.device import Attachment, Buffer, Command, Format, RenderPass, Texture, Usage
from oneshade.errors import GraphError, ShaderError, choices
from oneshade.hooks import PassStep, PassType
from oneshade.render.graph import BufferSpec, ImageSpec, Resources, Spec, Step
from oneshade.render.shaders import Shaders
from oneshade.scene.mistakes import implements, mistake, require
from oneshade.scene.models import Model
from oneshade.shading.specialization import source
from oneshade_slang import Binding, Field

Size = tuple[int, int]
Keep = Callable[[Hashable, Callable[[], Any]], Any]
"""A frame's `History.keep`."""

_IMAGE_TYPES = ("Image", "IdImage", "Texture2D")
_ROW_LENGTH = 1024  # Of the grid that zeros a buffer.


class _Stage(NamedTuple):
    """One struct of a pass. `images` has the graph's name for each field that it reads."""

    model: Model
    declared: PassStep
    images: dict[str, str]
    target: str | None  # The graph's name for what it writes.
    storage: str | None  # The field that it stores that through.

    @property
    def is_compute(self) -> bool:
        return self.storage is not None or self.target is None

    def size(self, frame: tuple[int, int]) -> tuple[int, int]:
        size = self.declared.size
        if isinstance(size, int | float):
            return max(round(size * frame[0]), 1), max(round(size * frame[1]), 1)
        return size[0], size[1]

    def binding(self, shaders: Shaders, field: str) -> Binding:
        unit = shaders.pass_unit(self.model.slang_type, self.model.modules, "compute")
        groups = shaders.compute_pipeline(unit).program.groups
        return next(each for group in groups for each in group.bindings if each.name == field)


class PassPlan:
    """A pass's steps as one node of the graph. All that they write but the last image is private to it."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model.type, PassType)
        self._name, self._writes = model.type.name, model.type.writes
        self._stages: list[_Stage] = []
        self._buffers: dict[str, tuple[_Stage, Field]] = {}
        self._latest: dict[str, str] = {}  # The graph's name for each image that a step has written.
        self._previous: dict[str, str] = {}  # For each image that is kept, the graph's name for its copy.
        for index, step in enumerate(model.type.before):
            own = Model(model.kind, dataclasses.replace(model.type, struct=step.struct))
            self._add(own, step, step.writes and f"{self._name}.{index}.{step.writes}")
        self._add(model, PassStep(model.type.struct_name, self._writes), self._writes)

        private = {stage.target for stage in self._stages[:-1]} | {*self._previous.values()}
        reads = [name for stage in self._stages for name in stage.images.values() if name not in private]
        reads += [name for name in self._previous if name not in self._latest]
        self.reads = tuple(dict.fromkeys(reads))
        for stage in self._stages:
            for field in stage.model.struct.fields:
                if field.type_name.endswith("StructuredBuffer") and field.name not in self._buffers:
                    raise self._mistake(stage.model, field, "is a buffer with no [Length(count)] in any step")
        for stage in () if model.type.step else self._stages:
            self._check(stage, [parameter.path for parameter in model.own_parameters])

    def _add(self, model: Model, declared: PassStep, target: str | None) -> None:
        fields = model.struct.fields
        storage = [field.name for field in fields if field.type_name in ("WTexture2D", "RWTexture2D")]
        if len(storage) > (target is not None):
            writes = "one image" if target else f"none. Give the PassStep '{declared.struct}' writes="
            raise ShaderError(
                f"The pass '{self._name}' has {len(storage)} WTexture2D fields; it writes {writes}."
            )
        stage = _Stage(model, declared, {}, target, next(iter(storage), None))
        for field in fields:
            if "Previous" in field.attributes:
                name = str(field.attributes["Previous"][0])
                if field.type_name != "Image" or name == "object_id":
                    raise self._mistake(model, field, "is [Previous], so it must be an Image of floats")
                stage.images[field.name] = self._previous.setdefault(name, f"{self._name}.previous.{name}")
            elif field.type_name in _IMAGE_TYPES:
                stage.images[field.name] = self._latest.get(field.name, field.name)
            elif "Length" in field.attributes:
                if field.type_name != "RWStructuredBuffer" or not stage.is_compute:
                    raise self._mistake(model, field, "must be a RWStructuredBuffer of an IComputePass")
                self._buffers.setdefault(field.name, (stage, field))
        self._stages.append(stage)
        if declared.writes and target:
            self._latest[declared.writes] = target

    def _mistake(self, model: Model, field: Field, what: str) -> ShaderError:
        return mistake(model, f"{model.type.struct_name}.{field.name} {what}.", field.name)

    def _check(self, stage: _Stage, parameters: Collection[str]) -> None:
        """Refuse a struct that is the wrong kind of pass, or has a field that nothing would fill."""
        model, struct = stage.model, stage.declared.struct
        if stage.is_compute:
            require(model, "IComputePass", why="With a WTexture2D field, " if stage.storage else "")
        elif not implements(model, "IPixelPass") and implements(model, "IComputePass"):
            field_text = '[format("rgba32f")] WTexture2D<float4> result;'
            raise mistake(model, f"{struct} has no image to store in. Add a field `{field_text}`.")
        else:
            require(model, "IPixelPass")
        for field in model.struct.fields:
            if field.scalar and field.name not in parameters:
                if stage is not self._stages[-1]:
                    advice = f"A step gets those that {self._stages[-1].declared.struct} declares"
                    text = f"is not a parameter of the pass. {advice}. {choices(field.name, parameters)}"
                    raise self._mistake(model, field, text.removesuffix("."))
                advice = "Give it [Param(default, low, high)], or make it `static const`"
                raise self._mistake(model, field, f"is not a parameter, so nothing sets it. {advice}")
            if field.type_name.startswith("Sampler"):
                raise self._mistake(model, field, "is a sampler. An Image or a table needs none to `sample`")
            if (field.name, field.type_name) == ("object_id", "Image"):
                raise self._mistake(model, field, "holds whole numbers. Write `IdImage object_id;`")

    def check_inputs(self, written: Collection[str], valid: Collection[str]) -> None:
        """Refuse a field that reads an image which is not `written`, and list those that are `valid`."""
        originals = {copy: name for name, copy in self._previous.items()}
        for stage in self._stages:
            for field, image in stage.images.items():
                name = originals.get(image, image)
                if name in self.reads and name not in written:
                    advice = choices(name, {*valid, *self._latest} - {name})
                    if image not in originals:
                        advice += f" An image of your own is a `Table2D {field};`."
                    text = f"'{self._name}' reads '{name}', but no pass writes it. {advice}"
                    raise GraphError(*mistake(stage.model, text, field).args)

    def step(self, shaders: Shaders, keep: Keep | None, frame: Size, parameters: Mapping[str, Any]) -> Step:
        """With no way to `keep` anything, each run of the step is a first one."""
        name, upkeep = self._name, (source(__file__, "upkeep.slang"),)
        writes = dict(self._images(shaders, frame))
        writes.update(self._kept(keep, frame))
        writes.update(self._storage(shaders, keep))

        def encode(read: Resources, written: Resources) -> Iterator[Command]:
            buffers = {field: written[f"{name}.{field}"] for field in self._buffers}
            before = {**written, **read}
            for copy in () if keep else self._previous.values():
                yield RenderPass(name, (Attachment(written[copy].level()),), ())
            for buffer in (written[each] for each, spec in writes.items() if isinstance(spec, BufferSpec)):
                count = buffer.size // 4
                values = {"words": buffer, "count": count, "row_length": _ROW_LENGTH}
                grid = min(count, _ROW_LENGTH), -(-count // _ROW_LENGTH)
                yield shaders.compute_pass(name, "ZeroBuffer", upkeep, values, grid)
            for stage in self._stages:
                values = {**parameters, **buffers, **{f: before[each] for f, each in stage.images.items()}}
                target: Any = written[stage.target] if stage.target else stage.size(frame)
                values |= {stage.storage: target} if stage.storage else {}
                run = shaders.compute_pass if stage.is_compute else shaders.pixel_pass
                yield run(name, stage.model.slang_type, stage.model.modules, values, target)
            for image, copy in self._previous.items():
                latest = written[self._latest[image]] if image in self._latest else read[image]
                yield shaders.pixel_pass(name, "CopyImage", upkeep, {"source": latest}, written[copy])

        return Step(name, encode, self.reads, writes)

    def _images(self, shaders: Shaders, frame: Size) -> Iterator[tuple[str, Spec | None]]:
        """What the steps write, by the graph's names. The last is like the image that it replaces."""
        for stage in self._stages:
            size = None if stage.declared.size == 1 else stage.size(frame)
            if stage.target and stage.storage:
                format = Format(str(stage.binding(shaders, stage.storage).format))
                yield stage.target, ImageSpec(format, size, storage=True)
            elif stage.target:
                yield stage.target, None if stage is self._stages[-1] else ImageSpec(Format.RGBA32F, size)

    def _kept(self, keep: Keep | None, frame: Size) -> Iterator[tuple[str, Spec]]:
        """The copies that `[Previous]` fields read."""
        usage = Usage.SAMPLED | Usage.ATTACHMENT
        for image, name in self._previous.items():
            size = {stage.declared.writes: stage.size(frame) for stage in self._stages}.get(image, frame)
            make = functools.partial(Texture, size, Format.RGBA32F, usage, label=name)
            yield name, keep((name, size), make) if keep else make()

    def _storage(self, shaders: Shaders, keep: Keep | None) -> Iterator[tuple[str, Spec]]:
        for stage, field in self._buffers.values():
            name, element = f"{self._name}.{field.name}", stage.binding(shaders, field.name).layout
            size = int(field.attributes["Length"][0]) * (element.size if element else 4)
            if keep and "Lasting" in field.attributes:
                make = functools.partial(Buffer, size, Usage.STORAGE, label=name)
                yield name, keep((name, size), make)
            else:
                yield name, BufferSpec(size)


@functools.lru_cache(maxsize=256)
def plan_of(model: Model) -> PassPlan:
    return PassPlan(model)
