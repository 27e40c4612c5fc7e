"""Holds registered models to the laws, and weighs what is measured against what they declare."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from math import inf
from typing import Literal

from oneshade import registry
from oneshade.device import Message
from oneshade.errors import DeviceError, Error, ShaderError, choices
from oneshade.physics.checklist import FACET_LAWS, CheckItem, ModelUnderTest, all_items, items_named
from oneshade.physics.laws import LAWS, LIMITS, LawMeter, Measurement
from oneshade.physics.portability import BROWSER, ShaderValidator, chosen_backends
from oneshade.physics.sweep import brief
from oneshade.scene import Material, Shading

Checkable = str | Material | Shading

_STYLISED_LAWS = ("finite",)  # With "backends", all that a model which is not physical is held to.


@dataclass(frozen=True)
class Finding:
    """What was found for one law. `measured` is the worst value, and `detail` says which inputs gave it.

    The verdict "declared" is a break that the model declares, for the given `reason`. `undefined` has the
    lines that may be to blame for a NaN, or for backends that differ.
    """

    law: str
    verdict: Literal["holds", "declared", "failed"]
    measured: float
    detail: str
    reason: str = ""
    undefined: tuple[Message, ...] = ()

    def __str__(self) -> str:
        return "\n".join(
            [
                f"{self.law}: {self.detail}",
                *(f"{each.file}:{each.line}: {each.text}" for each in self.undefined),
            ]
        )


@dataclass(frozen=True)
class Result:
    """The findings for one material, mode, term or pass.

    A term's `kind` is its role. `error` says what kept it from being measured.
    """

    kind: str
    name: str
    findings: Mapping[str, Finding] = field(default_factory=dict)
    error: str = ""

    @property
    def failures(self) -> list[str]:
        """A sentence for each thing that is wrong."""
        failed = [str(f) for f in self.findings.values() if f.verdict == "failed"]
        return [*failed, self.error] if self.error else failed

    @property
    def passed(self) -> bool:
        return not self.failures


def check(*names: Checkable, backends: Sequence[str] | None = None, gradients: bool = True) -> list[Result]:
    """Check materials, modes, terms and passes by name; with no names, all that are registered.

    The laws are measured on the first of `backends`, and the others are compared with it. By default
    these are all that the machine has. Given neither, the browser builds each BRDF but does not run it.
    Without `gradients`, that law is left out, which saves compiling each model's derivative.
    """
    return list(Checker(names, backends, gradients))


def assert_physical(*names: Checkable, backends: Sequence[str] | None = None, gradients: bool = True) -> None:
    """Raise an `AssertionError` that gives each broken law, with its inputs and its measured value."""
    __tracebackhide__ = True
    results = check(*names, backends=backends, gradients=gradients)
    if failures := [f"{r.kind} '{r.name}': {failure}" for r in results for failure in r.failures]:
        raise AssertionError("\n".join(failures))


class Checker:
    """Iterates over the results of `check`. An unknown name or a missing backend is raised at once."""

    def __init__(
        self, names: Sequence[Checkable] = (), backends: Sequence[str] | None = None, gradients: bool = True
    ) -> None:
        self._items = [item for name in names for item in items_named(name)] if names else list(all_items())
        broken = {} if names else registry.failures()
        self._broken = [Result("plugin", name, error=reason) for name, reason in broken.items()]
        self.backends = chosen_backends([backends] if isinstance(backends, str) else backends)
        self._gradients = gradients
        browsers = (name for name in self.backends if name.lower().partition(":")[0] == BROWSER)
        self._browser = next(browsers, None)
        # A browser keeps no compiled shaders, and takes seconds to run each. It accepts one in far less.
        self._builds_only = not names and not backends and self._browser != self.backends[0]
        self._validator = ShaderValidator(self._browser or self.backends[0])

    @property
    def names(self) -> list[str]:
        """What is checked, as KIND/NAME, in the order of the results."""
        everything: list[CheckItem | Result] = [*self._items, *self._broken]
        return [f"{each.kind}/{each.name}" for each in everything]

    def __iter__(self) -> Iterator[Result]:
        threads = ThreadPoolExecutor(2)  # One compiles while the other measures.
        try:
            yield from threads.map(self._result, self._items)
            yield from self._broken
        finally:
            threads.shutdown(cancel_futures=True)
            self._validator.close()

    def _result(self, item: CheckItem) -> Result:
        findings: dict[str, Finding] = {}
        try:
            if item.build is None:
                findings["backends"] = self._drawn(item)
            else:
                for finding in self._findings(item.build()):
                    findings[finding.law] = finding
        except DeviceError:
            raise
        except Exception as error:  # A plugin's own Python runs here too, and must not end the others' check.
            return Result(item.kind, item.name, findings, registry.reason_of(error))
        return Result(item.kind, item.name, findings)

    def _drawn(self, item: CheckItem) -> Finding:
        try:
            self._validator.draw(Material("unlit"), item.options)
        except ShaderError as error:
            return Finding("backends", "failed", inf, str(error))
        return Finding("backends", "holds", 0, f"It runs on {self._validator.backend}.")

    def _findings(self, tested: ModelUnderTest) -> Iterator[Finding]:
        for law in tested.declared:
            if law not in LAWS:
                raise Error(f"breaks= names the unknown law '{law}'. {choices(law, LAWS)}")
        meter = LawMeter(tested, self.backends[0])
        for law in LAWS[:-1] if all(part.physical for part in tested.parts) else _STYLISED_LAWS:
            if meter.applies(law) and (self._gradients or law != "gradients"):
                yield _judged(meter, law, meter.measure(law))
            elif law in FACET_LAWS and law in tested.declared:
                yield Finding(law, "failed", inf, "declared broken, but is a law of microfacet terms")
        yield from self._across_backends(meter)

    def _across_backends(self, meter: LawMeter) -> Iterator[Finding]:
        try:
            others = [name for name in self.backends[1:] if not (self._builds_only and name == self._browser)]
            comparisons = [meter.against(other) for other in others]
            if self._browser and self._builds_only:
                meter.probe(backend=self._browser).build()
            elif self._browser:
                self._validator.draw(meter.tested.material, {"shading": meter.tested.shading})
        except ShaderError as error:
            yield Finding("backends", "failed", inf, str(error))
            return
        if comparisons:
            yield _judged(meter, "backends", max(comparisons, key=lambda each: each.value))


def _judged(meter: LawMeter, law: str, worst: Measurement) -> Finding:
    """Weigh a measurement against what the model declares."""
    # A declared gain does not excuse a loss that the model claims not to have.
    if law == "energy" and meter.tested.lossless and not (loss := meter.measure("loss")).holds:
        detail = loss.detail if worst.holds else f"{worst.detail}; {loss.detail}"
        detail += f". The limit is {LIMITS['loss']}."
        return Finding(law, "failed", loss.value if worst.holds else worst.value, detail)
    reason = meter.tested.declared.get(law)
    # Backends that share a driver may hide a difference that is real. Other tables may break a law too.
    if worst.holds and reason is not None and law != "backends" and not meter.tested.reads_tables:
        return Finding(law, "failed", worst.value, f"declared broken, but holds: {worst.detail}", reason)
    if worst.holds:
        return Finding(law, "holds", worst.value, worst.detail)
    reason = _declared_by_another_part(meter, law) if reason is None else reason
    if reason is not None:
        return Finding(law, "declared", worst.value, worst.detail, reason)
    simplest = meter.narrowed(law, worst)
    detail = simplest.detail + (
        f". The limit is {LIMITS[law]}" if law in LIMITS and worst.value < inf else ""
    )
    if brief(simplest.value) != brief(worst.value):
        detail += f", and the worst found is {brief(worst.value)}"
    undefined = []
    if law in ("finite", "backends"):
        with contextlib.suppress(DeviceError):  # Without vulkan, the failure stands with no line.
            undefined = meter.undefined(simplest.point)
    return Finding(law, "failed", worst.value, f"{detail}.", undefined=tuple(undefined))


def _declared_by_another_part(meter: LawMeter, law: str) -> str | None:
    """The reason that another part of the shader gives for breaking a law, if any does."""
    tested = meter.tested
    for part in reversed(tested.parts):
        if law not in part.breaks:
            continue
        is_mode = tested.mode and part is tested.mode.type and law != "backends"
        if is_mode and tested.baseline and LawMeter(tested.baseline, meter.backend).measure(law).holds:
            continue  # The mode keeps this law with its default terms, so another term broke it.
        return f"{part.name}: {part.breaks[law]}"
    return None
