"""From what a user lists to models, each with a name for its outputs."""

import os
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from oneshade import registry
from oneshade.errors import Error
from oneshade.files import StrPath
from oneshade.scene import Scene

ModelSource = StrPath | Scene
ModelSources = ModelSource | Iterable[StrPath] | Mapping[str, ModelSource]


@dataclass(eq=False)
class BatchItem:
    """One model of a batch.

    `label` is the user's word for it, and `name` that of its outputs. `source` is an absolute path, a
    built-in scene's name or a pickled scene.
    """

    label: str
    source: str | bytes
    name: str
    named: bool = False  # By the user, rather than after its file.
    found_in: Path | None = None  # The folder that was searched, if the user did not name the file.

    @property
    def path(self) -> Path | None:
        return Path(self.source) if isinstance(self.source, str) and Path(self.source).is_absolute() else None


def gather(sources: ModelSources) -> list[BatchItem]:
    """The models that the user's paths, folders, names and scenes stand for."""
    if isinstance(sources, Scene):
        sources = {"scene": sources}
    if isinstance(sources, Mapping):
        return [
            BatchItem(name, _portable(source), _checked(name), named=True) for name, source in sources.items()
        ]
    listed = sources if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]
    distinct: dict[object, BatchItem] = {}
    for source in listed:
        if not isinstance(source, str | os.PathLike):
            raise Error(
                f"Cannot name the outputs of a {type(source).__name__}. Give a dict of scenes by name."
            )
        for model in _expand(os.fspath(source)):
            first = distinct.setdefault(model.source, model)
            first.found_in = model.found_in and first.found_in
    if not distinct:
        raise Error("There is nothing to render: no models were given.")
    models = list(distinct.values())
    _tell_apart(models, lambda path, common: path.relative_to(common).with_suffix(""))
    _tell_apart(models, Path.relative_to)
    return models


def _portable(source: ModelSource) -> str | bytes:
    if isinstance(source, Scene):
        return pickle.dumps(source, pickle.HIGHEST_PROTOCOL)
    if not isinstance(source, str | os.PathLike):
        raise Error(f"A batch takes paths, names and scenes, not a {type(source).__name__}. Use osh.load.")
    path = os.path.expanduser(source)  # noqa: PTH111  Unlike pathlib's, these never raise.
    if path in registry.scenes and not os.path.isfile(path):  # noqa: PTH113
        return path
    # The file itself may be a link, which has a name and neighbours of its own.
    return str(Path(os.path.realpath(Path(path).parent), Path(path).name))


def _checked(name: object) -> str:
    path = Path(name if isinstance(name, str) else "")
    if path.anchor or ".." in path.parts or not path.name or path.as_posix() != name:
        raise Error(f"{name!r} cannot name a file within the output folder.")
    return path.as_posix()


def _expand(source: str) -> Iterator[BatchItem]:
    found = _portable(source)
    assert isinstance(found, str)
    if not (Path(found).is_absolute() and os.path.isdir(found)):  # noqa: PTH112
        yield BatchItem(source, found, Path(found).stem)
        return
    folder = Path(found).resolve()
    suffixes = {suffix for importer in registry.importers.values() for suffix in importer.suffixes}
    files = sorted(path.relative_to(folder) for path in _walk(folder) if path.suffix.lower() in suffixes)
    if not files:
        raise Error(f"The folder {source} holds no models ({', '.join(sorted(suffixes))}).")
    for file in files:
        yield BatchItem(
            str(source / file), str(folder / file), file.with_suffix("").as_posix(), found_in=folder
        )


def _walk(folder: Path) -> Iterator[Path]:
    """Every file but hidden ones, such as the `._model.glb` that macOS leaves beside a model."""

    def refuse(error: OSError) -> None:
        raise Error(f"Cannot list {error.filename}: {error.strerror}.") from error

    seen = {folder}
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        inner = {Path(parent, name).resolve(): name for name in sorted(folders) if not name.startswith(".")}
        folders[:] = [name for place, name in inner.items() if place not in seen]
        seen.update(inner)
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def _tell_apart(models: list[BatchItem], rename: Callable[[Path, Path], Path]) -> None:
    """Rename files that share a name, from each one's path and the folder that holds them all."""
    alike: dict[tuple[str, str], dict[BatchItem, Path]] = defaultdict(dict)
    for model in models:
        if path := model.path:
            alike[model.name.casefold(), path.anchor][model] = path
    for group in alike.values():
        if len(group) > 1:
            # A name keeps the folders that it has.
            common = os.path.commonpath(
                [path.parents[model.name.count("/")] for model, path in group.items()]
            )
            for model, path in group.items():
                model.name = rename(path, Path(common)).as_posix()
