"""Finds the walls of thin glass meshes that lie behind one another, by depth peeling."""

from collections.abc import Iterator, Sequence

from oneshade.device import Attachment, Command, Format, RenderPass
from oneshade.pipeline import Batch, ImageSpec, MeshPass, Resources, Step, alias, constants, source
from oneshade_raster.targets import DEPTHS, Targets


def wall_image(rank: int) -> str:
    """The name of the depth image of the walls that have `rank` others before them."""
    return f"walls{rank}"


def peel_step(batches: Sequence[Batch], rank: int, targets: Targets) -> Step:
    """Writes `wall_image(rank)`, from the image of the rank before."""
    last = wall_image(rank - 1) if rank else "z"

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        variant = constants(IS_NEAREST=rank == 0)
        variant += alias("Depths : ISamples", DEPTHS[targets.samples], imports=["oneshade.scene.samples"])
        blocks = {"peeling": {"scene": read["z"], "last": read[last]}}
        shader = source(__file__, "walls.slang")
        meshes = MeshPass(targets.inputs, shader, (), variant, blocks, samples=targets.samples)
        yield RenderPass("walls", (), meshes.draws(batches), Attachment(written[wall_image(rank)].level()))

    writes = {wall_image(rank): ImageSpec(Format.DEPTH32F, samples=targets.samples)}
    return Step("walls", encode, ("z", last) if rank else ("z",), writes, key=batches)
