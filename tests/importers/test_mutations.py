"""Valid files, damaged at random. Each renders or raises `osh.Error`, under a cap on time and memory."""

import copy
import os
import random
import signal
import tomllib
import tracemalloc
from collections import Counter
from contextlib import contextmanager

import pytest
import tomli_w

import oneshade as osh
from importers.models import glb, showcase

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::oneshade.OneshadeWarning", "error::RuntimeWarning"),
]

SEEDS = range(int(os.environ.get("ONESHADE_MUTATIONS", 150)))
CPU_SECONDS, MEMORY = 30, 512 << 20  # A new shader variant costs the driver seconds.

NUMBERS = [0, 1, -1, 2, 3, 7, 255, 65536, 2**31, 2**40, 2**63 - 1, 0.5, -0.0, 1e-30, 1e17, 1e38, -1e300]
OTHERS = ["", "x", "..", "\0", "#0", True, False, [], {}, [[]], [0], [0, 0, 0], [{}], {"": {}}]


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutated(document, chance, extras):
    """One or two values are removed, or replaced by an awkward one or by another of the document's."""
    document = copy.deepcopy(document)
    for _ in range(chance.choice([1, 1, 2])):
        (holder, key), (other, other_key) = chance.choices(list(places(document)), k=2)
        if chance.random() < 0.2:
            del holder[key]
        else:
            pool = chance.choice([NUMBERS, NUMBERS, OTHERS + extras, [other[other_key]]])
            holder[key] = copy.deepcopy(chance.choice(pool))
    return document


def scrambled(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 2, 8])):
        data[chance.randrange(len(data))] = chance.choice([0, 0x7F, 0x80, 0xFF, chance.randrange(256)])
    return bytes(data)


@contextmanager
def capped():
    previous = signal.signal(signal.SIGPROF, lambda *_: pytest.fail(f"It took over {CPU_SECONDS} s."))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def measured_load(path, **options):
    tracemalloc.start()
    try:
        return osh.load(path, **options)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < MEMORY


@pytest.fixture
def survives(render):
    def run(path, damage, **options):
        outcomes = Counter()
        for seed in SEEDS:
            path.write_bytes(damage(random.Random(seed)))
            try:
                with capped():
                    render(measured_load(path, **options), size=(8, 8), antialias=1, specialize=False)
                outcomes["drawn"] += 1
            except (osh.DeviceError, osh.ShaderError):
                pytest.fail(f"Seed {seed} got as far as the driver or the compiler.")
            except osh.Error:
                outcomes["refused"] += 1
            except BaseException as error:
                error.add_note(f"Seed {seed}")
                raise
        assert min(outcomes["drawn"], outcomes["refused"]) >= 5, outcomes

    return run


def test_gltf_json(tmp_path, survives):
    model = showcase()
    document = model.document()
    survives(
        tmp_path / "model.glb", lambda chance: glb(mutated(document, chance, [None]), model.data), time=1
    )


def test_gltf_bytes(tmp_path, survives):
    model = showcase()

    def damage(chance):
        if chance.random() < 0.3:
            return scrambled(glb(model.document(), model.data), chance)
        return glb(model.document(), scrambled(model.data, chance))

    survives(tmp_path / "model.glb", damage, time=1)


def test_scene_files(every_key, survives):
    text = every_key.read_bytes()
    document, extras = tomllib.loads(text.decode()), [float("nan"), float("inf"), "every_key.toml"]

    def damage(chance):
        if chance.random() < 0.1:
            return scrambled(text, chance)
        return tomli_w.dumps(mutated(document, chance, extras)).encode()

    survives(every_key, damage)
