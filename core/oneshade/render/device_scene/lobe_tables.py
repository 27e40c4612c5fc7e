"""Lobe tables on the device, for the materials whose own `lobes` are only approximate."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Format, Texture
from oneshade.render.arrays import upload
from oneshade.render.caching import Cache, remembered
from oneshade.render.device_scene.environment import packed_radiance
from oneshade.shading.binding import MaterialInstance, Shader
from oneshade.shading.lobes import LobeFit, LobeNeeds, LobeShape, fit_lobes, lobe_needs
from oneshade.shading.specialization import Specialization, constant, constants
from oneshade.shading.tables import TableStore
from oneshade.shading.trials import UNLIMITED_EVALS, Subject, TrialRunner
from oneshade_slang import Source

# An isotropic table's views and roughnesses, alone and together. Steps between them do not show.
_FINE, _FINE_BY_ROUGHNESS = (512, 1), (192, 96)
_MANY = 16  # Past so many materials that differ only in colour, roughness and metallic, one table serves all.
_MOST_ALIKE = 128  # If that table cannot, up to so many get their own. More are lit by their `lobes`.
_MOST_TEXELS = 1 << 22  # Materials whose tables do not fit are lit by their `lobes`.
_FORMAT = Source("__exported import oneshade.scene.lobe_table;")
_KEY_LIGHTS = 4  # An environment's brightest lights take a call of `eval` each.
_INTEGRAL_DIRECTIONS = (89, 55, 34, 21)


class LobeRequest(NamedTuple):
    """What a scene asks of its materials' lobes."""

    around: bool  # It has light from all around. Without that, they serve only lights with a size.
    tinted: frozenset[int]  # The materials that meshes' vertices give a colour.
    plugins: int  # The registry's revision, since tables are cached across changes to it.


class _LobeTable(NamedTuple):
    """A material's packed lobe table. It has no `words` if it needs none, or if none can stand for it."""

    needs: LobeNeeds
    shape: Specialization = Specialization()
    words: bytes = b""
    shared: bool = False  # As in its `Subject`.


class LobeTables:
    """One scene's lobe tables. They are in a texture, which is quicker to read than a buffer."""

    def __init__(self, store: TableStore, cache: Cache) -> None:
        self._store, self._cache = store, cache
        self._known: dict[Hashable, _LobeTable] = {}
        self._texture: Texture | None = None

    def added_to(
        self, instances: Sequence[MaterialInstance], request: LobeRequest, likes: Sequence[MaterialInstance]
    ) -> tuple[list[MaterialInstance], Texture | None]:
        """The instances with their tables, and the texture that holds those, if any lobes are approximate.

        With `likes`, each gets the shape of table that its like would, in floats that are not rounded.
        """
        tables = self._tables(likes or instances, request)
        starts: dict[bytes, int] = {}
        changed, end = list(instances), 0
        for index, table in tables.items():
            if likes and table.words:
                own = Subject(instances[index], index in request.tinted)
                subject = Subject(_generalized(own.instance), shared=True) if table.shared else own
                table = self._in_floats(subject, table.needs, request)
            if table.words not in starts:
                starts[table.words], end = end, end + len(table.words) // 16
            changed[index] = _with_table(instances[index], table, request.around, starts[table.words])
        return changed, self._uploaded(tuple(starts)) if tables and request.around else None

    def _tables(self, instances: Sequence[MaterialInstance], request: LobeRequest) -> dict[int, _LobeTable]:
        """For each of the instances whose lobes are approximate, by its index."""
        unsure = {index: _generalized(each) for index, each in enumerate(instances) if not each.exact_lobes}
        alike = Counter(map(_identity, unsure.values()))
        known, self._known = self._known, {}

        def table_of(subject: Subject) -> _LobeTable:
            if (key := _key(subject, request)) not in self._known:
                self._known[key] = known.get(key) or self._table(key, subject, request.around)
            return self._known[key]

        tables, kept, texels = {}, set[bytes](), 0
        for index, general in unsure.items():
            count, own = alike[_identity(general)], Subject(instances[index], index in request.tinted)
            table = table_of(Subject(general, shared=True) if count > _MANY else own)
            if request.around and not table.words and table.needs.approximate and count <= _MOST_ALIKE:
                table = table_of(own)
            if table.words not in kept and texels + len(table.words) // 16 <= _MOST_TEXELS:
                kept.add(table.words)
                texels += len(table.words) // 16
            if table.needs.approximate:
                tables[index] = table if table.words in kept else _LobeTable(table.needs)
        return tables

    def _table(self, key: Hashable, subject: Subject, around: bool) -> _LobeTable:
        runner = functools.cache(lambda: TrialRunner(subject, self._store))
        needs = self._cache.get(("lobe needs", key), lambda: lobe_needs(runner(), around))
        if (shape := needs.shape) is None:
            return _LobeTable(needs)
        fit = self._cache.get(("lobe fit", shape, key), lambda: fit_lobes(runner(), shape))
        fit = fit if shape.azimuths > 1 else _refined(fit)
        return _LobeTable(needs, fit.shape.specialization, _packed(fit), subject.shared)

    def _in_floats(self, subject: Subject, needs: LobeNeeds, request: LobeRequest) -> _LobeTable:
        shape = cast(LobeShape, needs.shape)
        key = "lobe fit", shape, _key(subject, request)
        fit = self._cache.get(key, lambda: fit_lobes(TrialRunner(subject, self._store), shape))
        widest = constant("LOBE_WIDEST_OFFSET", _FORMAT)
        words = np.concatenate(
            [fit.taps.clip(-widest, widest), fit.albedos.reshape(*fit.taps.shape[:3], -1, 3)], 3
        )
        texels = words[..., [0, 1, 2, 2]].astype(np.float32)
        return _LobeTable(needs, shape.specialization + constants(LOBE_FLOATS=True), texels.tobytes())

    @remembered
    def _uploaded(self, tables: tuple[bytes, ...]) -> Texture:
        words = np.frombuffer(b"".join(tables), np.uint32)
        self._texture = upload(self._store.gpu, words, "lobe tables", self._texture, Format.RGBA32U)
        return self._texture


def _key(subject: Subject, request: LobeRequest) -> Hashable:
    return _identity(subject.instance), subject.tinted, subject.shared, request.around, request.plugins


def _identity(instance: MaterialInstance) -> Hashable:
    """Equal for instances that reflect alike, whatever their maps hold."""
    return instance.shader, instance.numbers.tobytes(), tuple(source.key for source, _ in instance.tables)


def _generalized(instance: MaterialInstance) -> MaterialInstance:
    """With the numbers that set only colour, roughness, metallic and the like at their defaults."""
    numbers, is_own_brdf = instance.numbers.copy(), instance.shader.material == instance.shader.brdf
    for parameter, place in instance.places:
        if parameter.kind != "map" and "GBuffer" in parameter.marks and not is_own_brdf:
            numbers.flat[place : place + parameter.size] = parameter.stored(parameter.default)
    return dataclasses.replace(instance, numbers=numbers)


def _definitions(table: _LobeTable, around: bool) -> Specialization:
    """The constants of a material whose lobes are approximate, with its calls of `eval` kept to what fits."""
    spare = table.needs.most_evals - (_KEY_LIGHTS if around else 0)
    directions = 0
    if around and not table.words:
        # The integral at each pixel leaves a third of the calls to direct lights.
        fitting = (count for count in _INTEGRAL_DIRECTIONS if count <= spare * 2 / 3)
        directions = next(fitting, _INTEGRAL_DIRECTIONS[-1])
    definitions = constants(APPROXIMATE_LOBES=True, INTEGRAL_DIRECTIONS=directions) + table.shape
    if table.needs.most_evals < UNLIMITED_EVALS:
        definitions += constants(SPARE_EVALS=spare - directions - 1)
    return definitions


def _with_table(instance: MaterialInstance, table: _LobeTable, around: bool, start: int) -> MaterialInstance:
    """An instance whose shaders read a table. Where that starts is a new last row of its numbers."""
    line = f"coverage.lobe_table = inputs.numbers({len(instance.numbers)}).x"
    definitions = _definitions(table, around)

    def reading(shader: Shader) -> Shader:
        assignments, defined = (*shader.assignments, line), shader.definitions + definitions
        return dataclasses.replace(shader, assignments=assignments, definitions=defined)

    numbers = np.concatenate([instance.numbers, [[start, 0, 0, 0]]], dtype=np.float32)
    shader, unmapped = reading(instance.shader), reading(instance.unmapped)
    return dataclasses.replace(
        instance, shader=shader, unmapped=unmapped, numbers=numbers, has_lobe_table=bool(table.words)
    )


def _refined(fit: LobeFit) -> LobeFit:
    """An isotropic fit, interpolated at many more views and roughnesses."""
    views, roughnesses = _FINE if fit.shape.roughnesses == 1 else _FINE_BY_ROUGHNESS
    down, across = _interpolation(fit.shape.roughnesses, roughnesses), _interpolation(fit.shape.views, views)

    def interpolated(nodes: NDArray[np.float32]) -> NDArray[np.float32]:
        rows = np.tensordot(down, nodes, 1).reshape(roughnesses, fit.shape.views, -1)
        return (across @ rows).reshape(roughnesses, 1, views, *nodes.shape[3:])

    shape = fit.shape._replace(views=views, roughnesses=roughnesses)
    return LobeFit(shape, interpolated(fit.taps), interpolated(fit.albedos))


def _interpolation(nodes: int, count: int) -> NDArray[np.float32]:
    """The matrix that takes values at `nodes` even steps to values at `count`."""
    places = np.linspace(0, nodes - 1, count, dtype=np.float32)
    return np.maximum(1 - abs(places[:, None] - np.arange(nodes, dtype=np.float32)), 0)


def _packed(fit: LobeFit) -> bytes:
    """The cells, as `LobeMixture` reads them."""
    bits = constant("LOBE_OFFSET_BITS", _FORMAT)
    offsets = np.clip(fit.taps[..., :2] / constant("LOBE_WIDEST_OFFSET", _FORMAT), -1, 1)
    middle, steps = (1 << bits - 1) - 1, 1 << 32 - 2 * bits
    stored = np.rint(np.copysign(np.sqrt(abs(offsets)), offsets) * middle + middle).astype(np.uint32)
    roots = np.rint(fit.taps[..., 2] * steps).clip(0, steps - 1).astype(np.uint32)
    taps = stored[..., 0] | stored[..., 1] << bits | roots << 2 * bits
    albedos = packed_radiance(fit.albedos, constant("LOBE_WEIGHT_UNIT", _FORMAT)).reshape(*taps.shape[:3], -1)
    spare = -(taps.shape[3] + albedos.shape[3]) % 4
    return np.concatenate([taps, albedos, np.zeros_like(albedos[..., :spare])], 3).tobytes()
