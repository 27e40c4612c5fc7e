import shutil
from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
from importers.models import EXAMPLES, Model, encoded, showcase
from oneshade.images import write_exr


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def load(model, tmp_path):
    """Saves `model` and opens it."""
    return lambda name="model.glb", **options: osh.load(model.save(tmp_path / name), **options)


@pytest.fixture
def opened(tmp_path):
    """Writes files, and opens the first."""

    def run(files):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return osh.load(tmp_path / next(iter(files)))

    return run


@pytest.fixture
def render(render_with):
    """Renders on one backend, since reading a file does not depend on which."""
    return render_with()


@pytest.fixture
def face_on(render):
    """One output of the square from -1 to 1 in x and y, seen from +z."""

    def run(scene, output="albedo", size=(4, 4)):
        scene.camera = osh.Camera.orthographic((0, 0, 2), height=2)
        return getattr(render(scene, size=size, antialias=1, outputs=("albedo", "normal")), output)

    return run


@pytest.fixture
def every_key(tmp_path, plugin):
    """A copy of the stored version 1 file, among the files that it names."""
    plugin(EXAMPLES / "vignette.py")
    (tmp_path / "models").mkdir()
    showcase().save(tmp_path / "models/showcase.glb")
    (tmp_path / "maps").mkdir()
    ramp = np.arange(0, 256, 16, dtype=np.uint8).reshape(4, 4)
    (tmp_path / "maps/tile_height.png").write_bytes(encoded(ramp))
    (tmp_path / "maps/tile_color.png").write_bytes(encoded(np.dstack([ramp, ramp.T, 255 - ramp])))
    write_exr(tmp_path / "sky.exr", {"RGB": np.linspace(0, 2, 96, dtype=np.float32).reshape(4, 8, 3)})
    return Path(shutil.copy(Path(__file__).with_name("version_1") / "every_key.toml", tmp_path))
