"""Finds WGSL that only a browser rejects, by having one build the pipelines."""

import contextlib
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from oneshade import registry
from oneshade.device.selection import adapters, select
from oneshade.errors import DeviceError, Error, ShaderError
from oneshade.render import Renderer
from oneshade.scene import Environment, Material, Mesh, PointLight, Scene

BROWSER = "browser"

_UNSET: dict[str, Any] = dict.fromkeys(("shading", "passes", "tonemap"))


def chosen_backends(given: Sequence[str] | None) -> list[str]:
    """Those given, or else all that have an adapter: the default first, and last any that must be named."""
    if given:
        for name in given:
            select(name)
        return list(dict.fromkeys(given))
    priorities = {name: backend.priority for name, backend in registry.backends.items()}
    found = [select().backend]
    for name in sorted(priorities, key=lambda name: (priorities[name] is None, -(priorities[name] or 0))):
        with contextlib.suppress(DeviceError):
            if name not in found and adapters(name):
                found.append(name)
    return found


class ShaderValidator:
    """Has a backend validate shaders, by drawing a tiny frame with them. A refusal is a `ShaderError`."""

    def __init__(self, backend: str) -> None:
        self.backend = backend
        self._renderer: Renderer | None = None
        self._lock = threading.Lock()

    def draw(self, material: Material, options: Mapping[str, Any]) -> None:
        scene = Scene(environment=Environment.uniform((1, 1, 1)))
        scene.add(Mesh.box(), material)
        scene.lights.append(PointLight(position=(2, 2, 2)))
        with self._lock:
            self._renderer = self._renderer or Renderer(self.backend, size=(8, 8), antialias=1)
            refusals = []
            # A pass may read what only one pipeline writes.
            for pipeline in sorted(registry.pipelines, key=lambda name: name != "forward"):
                try:
                    self._renderer.configure(**_UNSET | {"pipeline": pipeline, **options})
                    self._renderer.render(scene)
                    return
                except (DeviceError, ShaderError):
                    raise
                except Error as refusal:
                    refusals.append(refusal)
            raise refusals[0]

    def close(self) -> None:
        with self._lock:
            if self._renderer:
                self._renderer.close()
