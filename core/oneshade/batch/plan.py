"""Which files a batch should hold, and the tasks that make those that are missing or out of date."""

import hashlib
import importlib.metadata
import os
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from oneshade.batch.ledger import LISTING, VIEW_NAME, Ledger
from oneshade.batch.sources import BatchItem
from oneshade.batch.tasks import Job, Settings, Task, stamp
from oneshade.batch.views import Viewpoint
from oneshade.files import not_ours

# A model's views are shared out in pieces: enough to fill many workers, and small enough to lose.
_TASKS_WANTED = 64
_MOST_PICTURES_A_TASK = 32
_MOST_NAMED = 10


def _digest(*parts: object) -> str:
    return hashlib.sha256(pickle.dumps(parts, 5)).hexdigest()[:32]


def recipe_of(job: Job, settings: Settings) -> str:
    """A digest of what every picture of a job depends on."""
    entries = importlib.metadata.entry_points(group="oneshade")
    versions = sorted(f"{each.name} {each.version}" for each in {entry.dist for entry in entries} if each)
    environment = [str(settings.environment)] if isinstance(settings.environment, Path) else []
    recipe = _digest(job.settings, versions, [(file, stamp(file)) for file in (*job.plugins, *environment)])
    if any(job.plugins.values()):
        recipe = _digest(recipe, repr(job.plugins))
    return _digest(recipe, job.material) if job.material else recipe


@dataclass(eq=False)
class OutputPlan:
    """The files of one model that have to be made, each with its recipe.

    A model with a `failure` has nothing to make.
    """

    model: BatchItem
    place: Path
    stale: dict[Path, str]
    pictures: dict[Path, Viewpoint]
    listing: Path | None
    warnings: list[str] = field(default_factory=list)
    failure: str = ""

    def tasks(self, pictures_in_all: int) -> Iterator[Task]:
        wanted = [item for item in self.pictures.items() if item[0] in self.stale]
        step = min(max(pictures_in_all // _TASKS_WANTED, 1), _MOST_PICTURES_A_TASK)
        listing = (self.listing, self.pictures) if self.listing and self.listing in self.stale else None
        for start in range(0, len(wanted) or bool(listing), step):
            pictures = dict(wanted[start : start + step])
            yield Task(self.model.source, pictures, None if start else listing, self.model.found_in)


class OutputPlanner:
    """Works out each model's files, and which of them must be made.

    With a list of `views`, each model gets a folder. With one view, it gets a file.
    """

    def __init__(
        self, ledger: Ledger, recipe: str, views: list[Viewpoint] | Viewpoint, suffix: str, force: bool
    ) -> None:
        self._ledger, self._recipe, self._suffix, self._force = ledger, recipe, suffix, force
        self._several = isinstance(views, list)
        self._views = views if isinstance(views, list) else [views]
        self._view_recipes = [_digest(view) for view in self._views]
        self._listing_recipe = _digest(self._view_recipes, suffix)
        self.pictures_a_model = len(self._views)

    def plans(self, models: list[BatchItem]) -> Iterator[OutputPlan]:
        suffix = "" if self._several else self._suffix
        for model, place in self._ledger.places(models, suffix).items():
            plan = self._plan(model, place)
            present = filter(os.path.lexists, plan.stale)
            foreign = next((file for file in present if not self._ledger.wrote(file)), None)
            if self._several and os.path.lexists(place) and not place.is_dir():
                foreign = place
            if foreign and self._several and any(map(self._ledger.wrote, plan.pictures)):
                # Another folder would mean every view again, and two copies of them in a data set.
                plan.stale, plan.failure = {}, str(not_ours(foreign))
            elif foreign:
                plan = self._plan(model, self._ledger.another_place(model, suffix))
                plan.warnings.append(f"No batch wrote {foreign}, so {plan.place.name} is used instead.")
            if self._several and not plan.failure:
                plan.warnings += self._left_over(plan)
            yield plan

    def _left_over(self, plan: OutputPlan) -> list[str]:
        """A warning of the pictures that other runs made in a model's folder, if there are any."""
        others = sorted(set(plan.place.glob("*")) - plan.pictures.keys())
        old = [file.name for file in others if VIEW_NAME.fullmatch(file.name) and self._ledger.wrote(file)]
        if not old:
            return []
        named = old if len(old) <= _MOST_NAMED else [*old[: _MOST_NAMED - 1], "...", old[-1]]
        return [f"Pictures of an earlier run are left in {plan.place} ({len(old):,}): {', '.join(named)}."]

    def _plan(self, model: BatchItem, place: Path) -> OutputPlan:
        digits = max(4, len(str(len(self._views) - 1)))
        numbered = (place / f"{index:0{digits}}{self._suffix}" for index in range(len(self._views)))
        files, listing = (list(numbered), place / LISTING) if self._several else ([place], None)
        parts = dict(zip(files, self._view_recipes, strict=True))
        if listing:
            parts[listing] = self._listing_recipe
        common = _digest(self._recipe, model.source)
        recipes = {file: common + part for file, part in parts.items()}
        stale = {f: r for f, r in recipes.items() if self._force or not self._ledger.is_current(f, r)}
        return OutputPlan(model, place, stale, dict(zip(files, self._views, strict=True)), listing)
