"""Frames as data in one HTML file, with the player that draws them on any browser's WebGPU."""

from oneshade.player.capture import Capture
from oneshade.player.page import Page

__all__ = ["Capture", "Page"]
