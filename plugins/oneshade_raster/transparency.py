"""Blended and transmissive surfaces: drawn from back to front, with copies of the picture between."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from oneshade.device import DepthState, Draw, Sampler
from oneshade.pipeline import Batch, MeshPass, Resources, Step
from oneshade_raster.behind import copy_step
from oneshade_raster.forward import forward_pass
from oneshade_raster.layers import MOST_LAYERS, layers_of
from oneshade_raster.lighting import Lighting
from oneshade_raster.order import DrawOrder, has_opaque_part
from oneshade_raster.ranking import ranked_step
from oneshade_raster.targets import Draws, Targets
from oneshade_raster.walls import peel_step, wall_image

_Cull = Literal["front", "back"] | None
_Mask = NDArray[np.bool_]  # Picks among the transparent batches.


class TransparentFrame:
    """Draws transparent surfaces over `z` and the images of `targets`, a layer at a time.

    A *shell* is a thin glass mesh whose walls lie behind one another. Those behind the nearest are *hidden*,
    and are drawn before anything that the shell holds.
    """

    def __init__(self, order: DrawOrder, lighting: Lighting, targets: Targets) -> None:
        self._order, self._lighting, self._targets = order, lighting, targets
        self._layers, self._first_held = layers_of(targets.inputs, order)
        hulls = order.transparent_hulls
        self._walls = hulls.walls if hulls else np.ones_like(self._layers)
        self._key = order, lighting.key, self._layers.tobytes(), self._first_held.tobytes()
        self._copy_step = functools.cache(functools.partial(copy_step, targets))
        self._meshes: dict[object, MeshPass] = {}

    def steps(self) -> Iterator[Step]:
        if self._order.partly_opaque:
            yield self._step(self._opaque_draws)
        yield from [self._ranked_step()] if self._targets.inputs.any_view else self._layered_steps()

    def _layered_steps(self) -> Iterator[Step]:
        is_shell = self._walls > 1
        for layer in np.unique(self._layers).tolist():
            shells, rest = (self._layers == layer) & is_shell, (self._layers == layer) & ~is_shell
            starting = is_shell & (self._first_held == layer)
            for later in np.unique(self._layers[starting])[::-1]:  # Outer shells first.
                yield from self._hidden_wall_steps(starting & (self._layers == later))
            if shells.any():
                yield from self._nearest_wall_steps(shells, is_peeled=bool(starting[shells].all()))
            if has_glass := bool(self._order.glass[rest].any()):
                yield self._copy_step(None)
            if rest.any():
                yield self._step(functools.partial(self._draws, rest), has_glass)

    def _ranked_step(self) -> Step:
        """The same steps for each batch by itself, since its layer is not known yet."""
        groups: list[list[Step]] = []
        for index, walls in enumerate(self._walls):
            alone = np.arange(len(self._walls)) == index
            if walls > 1:
                groups += [*self._hidden_wall_steps(alone)], [*self._nearest_wall_steps(alone, False)]
            else:
                groups += [], [self._step(functools.partial(self._draws, alone))]
        groups += [[self._copy_step(None)] if self._order.glass.any() else []] * MOST_LAYERS
        return ranked_step(self._targets.inputs, self._order, groups, over=self._step(self._opaque_draws))

    def _hidden_wall_steps(self, shells: _Mask) -> Iterator[Step]:
        count = self._walls[shells].max()
        yield from self._peel_steps(shells, count)
        for rank in reversed(range(1, count)):
            weighted = bool(rank < count - 1)
            yield self._copy_step(rank if weighted else None)
            draws = functools.partial(self._draws, shells, peeled=True, weighted=weighted)
            yield self._step(draws, True, wall_image(rank))

    def _nearest_wall_steps(self, shells: _Mask, is_peeled: bool) -> Iterator[Step]:
        if not is_peeled:
            yield from self._peel_steps(shells, 2)
        yield self._copy_step(0)
        # What is blended writes no depth, so `z` could not tell its nearest wall from the others.
        blended, opaque = shells & self._order.blended, shells & ~self._order.blended
        if blended.any():
            draws = functools.partial(self._draws, blended, peeled=True, weighted=True)
            yield self._step(draws, True, wall_image(0))
        if opaque.any():
            yield self._step(functools.partial(self._draws, opaque, weighted=True), True)

    def _peel_steps(self, shells: _Mask, count: int) -> Iterator[Step]:
        batches = list(itertools.compress(self._order.transparent, shells))
        return (peel_step(batches, rank, self._targets) for rank in range(count))

    def _step(self, draws: Draws, glass: bool = False, z: str = "z") -> Step:
        """Runs `draws` against the depth image `z`. If there is `glass` among them, they read `behind`."""
        reads = (*self._lighting.reads, "behind") if glass else self._lighting.reads
        return self._targets.step_over("blended", draws, reads, self._key, z)

    def _opaque_draws(self, read: Resources) -> Sequence[Draw]:
        return forward_pass(self._lighting, self._targets, ONLY_OPAQUE=True).draws(self._order.partly_opaque)

    def _draws(
        self, chosen: _Mask, read: Resources, peeled: bool = False, weighted: bool = False
    ) -> Sequence[Draw]:
        """Of batches that were `peeled`, only the faces that are in the depth image are drawn."""
        targets = self._targets
        behind = {"layers": read.get("behind"), "filter": targets.inputs.cache.get("behind filter", Sampler)}

        def meshes(blends: bool, transmits: bool, split: bool, cull: _Cull) -> MeshPass:
            flags = {"SKIPS_OPAQUE": split, "WEIGHTED_BEHIND": weighted}
            return dataclasses.replace(
                forward_pass(self._lighting, targets, behind if transmits else None, **flags),
                targets=targets.color_targets("over" if blends else None),
                depth=DepthState("equal", write=False) if peeled else DepthState(write=not blends),
                cull=cull,
            )

        draws = []
        for batch in itertools.compress(self._order.transparent, chosen):
            material = batch.material.instance
            kind = material.alpha_mode == "blend", material.transmits, has_opaque_part(batch)
            for cull in (None,) if peeled else self._culls(batch):
                key = kind, cull, peeled, weighted, behind["layers"]
                self._meshes[key] = self._meshes.get(key) or meshes(*kind, cull)
                draws.append(self._meshes[key].draw(batch))
        return draws

    def _culls(self, batch: Batch) -> tuple[_Cull, ...]:
        """The faces to leave out of each of its draws. The far side of a blended mesh goes first."""
        material = batch.material.instance
        has_two_sides = material.double_sided and batch.geometry.topology == "triangles"
        if material.alpha_mode == "blend" and has_two_sides:
            return "front", "back"
        return ("back",) if batch in self._order.sealed else (None,)
