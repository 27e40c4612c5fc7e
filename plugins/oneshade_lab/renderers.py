"""A renderer for each backend."""

from typing import Any

from oneshade.render import Renderer, option_names


class Renderers:
    """Opens each backend's renderer when it is first needed, and again after `close`."""

    def __init__(self) -> None:
        self._open: dict[str | None, Renderer] = {}

    def on(self, backend: str | None) -> Renderer:
        if backend not in self._open:
            renderer = Renderer(backend)
            self._open[backend] = self._open[backend or renderer.backend] = renderer
        return self._open[backend]

    def configured(self, backend: str | None, options: dict[str, Any]) -> Renderer:
        """The backend's renderer, with these options and all others at their defaults."""
        renderer = self.on(backend)
        renderer.configure(**dict.fromkeys(option_names()) | options)
        return renderer

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
