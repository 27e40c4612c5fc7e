"""Transparent batches in a frame for any view. The device ranks them, and the replay draws them by rank."""

import functools
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from oneshade.device import Buffer, Command, Recording, Usage
from oneshade.pipeline import FrameInputs, ImageSpec, Over, Resources, Sorted, Step, source
from oneshade_raster.layers import MOST_COMPARED, MOST_LAYERS, ball_radii
from oneshade_raster.order import DrawOrder


def ranked_step(inputs: FrameInputs, order: DrawOrder, groups: Sequence[Sequence[Step]], over: Step) -> Step:
    """One step in place of the `groups` that ranking.slang ranks. It draws on the images that `over` does."""
    writes: dict[str, ImageSpec | Over] = {name: Over(name) for name in over.writes}
    writes |= {own: spec for group in groups for step in group for own, spec in _scratch(step).values()}

    def encode(read: Resources, written: Resources) -> Iterator[Sorted]:
        images = {**read, **written}
        # A group that makes no copy of the picture reads its layer's, which is the last group.
        plain = {name: written[own] for step in groups[-1] for name, (own, _) in _scratch(step).items()}

        @functools.cache
        def recorded(step: Step) -> Recording:
            return Recording(cast(tuple[Command, ...], tuple(step.encode(images, images))))

        def encoded(group: Sequence[Step]) -> Iterator[Recording]:
            images.update(plain)
            for step in group:
                images.update({name: written[own] for name, (own, _) in _scratch(step).items()})
                yield recorded(step)

        yield Sorted(*ranking(inputs, order, len(groups)), [tuple(encoded(group)) for group in groups])

    return Step(over.name, encode, over.reads, writes)


def _scratch(step: Step) -> dict[str, tuple[str, ImageSpec]]:
    """The images that a step makes, each with a name that only images of its shape have."""
    specs = step.writes.items()
    return {name: (f"{name}.{spec.layers}", spec) for name, spec in specs if isinstance(spec, ImageSpec)}


def ranking(inputs: FrameInputs, order: DrawOrder, groups: int) -> tuple[list[Command], Buffer]:
    """The commands that rank so many groups, and the buffer that they fill."""
    count, hulls = len(order.transparent), order.transparent_hulls
    centres, radii = inputs.scene.batches.boxes.take(order.transparent_indices)
    balls, walls = (ball_radii(inputs, hulls), hulls.walls * order.glass) if hulls else np.zeros((2, count))
    rows = np.column_stack([centres, balls, radii, walls]).astype(np.float32)
    ranks = Buffer(4 * groups, Usage.STORAGE)
    values = {"count": count, "hulls": inputs.gpu.buffer(rows, Usage.STORAGE), "ranks": ranks}
    values["order"] = Buffer(4 * count, Usage.STORAGE)
    threads = {"SortBatches": count, f"RankBatches<{MOST_LAYERS}, {MOST_COMPARED}>": 1}
    run, modules = inputs.shaders.compute_pass, (source(__file__, "ranking.slang"),)
    return [run("ranking", struct, modules, values, (across, 1)) for struct, across in threads.items()], ranks
