"""The path tracer, its denoiser, and the command that holds the rasteriser against it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oneshade.hooks import CommandType, PassType, PipelineOption, PipelineType, hookimpl

if TYPE_CHECKING:
    import click

    from oneshade.device import Gpu
    from oneshade.pipeline import FrameInputs, Pass, Pipeline, Step


@hookimpl
def oneshade_pipelines() -> list[PipelineType]:
    options = {
        "samples": PipelineOption(64, 1, 1 << 24, "Paths per pixel"),
        "bounces": PipelineOption(16, 0, 4096, "Bounces after the first"),
        "clamp": PipelineOption(0.0, 0, 1e30, "The most radiance that a bounced sample adds, or 0 for any"),
        "seed": PipelineOption(0, 0, (1 << 32) - 1, "Chooses the random numbers"),
    }
    summary = "Traces paths of light: slow, noisy and unbiased"
    return [PipelineType("path", _path, summary, options, draft={"samples": 1})]


@hookimpl
def oneshade_passes() -> list[PassType]:
    summary = "Smooths the path tracer's noise, but not across edges of normal, albedo or depth"
    return [PassType("denoise", "denoise.slang", summary=summary, step=_denoise)]


@hookimpl
def oneshade_commands() -> list[CommandType]:
    return [CommandType("compare", _compare, "Measure how far the rasteriser is from the path tracer.")]


def _path(gpu: Gpu) -> Pipeline:
    from oneshade_path.pipeline import PathTracer

    return PathTracer()


def _denoise(inputs: FrameInputs, denoise: Pass) -> Step:
    from oneshade_path.denoise import step

    return step(inputs, denoise)


def _compare() -> click.Command:
    from oneshade_path.command import command

    return command
