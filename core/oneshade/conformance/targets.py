"""Targets: each backend on each driver that the machine has."""

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from oneshade import registry
from oneshade.conformance.measures import Picture
from oneshade.conformance.process import TIMEOUT, TargetLostError, TargetProcess
from oneshade.conformance.timing import FrameTime
from oneshade.device import Adapter
from oneshade.device.selection import is_index, rank
from oneshade.errors import DeviceError, Error
from oneshade.scene import Scene

INSTALL_SECOND = (
    "For an independent driver, install Chromium or Chrome, which carry SwiftShader (Debian: sudo apt "
    "install chromium), and Mesa's lavapipe (mesa-vulkan-drivers). "
    "ONESHADE_DRIVERS can name the ICD file of any other Vulkan driver."
)

_SWIFTSHADER = "vk_swiftshader_icd.json"
_BROWSER_FOLDERS = (
    "/usr/lib/chromium",
    "/usr/lib64/chromium-browser",
    "/opt/google/chrome",
    "~/.cache/ms-playwright/chromium-*/*",
    "/Applications/*Chrom*.app/Contents/Frameworks/*/Libraries",
    "$ProgramFiles/Google/Chrome/Application/*",
)
_NICKNAMES = {"llvmpipe": "lavapipe", "swiftshader": "swiftshader"}


@dataclass(eq=False)
class Target:
    """One backend on one adapter, in a process of its own.

    Adapters of one name may have several drivers, such as two versions of Mesa. `rival` counts them from 0.
    """

    name: str
    adapter: Adapter
    process: TargetProcess
    rival: int = 0

    @property
    def choice(self) -> str:
        return f"{self.adapter.backend}:{self.adapter.index}"

    @property
    def driver(self) -> tuple[str, int]:
        return self.adapter.name, self.rival

    def shares_driver(self, other: "Target") -> bool:
        return self.driver == other.driver

    def render(self, scenes: Sequence[Scene], timeout: float = TIMEOUT) -> list[Picture]:
        pictures: list[Picture] = self.process.call("render", self.choice, scenes, timeout=timeout)
        return pictures

    def call(self, function: bytes, timeout: float = TIMEOUT) -> dict[str, Any]:
        """The arrays that a pickled function of the backend's name returns."""
        arrays: dict[str, Any] = self.process.call("call", self.choice, function, timeout=timeout)
        return arrays

    def prepare(self, slot: str, scene: Scene, timeout: float = TIMEOUT) -> float:
        """Keep a scene ready for `sample`, and return the seconds of its first frame."""
        return float(self.process.call("prepare", self.choice, slot, scene, timeout=timeout))

    def sample(self, slot: str, timeout: float = TIMEOUT) -> FrameTime:
        sample: FrameTime = self.process.call("sample", slot, timeout=timeout)
        return sample


class Targets(list[Target]):
    """The targets of `backends`, or of all that are registered, grouped by driver.

    A name such as `"vulkan"` stands for all of that backend's drivers, and `"vulkan:swiftshader"` for one.
    One that is named and missing is a `DeviceError`; `missing` says why others are not here.
    With `one_each`, a backend has only the best of its targets.
    """

    def __init__(self, backends: Sequence[str] = (), *, one_each: bool = False) -> None:
        asked = [_split(each) for each in ([backends] if isinstance(backends, str) else backends)]
        backends = list(dict.fromkeys(name for name, _ in asked)) or _by_priority()
        self.missing: dict[str, str] = {}
        self._processes: list[TargetProcess] = []
        try:
            found = self._discover(backends, asked)
            chosen = [target for each in asked for target in self._matching(found, *each)] if asked else found
        except BaseException:
            self.close()
            raise
        best = {target.adapter.backend: target for target in reversed(chosen)}.values()
        chosen = [target for target in dict.fromkeys(chosen) if target in best or not one_each]
        drivers = [target.driver for target in chosen]
        self.extend(
            sorted(chosen, key=lambda t: (drivers.index(t.driver), backends.index(t.adapter.backend)))
        )
        for process in set(self._processes) - {target.process for target in chosen}:
            process.close()

    def notes(self) -> list[str]:
        """What agreement among these targets does and does not show."""
        groups: dict[tuple[str, int], list[str]] = {}
        for target in self:
            groups.setdefault(target.driver, []).append(target.name)
        notes = [f"{', '.join(names)} share a driver." for names in groups.values() if len(names) > 1]
        if len(groups) == 1:
            notes.append(f"With one driver, its own faults go unseen. {INSTALL_SECOND}")
        return notes + [f"{backend} is left out. {why}" for backend, why in self.missing.items()]

    def close(self) -> None:
        for process in self._processes:
            process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _discover(self, backends: Sequence[str], asked: Sequence[tuple[str, str]]) -> list[Target]:
        # A backend that is used only when named, like the browser, brings its own driver.
        native = [name for name in backends if registry.backends.find(name).priority is not None]
        searches = [(name, "") for name in backends]
        for name in native:
            wanted = {driver for backend, driver in asked if backend == name}
            searches += [(name, file) for file in _driver_files(wanted)]
        processes = [self._process(file) for _, file in searches]
        with ThreadPoolExecutor() as threads:
            answers = [
                threads.submit(process.call, "adapters", backend)
                for (backend, _), process in zip(searches, processes, strict=True)
            ]

        found: list[Target] = []
        # By backend and adapter name: each driver's description and file.
        drivers_of: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for (backend, file), process, answer in zip(searches, processes, answers, strict=True):
            try:
                adapters = sorted(answer.result(), key=rank)
            except Error as error:
                if isinstance(error, TargetLostError) and not asked and not file:
                    raise DeviceError(f"Looking for the adapters of '{backend}' failed. {error}") from error
                self.missing[f"{backend} on {file}" if file else backend] = str(error)
                continue
            for count, adapter in enumerate(adapters):
                rivals = drivers_of[backend, adapter.name]
                if file and (adapter.driver, "") in rivals:  # The system has this very driver already.
                    continue
                if (adapter.driver, file) not in rivals:
                    rivals.append((adapter.driver, file))
                rival = rivals.index((adapter.driver, file))
                name = f"{backend}:{nickname(adapter)}" + (f"@{rival + 1}" if rival else "")
                found.append(Target(name, adapter, self._process(file) if count else process, rival))
        repeats = Counter(target.name for target in found)
        for target in found:
            self.missing.pop(target.adapter.backend, None)
            target.name += f"-{target.adapter.index}" if repeats[target.name] > 1 else ""
        return found

    def _process(self, driver_file: str) -> TargetProcess:
        """A process whose Vulkan loader sees only that driver, or if there is none, those of the system."""
        variables = ("VK_DRIVER_FILES", "VK_ICD_FILENAMES") if driver_file else ()
        self._processes.append(TargetProcess(dict.fromkeys(variables, driver_file)))
        return self._processes[-1]

    def _matching(self, found: Sequence[Target], backend: str, wanted: str) -> list[Target]:
        own = [target for target in found if target.adapter.backend == backend]
        if not own:
            raise DeviceError(
                f"The backend '{backend}' was asked for, but is missing. {self.missing[backend]}"
            )
        if is_index(wanted):
            matches = [target for target in own if target.adapter.index == int(wanted)][:1]
        else:
            labels = {target: f"{target.name.partition(':')[2]} {target.adapter.name}" for target in own}
            matches = [target for target in own if wanted.casefold() in labels[target].casefold()]
        if not matches:
            valid = ", ".join(target.name for target in own)
            raise DeviceError(f"The backend '{backend}' has no adapter '{wanted}'. Valid: {valid}.")
        return matches


def partners(targets: Iterable[Target]) -> dict[Target, Target]:
    """What each target but the first is compared with: the first on its driver, or else the first of all."""
    order = list(targets)
    return {
        target: next(filter(target.shares_driver, order[:index]), order[0])
        for index, target in enumerate(order[1:], 1)
    }


def _split(choice: str) -> tuple[str, str]:
    backend, _, wanted = choice.partition(":")
    return registry.backends.find(backend.strip()).name, wanted.strip()


def _by_priority() -> list[str]:
    priorities = {name: backend.priority for name, backend in registry.backends.items()}
    return sorted(priorities, key=lambda name: (priorities[name] is None, -(priorities[name] or 0)))


def _driver_files(wanted: Set[str]) -> list[str]:
    """The ICD files of drivers that the Vulkan loader does not find by itself, if one may be `wanted`."""
    listed = os.environ.get("ONESHADE_DRIVERS")
    if listed is None and wanted == {"lavapipe"}:
        return []
    files = swiftshader()[:1] if listed is None else list(filter(None, listed.split(os.pathsep)))
    for file in files:
        if not Path(file).is_file():
            raise Error(f"ONESHADE_DRIVERS names {file}, which is not a file.")
    return list(dict.fromkeys(str(Path(file).absolute()) for file in files))


def swiftshader() -> list[str]:
    """The driver files of SwiftShader in the browsers that are installed."""
    patterns = [Path(os.path.expandvars(folder)).expanduser() / _SWIFTSHADER for folder in _BROWSER_FOLDERS]
    return [file for pattern in patterns for file in sorted(glob.glob(str(pattern)))]  # noqa: PTH207


def nickname(adapter: Adapter) -> str:
    name = adapter.name.casefold()
    known = [short for word, short in _NICKNAMES.items() if word in name]
    return known[0] if known else "-".join(re.findall(r"\w+", re.sub(r"\(.*?\)", "", name)))
