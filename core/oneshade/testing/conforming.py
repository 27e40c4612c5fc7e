"""`assert_conforms`, which runs a conformance case from a test."""

import atexit
import dataclasses
import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from oneshade.conformance import Harness, References, Report, Targets, Tolerance, scene_case, select
from oneshade.conformance.maps import difference_map
from oneshade.conformance.page import save_html
from oneshade.conformance.references import file_name
from oneshade.errors import Error, unknown
from oneshade.files import StrPath, write
from oneshade.hooks import CaseType
from oneshade.images import encode_png
from oneshade.registry import scenes
from oneshade.scene import Scene
from oneshade.scene.loading import load
from oneshade.testing.settings import reference_calls, settings


def assert_conforms(
    what: Scene | CaseType | StrPath | Callable[[str], Any],
    *,
    backends: Sequence[str] | None = None,
    references: StrPath | None = None,
    **options: Any,
) -> Report:
    """Raise an `AssertionError` unless all targets draw the same pixels. A failure leaves its pictures.

    `what` is a scene, or what `osh.load` opens, with renderer `options`; a case; or the name of a material,
    mode, term or pass, whose parameters are swept. `references` is a folder of saved pictures to match too.

    `what` may also be a function of the backend's name. The arrays that it returns are then compared, and
    `options` are `rtol`, `atol` and `outliers`, as `Tolerance` has them.
    """
    __tracebackhide__ = True
    test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
    chosen = [backends] if isinstance(backends, str) else backends or settings.backends
    if callable(what):
        tolerance = _tolerance(options | ({} if references is None else {"references": references}))
        report = Harness(_targets(tuple(chosen))).call(test.rpartition("/")[2] or "function", what, tolerance)
        if not report.passed:
            raise AssertionError("\n".join(report.failures))
        return report
    cases = _cases(what, test.rpartition("/")[2] or "scene", options)
    saved = None
    if references is not None:
        saved = References(Path(references), settings.update_references, _owner(test, Path(references)))
    report = Harness(_targets(tuple(chosen)), saved).run(cases)
    written = [f"Saved the reference {case.saved}" for case in report.cases if case.saved]
    if not report.passed:
        folder = settings.failures / file_name(test or cases[0].name)
        _save_pictures(report, folder)
        raise AssertionError("\n".join([*report.failures, *written, f"Pictures are in {folder.absolute()}"]))
    for line in written:  # Pytest shows these if the test goes on to fail.
        print(line)
    return report


def _owner(test: str, references: Path) -> str:
    """What tells this call's references from every other's: its test, and how many calls came before it."""
    folder = references.expanduser().resolve()
    file, _, name = test.partition("::")
    root = (settings.root or Path()).resolve()
    if folder.is_relative_to(root):  # Then the name holds wherever the tests are run from.
        file = Path(os.path.relpath((root / file).resolve(), folder)).as_posix()
    counted = folder, test, settings.update_references
    reference_calls[counted] += 1
    return f"{file}::{name}, call {reference_calls[counted]}"


def _tolerance(options: dict[str, Any]) -> Tolerance:
    valid = [field.name for field in dataclasses.fields(Tolerance)]
    for name in options.keys() - valid:
        raise unknown("option for a function:", name, valid)
    return Tolerance(**options)


def _cases(what: Scene | CaseType | StrPath, name: str, options: dict[str, Any]) -> list[CaseType]:
    if isinstance(what, Scene):
        return [scene_case(name, what, **options)]
    if not isinstance(what, CaseType) and (not isinstance(what, str) or what in scenes or Path(what).suffix):
        return [scene_case(name, load(what), **options)]
    if options:
        raise Error(f"A case sets its own options. To set {', '.join(options)}, give a scene.")
    return [what] if isinstance(what, CaseType) else select([what])


@functools.cache
def _targets(backends: tuple[str, ...]) -> Targets:
    """The targets of some backends, kept until exit: opening them is most of a small test's time."""
    targets = Targets(backends)
    atexit.register(targets.close)
    return targets


def _save_pictures(report: Report, folder: Path) -> None:
    save_html(report, folder / "report.html")
    for case in report.cases:
        pictures = dict(case.pictures)
        for check in case.checks:
            if check.against in case.pictures:
                pictures[f"{check.target} against {check.against}"] = difference_map(case, check)
        for name, pixels in pictures.items():
            write(folder / f"{file_name(f'{case.name}, {name}')}.png", encode_png(pixels))
