"""The files that the lab saves."""

import itertools
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oneshade import files
from oneshade.errors import Error
from oneshade.images import encode_png
from oneshade.pictures import Pixels, Tile
from oneshade_importers.scene_files import save
from oneshade_lab.labels import labels
from oneshade_lab.messages import Save
from oneshade_lab.preview import Preview
from oneshade_lab.state import Shot

Notice = dict[str, Any]


class Saver:
    """Saves what is on the screen. Files that share a number are of one state, and none is overwritten."""

    def __init__(self, folder: Path, preview: Preview) -> None:
        self._folder, self._preview = folder.expanduser(), preview
        self.waiting: list[tuple[Save, Sequence[Shot]]] = []
        self._last: tuple[int, Sequence[Shot]] = 0, ()

    def finished(self, shots: Sequence[Shot] | None) -> Iterator[Notice]:
        """Do the saves whose pictures are complete, and drop those that wait for other shots than `shots`."""
        for request, saved in list(self.waiting):
            sides = _sides(request, saved)
            ready = request.what == "scene" or all(self._preview.sides[n].has_final(saved[n]) for n in sides)
            if not ready and shots and all(saved[n] in shots[n : n + 1] for n in sides):
                continue
            self.waiting.remove((request, saved))
            if not ready:
                why = "was changed before it was complete" if shots else "cannot be rendered"
                yield {"text": f"The picture was not saved, because it {why}.", "bad": True}
            else:
                yield self._scenes(sides, saved) if request.what == "scene" else self._picture(request, saved)

    def _scenes(self, sides: Sequence[int], shots: Sequence[Shot]) -> Notice:
        paths = self._paths(shots, [f"{_side_ending(side, shots)}.toml" for side in sides])
        commands = []
        self._make_folder()
        for path, side in zip(paths, sides, strict=True):
            setup = shots[side].setup
            scene = setup.scene.built()
            scene.camera = shots[side].camera
            save(path, scene, setup.scene.document.source, setup.given)
            commands.append(shlex.join(["oneshade", "render", str(path), "--backend", str(setup.backend)]))
        saved = " and ".join(str(path.absolute()) for path in paths)
        return {"text": "\n".join([f"Saved {saved}", *(f"To render it: {each}" for each in commands)])}

    def _picture(self, request: Save, shots: Sequence[Shot]) -> Notice:
        ending, pixels = self._pixels(request, shots)
        (path,), png = self._paths(shots, [f"{ending}.png"]), encode_png(pixels)
        download = {"file": {"name": path.name, "bytes": png}}
        try:
            self._make_folder()
            files.write(path, png)
        except Error as error:
            return {"text": f"{error} You can still download it.", "bad": True} | download
        return {"text": f"Saved {path.absolute()}"} | download

    def _pixels(self, request: Save, shots: Sequence[Shot]) -> tuple[str, Pixels]:
        """The ending of the file's name, and the picture to save."""
        sides = _sides(request, shots)
        pictures = [self._preview.sides[side].final(shots[side]) for side in sides]
        if len(pictures) == 1:
            return _side_ending(sides[0], shots), pictures[0]
        a, b = pictures
        if request.what == "picture" and request.shown == "wipe":
            edge = round(request.wipe * a.shape[1])
            return "-wipe", np.concatenate([a[:, :edge], b[:, edge:]], axis=1)
        difference = self._preview.picker.difference(shots[0].setup.scene, shots[0].camera, a, b)
        if request.what == "picture":
            return "-difference", difference.amplified(request.gain)
        first, second = map(Tile, pictures, labels([shot.setup for shot in shots]))
        return "-sheet", np.asarray(difference.beside(first, second, request.gain))

    def _make_folder(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            why = "It is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise Error(f"Cannot save in {self._folder.absolute()}. {why}.") from error

    def _paths(self, shots: Sequence[Shot], endings: Sequence[str]) -> list[Path]:
        """Paths with the number that this state was last saved under if those are free, else a new number."""

        def paths(number: int) -> list[Path]:
            return [self._folder / f"lab-{number}{ending}" for ending in endings]

        def is_free(number: int) -> bool:
            return not any(map(os.path.lexists, paths(number)))

        number, last = self._last
        if last != shots or not is_free(number):
            taken = {path.stem.split("-")[1] for path in self._folder.glob("lab-*")}
            number = next(n for n in itertools.count(number + 1) if str(n) not in taken and is_free(n))
        self._last = number, shots
        return paths(number)


def _sides(request: Save, shots: Sequence[Shot]) -> Sequence[int]:
    """The sides that are on the screen, or in the sheet."""
    if len(shots) == 2 and request.what != "comparison" and request.shown in ("a", "b"):
        return ["ab".index(request.shown)]
    return range(len(shots))


def _side_ending(side: int, shots: Sequence[Shot]) -> str:
    return f"-{'ab'[side]}" if len(shots) == 2 else ""
