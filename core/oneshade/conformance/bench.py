"""Times materials, modes and passes against the standard material, so that a baseline travels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from oneshade import registry
from oneshade.conformance.results import write_json
from oneshade.conformance.targets import Target
from oneshade.conformance.timing import FrameTime, Ratio, interleave, ratio_of
from oneshade.errors import Error
from oneshade.files import StrPath
from oneshade.options import is_named
from oneshade.physics.checklist import STANDARD_MATERIAL, mode_for_term
from oneshade.render import Pass
from oneshade.scene import Camera, Environment, Material, Mesh, PointLight, Scene, Shading

BAND = 0.1
"""How much a ratio may grow over its baseline before that is a regression."""

ROUNDS = 20
SIZE = (640, 360)


@dataclass(frozen=True)
class Cost:
    """A workload's median frame on one backend, and its `ratio` to the standard scene's in the same rounds.

    `compile` is how much longer its first frame took. `change` is the ratio over the baseline's.
    """

    name: str
    target: str
    frame: FrameTime | None = None
    compile: float = 0.0
    ratio: Ratio | None = None
    change: Ratio | None = None
    verdict: Literal["match", "inconclusive", "faster", "regression", "new", "failed"] | None = None
    error: str = ""

    @property
    def backend(self) -> str:
        return self.target.partition(":")[0]

    @property
    def passed(self) -> bool:
        return self.verdict not in ("regression", "failed")


@dataclass
class Baseline:
    """Saved ratios, by workload and backend. Seconds would mean nothing on another machine."""

    size: tuple[int, int]
    ratios: dict[str, dict[str, Ratio]]
    adapters: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, path: StrPath) -> "Baseline":
        try:
            baseline = msgspec.json.decode(Path(path).expanduser().read_text("utf-8-sig"), type=cls)
        except (OSError, ValueError, msgspec.DecodeError) as error:
            reason = getattr(error, "strerror", error)
            raise Error(f"Cannot read the baseline {path}: {reason}. `bench --save` writes one.") from error
        for name, ratios in baseline.ratios.items():
            if not all(0 < ratio.low <= ratio.value <= ratio.high for ratio in ratios.values()):
                raise Error(f"In the baseline {path}, '{name}' must have 0 < low <= value <= high.")
        return baseline

    def save(self, path: StrPath) -> None:
        write_json(path, self)


@dataclass
class Benchmark:
    """Times workloads against the standard scene, and compares the ratios with any `baseline`."""

    size: tuple[int, int] = SIZE
    rounds: int = ROUNDS
    baseline: Baseline | None = None
    band: float = BAND

    def costs(self, workloads: Sequence[str], targets: Sequence[Target]) -> Iterator[Cost]:
        for workload in workloads:
            for target in targets:
                try:
                    yield self._cost(workload, target)
                except Error as error:
                    yield Cost(workload, target.name, verdict="failed", error=str(error))

    def baseline_of(self, costs: Sequence[Cost], targets: Sequence[Target]) -> Baseline:
        ratios: dict[str, dict[str, Ratio]] = {}
        for cost in costs:
            if cost.ratio:
                ratios.setdefault(cost.name, {})[cost.backend] = cost.ratio
        return Baseline(
            self.size, ratios, {target.adapter.backend: target.adapter.name for target in targets}
        )

    def _cost(self, workload: str, target: Target) -> Cost:
        scenes = {"standard": standard_scene(self.size), "own": _with(workload, standard_scene(self.size))}
        first = {slot: target.prepare(slot, scene) for slot, scene in scenes.items()}
        samples = interleave({slot: partial(target.sample, slot) for slot in scenes}, self.rounds)
        frame, ratio = FrameTime.median(samples["own"]), ratio_of(samples["own"], samples["standard"])
        measured = partial(Cost, workload, target.name, frame, max(first["own"] - frame.wall, 0), ratio)
        if self.baseline is None:
            return measured()
        before = self.baseline.ratios.get(workload, {}).get(target.adapter.backend)
        if before is None:
            return measured(verdict="new")
        change = ratio.over(before)
        verdict = change.verdict(self.band)
        if verdict == "mismatch":
            return measured(change, "regression" if change.value > 1 else "faster")
        return measured(change, verdict)


def standard_scene(size: tuple[int, int]) -> Scene:
    """A sphere that fills the frame, in the studio and four lamps: nearly all of its cost is shading."""
    camera = Camera.look_at((0, 0, 2), yfov=30 * min(1, 1.6 * size[1] / size[0]))
    scene = Scene(camera=camera, environment=Environment.studio(0.5))
    scene.add(Mesh.sphere(1, 32), Material(STANDARD_MATERIAL))
    scene.lights += [PointLight((x, y, 3), intensity=4) for x in (-2, 2) for y in (-2, 2)]
    scene.options = {"size": size, "pipeline": "forward", "antialias": 1}
    return scene


def workloads(names: Sequence[str] = ()) -> list[str]:
    """What to time, as KIND/NAME with any parameters: `names`, or else every material, mode and pass."""
    usual = [f"material/{name}" for name in registry.materials]
    usual += [f"mode/{name}" for name in registry.shading_modes]
    usual += [f"pass/{name}" for name in registry.passes]
    known = [*usual, *registry.terms]
    return list(dict.fromkeys(each for name in names for each in _named(name, known))) if names else usual


def _named(text: str, known: Sequence[str]) -> list[str]:
    name, colon, parameters = text.partition(":")
    found = [each for each in known if is_named(name, each)]
    if not found:
        valid = {each if "/" in name else each.partition("/")[2] for each in known}
        raise registry.missing("material, mode, term or pass", name, list(valid))
    if not colon:
        return found
    for each in found:
        if each.startswith(("mode/", "pass/")):
            _with(f"{each}:{parameters}", Scene())  # A wrong parameter is bad input, not a failed row.
            return [f"{each}:{parameters}"]
    raise Error(f"Only modes and passes take parameters here, and '{name}' is neither.")


def _with(workload: str, scene: Scene) -> Scene:
    """Edit a scene to use a workload."""
    kind, _, name = workload.partition("/")
    if kind == "material":
        scene.set_material(Material(name))
    elif kind == "mode":
        scene.options["shading"] = Shading.of(name)
    elif kind == "pass":
        scene.options["passes"] = [Pass.of(name)]
        scene.options.pop("pipeline", None)  # A pass may read what only one pipeline writes.
    elif kind == "tonemap":
        scene.options["tonemap"] = name
    else:
        scene.options["shading"] = mode_for_term(registry.terms.find(workload))
    return scene
