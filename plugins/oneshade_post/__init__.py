"""Tone mapping, and the optional passes that work on a finished frame."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from oneshade.hooks import PassType, TermType, hookimpl

if TYPE_CHECKING:
    from oneshade.pipeline import FrameInputs, Pass, Step

_TONEMAPS = {
    "neutral": "Khronos PBR Neutral: base colours stay as they are, and highlights roll off to white",
    "aces": "ACES filmic, in Stephen Hill's fit, as three.js exposes it",
    "agx": "AgX: very bright colours fade to white without shifting hue",
    "reinhard": "x / (1 + x) in each channel",
    "none": "Clip at 1",
}
_PASSES = {
    "bloom": "Glare around bright things, made of light taken from them",
    "ambient_occlusion": "Darkens creases and contacts, from the depth image",
}


@hookimpl
def oneshade_terms() -> list[TermType]:
    return [
        TermType(name, "tonemaps.slang", role="tonemap", struct=f"Tonemap{name.title()}", summary=summary)
        for name, summary in _TONEMAPS.items()
    ]


@hookimpl
def oneshade_passes() -> list[PassType]:
    return [PassType(name, f"{name}.slang", summary=summary, step=_step) for name, summary in _PASSES.items()]


def _step(inputs: FrameInputs, chosen: Pass) -> Step:
    step: Step = importlib.import_module(f"oneshade_post.{chosen.name}").step(inputs, chosen)
    return step
