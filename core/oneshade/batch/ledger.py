"""An output folder's record of which model each name belongs to, and of what each file was made from.

A file is entered after it is whole, so a run that is killed at any moment can only repeat work.
"""

import functools
import json
import os
import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from oneshade.batch import dependencies
from oneshade.batch.sources import BatchItem
from oneshade.batch.tasks import Outcome, stamp
from oneshade.errors import Error
from oneshade.files import alternatives
from oneshade.plumbing.receipts import Receipts

FILE_NAME = ".oneshade-batch.sqlite"
LISTING = "cameras.json"
VIEW_NAME = re.compile(r"\d{4,}\.[a-z]+")

# Version 1 had no receipts, and left SQLite's user_version at 0. Version 2 kept them in a table, and as
# empty files with this prefix until they were entered there.
_VERSION, _OLD_RECEIPT = 3, ".oneshade-receipt-"
_LOCK_SECONDS = 60  # How long to wait for another batch that is writing to the ledger.

# Paths are stored as JSON, which keeps those that are not valid Unicode.
_TABLES = """
CREATE TABLE IF NOT EXISTS names (folded PRIMARY KEY, name, owner, suffix, UNIQUE (owner, suffix));
CREATE TABLE IF NOT EXISTS files (file PRIMARY KEY, recipe, stamp, inputs);
"""


class Ledger:
    """The database in an output folder, which records what each batch wrote there."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder, self._database, self._receipts = folder, database, Receipts(folder)
        # A model's views share their inputs.
        self._unchanged = functools.lru_cache(maxsize=1)(dependencies.unchanged)

    def places(self, models: list[BatchItem], suffix: str) -> dict[BatchItem, Path]:
        """Each model's file, or with no suffix its folder: the one it had before, or else a free one."""
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")  # Another batch may be choosing names here too.
            return {model: self._folder / self._claim(model, suffix) for model in models}

    def another_place(self, model: BatchItem, suffix: str) -> Path:
        """Give up a model's name, which something else has taken on the disk, for a free one."""
        with self._database:
            owner = json.dumps(self._owner(model))
            self._database.execute("DELETE FROM names WHERE owner = ? AND suffix = ?", (owner, suffix))
            return self._folder / self._claim(model, suffix)

    def wrote(self, file: Path) -> bool:
        """Whether a batch wrote what is now at this name."""
        with suppress(OSError):
            query = "SELECT 1 FROM files WHERE file = ?"
            # A power cut can leave a file empty.
            if not file.lstat().st_size and self._database.execute(query, (self._key(file),)).fetchone():
                self._receipts.add(self._receipts.of(file))
        return self._receipts.find(file) is not None

    def is_current(self, file: Path, recipe: str) -> bool:
        """Whether `file` was made by this recipe, and neither it nor its inputs have changed since."""
        query = "SELECT inputs FROM files WHERE file = ? AND recipe = ? AND stamp = ?"
        key = self._key(file)
        row = self._database.execute(query, (key, recipe, json.dumps(stamp(file)))).fetchone()
        return row is not None and self._unchanged(row[0])

    def enter(self, outcome: Outcome, recipes: Mapping[Path, str]) -> None:
        inputs = json.dumps(outcome.inputs)
        rows = [
            (self._key(file), recipes[file], json.dumps(made), inputs)
            for file, made in outcome.written.items()
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def upgrade(self) -> None:
        """Give receipts to the files of earlier versions."""
        execute, receipts = self._database.execute, self._receipts
        version = execute("PRAGMA user_version").fetchone()[0]
        if version >= _VERSION:
            return
        loose = list(self._folder.glob(f"{_OLD_RECEIPT}*"))
        known = {file.name.removeprefix(_OLD_RECEIPT) for file in loose}
        known.update(receipt for (receipt,) in (execute("SELECT receipt FROM receipts") if version else ()))
        for receipt in known:
            receipts.add(receipt)
        for file, size in self._sizes_in_version_1().items():
            if not (now := stamp(file)) or not file.is_file():
                continue
            # Version 2 made receipts of those sizes.
            if receipts.digest(file, now[0]) in known if version else now[0] == size:
                receipts.add(receipts.of(file))
        execute(f"PRAGMA user_version = {_VERSION}")
        for file in loose:
            file.unlink(missing_ok=True)

    def _sizes_in_version_1(self) -> dict[Path, int]:
        """The size of each file that was written, which is all that version 1 knew of its content."""
        execute = self._database.execute
        rows = execute("SELECT file, stamp FROM files")
        made = {self._folder / json.loads(key): json.loads(text) for key, text in rows}
        begun = {file.parent for file in made}
        # A run that was killed has written some views that it did not enter.
        for (name,) in execute("SELECT name FROM names WHERE suffix = ''").fetchall():
            if (place := self._folder / json.loads(name)) in begun:
                for file in _planned_views(place):
                    made.setdefault(file, stamp(file))
        return {file: each[0] for file, each in made.items() if each}

    def _key(self, file: Path) -> str:
        return json.dumps(file.relative_to(self._folder).as_posix())

    def _claim(self, model: BatchItem, suffix: str) -> str:
        owner, execute = json.dumps(self._owner(model)), self._database.execute
        query = "SELECT name FROM names WHERE owner = ? AND suffix = ?"
        if row := execute(query, (owner, suffix)).fetchone():
            return str(json.loads(row[0]))
        for name in alternatives(model.name, suffix):
            # Some file systems match names whatever their case or Unicode form.
            folded = json.dumps(unicodedata.normalize("NFC", name).casefold())
            entry = folded, json.dumps(name), owner, suffix
            insertion = "INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?)"
            if _is_free(self._folder / name) and execute(insertion, entry).rowcount:
                break
        return name

    def _owner(self, model: BatchItem) -> str:
        """A file is known by its place relative to the outputs, so that both can move together."""
        if model.path is None or model.named:
            return f"named {model.name}"
        with suppress(ValueError):  # It is on another drive.
            return f"file {Path(os.path.relpath(model.path, self._folder)).as_posix()}"
        return f"file {model.path}"


@contextmanager
def opened(folder: Path) -> Iterator[Ledger]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"Cannot make the folder {folder}: {error.strerror}.") from error
    try:
        with closing(sqlite3.connect(folder / FILE_NAME, timeout=_LOCK_SECONDS)) as database:
            database.executescript(_TABLES)
            ledger = Ledger(folder, database)
            try:
                ledger.upgrade()
            except OSError as error:
                raise Error(f"Cannot bring the batch in {folder} up to date: {error}.") from error
            yield ledger
    except sqlite3.Error as error:
        raise Error(f"Cannot keep the batch's record in {folder / FILE_NAME}: {error}.") from error


def _planned_views(folder: Path) -> list[Path]:
    """The views in a model's folder that its listing names, or all of them if that is not yet written."""
    views = [file for file in folder.glob("*") if VIEW_NAME.fullmatch(file.name)]
    try:
        listed = set(json.loads((folder / LISTING).read_bytes()))
    except (OSError, ValueError, TypeError):
        return views
    return [file for file in views if file.name in listed]


def _is_free(path: Path) -> bool:
    """A file that no batch wrote is never replaced: `model.png` may well be the model's own texture."""
    try:
        return not any(path.iterdir()) if path.is_dir() else not os.path.lexists(path)
    except OSError:  # Writing there will fail too, and say why.
        return True
