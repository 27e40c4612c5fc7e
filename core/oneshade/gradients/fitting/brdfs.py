"""`fit_brdf`: least squares between a material's BRDF and another, or samples of one."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oneshade.errors import Error
from oneshade.gradients.fitting.search import FitResult, Progress, Search
from oneshade.gradients.variables import Array, Variable, material_variable
from oneshade.physics import brdf, directions
from oneshade.physics.queries import checked_vectors
from oneshade.scene import Material, Shading

_SAMPLES = 4096
_LEAST_COSINE = 0.17  # 80 degrees. Measurements beyond that are seldom to be trusted.
_RESTARTS = 3  # From seeded values, since a BRDF's loss has several minima.
_STEPS_EACH = 60  # From each start, unless there are tables.


def fit_brdf(
    material: Material,
    target: Material | str | tuple[ArrayLike, ArrayLike, ArrayLike],
    names: Iterable[str | tuple[Shading, str]],
    *,
    steps: int = 300,
    progress: Progress = True,
    backend: str | None = None,
) -> FitResult:
    """Edit the named numbers and tables of a material, or of its mode, until its BRDF is like `target`.

    That is another material, or `(v, l, values)` as `osh.brdf` takes and gives them. The loss is the mean
    square of the logarithm of their ratio, so that the error is a share, and highlights drown nothing.
    """
    from oneshade.gradients.fitting.marquardt import EXACT, BrdfObjective  # SciPy is slow to import.

    if not isinstance(material, Material):
        raise Error(f"fit_brdf edits an osh.Material, not a {type(material).__name__}.")
    variables = _variables(material, names)
    v, l, wanted = _samples(target, backend)
    brdf(material, v[:1], l[:1], backend=backend)  # It refuses a material with maps.
    search = Search(variables, steps, progress)
    for variable, span in zip(variables, search.spans, strict=True):
        if variable.parameter.kind == "table" and "Srgb" not in variable.parameter.marks:
            search.low[span] = -search.high[span]  # They may be weights.
    objective = BrdfObjective(material, search, v, l, wanted, backend)
    most_steps = _STEPS_EACH if all(each.parameter.numeric for each in variables) else steps
    with search:
        for start in _starts(search):
            objective.descend(start, most_steps)
            if search.losses[-1] < EXACT:
                break
    return search.result()


def _starts(search: Search) -> list[Array]:
    """The values as they are, and others that are about as large."""
    given, random = search.best, np.random.default_rng(0)
    narrow, size = search.high - search.low <= 2, np.maximum(abs(given), 1)
    ends = np.where(narrow, [search.low, search.high], [given - size / 2, given + size])
    low, high = ends.clip(search.low, search.high)
    return [given, *(low + (high - low) * random.uniform(0.1, 0.9, (_RESTARTS, len(given))))]


def _variables(material: Material, names: Any) -> list[Variable]:
    listed = [names] if isinstance(names, str) else list(names) if isinstance(names, Iterable) else []
    pairs = list(dict.fromkeys(each if isinstance(each, tuple) else (material, str(each)) for each in listed))
    if not pairs:
        raise Error(f"names must list the parameters to fit, such as ['roughness'], not {names!r}.")
    variables = [material_variable(owner, name, [material]) for owner, name in pairs]
    if others := [each.name for each in variables if each.parameter.kind == "map"]:
        raise Error(f"fit_brdf fits numbers and tables, and not {others[0]}. osh.fit can fit it to views.")
    return variables


def _samples(target: Any, backend: str | None) -> tuple[Array, Array, Array]:
    """Directions above the horizon, and the target's values there, each as (N, 3)."""
    if isinstance(target, Material | str):
        v, l = _directions()
        material = Material.parse(target) if isinstance(target, str) else target
        target = v, l, brdf(material, v, l, backend=backend)
    if not isinstance(target, Sequence) or len(target) != 3:
        raise Error("The target must be a material, or three arrays: v, l and the values there.")
    v, l, wanted = map(checked_vectors, ("v", "l", "values"), target)
    try:
        v, l, wanted = [np.broadcast_to(each, wanted.shape).reshape(-1, 3) for each in (v, l, wanted)]
    except ValueError:
        shapes = f"v {v.shape}, l {l.shape}, values {wanted.shape}"
        raise Error(f"The target's v and l must broadcast to the shape of its values: {shapes}.") from None
    if not (above := (v[:, 2] > 0) & (l[:, 2] > 0)).any():
        raise Error("The target has no sample with both v and l above the horizon.")
    return v[above], l[above], wanted[above]


def _directions() -> tuple[Array, Array]:
    """Views by their cosine. Half of the lights are too, and half crowd about the mirror direction."""
    random = np.random.default_rng(0)
    v, broad = directions(random.random((2, _SAMPLES)) ** 0.5, random.uniform(0, 360, (2, _SAMPLES)))
    h = directions(np.cos(0.5 * random.random(_SAMPLES) ** 2), random.uniform(0, 360, _SAMPLES))
    l = np.where(np.arange(_SAMPLES)[:, None] % 2, broad, 2 * (v * h).sum(1, keepdims=True) * h - v)
    kept = np.minimum(v, l)[:, 2] > _LEAST_COSINE
    return v[kept], l[kept]
