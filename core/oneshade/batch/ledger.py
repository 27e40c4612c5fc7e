"""An output folder's record of which model each name belongs to, and of what each file was made from.

A file is entered after it is whole, so a run that is killed at any moment can only repeat work.
Only a file that the record can vouch for is ever replaced.
"""

import functools
import itertools
import json
import os
import re
import sqlite3
import stat
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from oneshade.batch import dependencies, receipts
from oneshade.batch.sources import BatchItem
from oneshade.batch.tasks import Outcome, stamp
from oneshade.errors import Error

FILE_NAME = ".oneshade-batch.sqlite"
LISTING = "cameras.json"
VIEW_NAME = re.compile(r"\d{4,}\.[a-z]+")

# Version 1 had no receipts, and left SQLite's user_version at 0.
_VERSION = 2
_LOCK_SECONDS = 60  # How long to wait for another batch that is writing to the ledger.

# Paths are stored as JSON, which keeps those that are not valid Unicode.
_TABLES = """
CREATE TABLE IF NOT EXISTS names (folded PRIMARY KEY, name, owner, suffix, UNIQUE (owner, suffix));
CREATE TABLE IF NOT EXISTS files (file PRIMARY KEY, recipe, stamp, inputs);
CREATE TABLE IF NOT EXISTS receipts (receipt PRIMARY KEY) WITHOUT ROWID;
"""


class Ledger:
    """The database in an output folder, which records what each batch wrote there."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder, self._database = folder, database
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
        key, execute = key_of(file, self._folder), self._database.execute

        def holds(receipt: str) -> bool:
            return bool(execute("SELECT 1 FROM receipts WHERE receipt = ?", (receipt,)).fetchone())

        try:
            status = file.lstat()
            if not stat.S_ISREG(status.st_mode):
                return False
            row = execute("SELECT stamp FROM files WHERE file = ?", (key,)).fetchone()
            # A power cut can leave a file empty.
            if row and (row[0] == json.dumps(stamp(file)) or not status.st_size):
                return True
            return holds(receipts.of_size(key, status.st_size)) or holds(receipts.of_content(key, file))
        except OSError:
            return False

    def is_current(self, file: Path, recipe: str) -> bool:
        """Whether `file` was made by this recipe, and neither it nor its inputs have changed since."""
        query = "SELECT inputs FROM files WHERE file = ? AND recipe = ? AND stamp = ?"
        key = key_of(file, self._folder)
        row = self._database.execute(query, (key, recipe, json.dumps(stamp(file)))).fetchone()
        return row is not None and self._unchanged(row[0])

    def enter(self, outcome: Outcome, recipes: Mapping[Path, str]) -> None:
        inputs = json.dumps(outcome.inputs)
        rows = [
            (key_of(file, self._folder), recipes[file], json.dumps(made), inputs)
            for file, made in outcome.written.items()
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)
            self._insert(outcome.receipts)
        self._remove(outcome.receipts)

    def collect_receipts(self) -> None:
        """Enter the receipts of tasks that never answered."""
        with suppress(OSError):
            left = receipts.left_in(self._folder)
            with self._database:
                self._insert(left)
            self._remove(left)

    def upgrade(self) -> None:
        """Make receipts for the files of version 1."""
        execute = self._database.execute
        if execute("PRAGMA user_version").fetchone()[0] >= _VERSION:
            return
        made = {key: json.loads(text) for key, text in execute("SELECT file, stamp FROM files")}
        begun = {Path(json.loads(key)).parent for key in made}
        # A run that was killed has written some views that it did not enter.
        for (name,) in execute("SELECT name FROM names WHERE suffix = ''").fetchall():
            if (place := Path(json.loads(name))) in begun:
                for file in _planned_views(self._folder / place):
                    made.setdefault(key_of(file, self._folder), stamp(file))
        with self._database:
            self._insert([receipts.of_size(key, each[0]) for key, each in made.items() if each])
            execute(f"PRAGMA user_version = {_VERSION}")

    def _insert(self, new: Collection[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO receipts VALUES (?)", [(each,) for each in new])

    def _remove(self, entered: Collection[str]) -> None:
        for receipt in entered:
            with suppress(OSError):
                receipts.remove(self._folder, receipt)

    def _claim(self, model: BatchItem, suffix: str) -> str:
        owner, execute = json.dumps(self._owner(model)), self._database.execute
        if row := execute(
            "SELECT name FROM names WHERE owner = ? AND suffix = ?", (owner, suffix)
        ).fetchone():
            return str(json.loads(row[0]))
        for number in itertools.count(1):
            name = f"{model.name}{suffix}" if number == 1 else f"{model.name}-{number}{suffix}"
            # Some file systems match names whatever their case or Unicode form.
            folded = json.dumps(unicodedata.normalize("NFC", name).casefold())
            insertion = "INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?)"
            if (
                _is_free(self._folder / name)
                and execute(insertion, (folded, json.dumps(name), owner, suffix)).rowcount
            ):
                break
        return name

    def _owner(self, model: BatchItem) -> str:
        """A file is known by its place relative to the outputs, so that both can move together."""
        if model.path is None or model.named:
            return f"named {model.name}"
        with suppress(ValueError):  # It is on another drive.
            return f"file {Path(os.path.relpath(model.path, self._folder)).as_posix()}"
        return f"file {model.path}"


def key_of(file: Path, folder: Path) -> str:
    """How the ledger of `folder` names a file."""
    return json.dumps(file.relative_to(folder).as_posix())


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
            ledger.upgrade()
            ledger.collect_receipts()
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
