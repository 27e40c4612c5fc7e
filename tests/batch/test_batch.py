"""Batches from Python. Every one that renders starts a process, so each test looks at several things."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import oneshade as osh
from oneshade.batch import pool
from stills import flat, wall

pytestmark = pytest.mark.slow

SIZE = (32, 32)
FAULTS = Path(__file__).with_name("faults.py")


def batch(models, folder, **options):
    return osh.render_batch(models, folder, **{"size": SIZE, "workers": 1} | options)


def picture(path):
    with PIL.Image.open(path) as image:
        return np.array(image)


@pytest.fixture(scope="module")
def alone():
    with osh.Renderer(size=SIZE) as renderer:
        yield lambda source, camera=None: renderer.render(osh.load(source), camera).color


def textured_square(folder, color):
    """An OBJ whose map has the model's own name."""
    folder.mkdir(exist_ok=True)
    corners = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\n"
    (folder / "tile.obj").write_text(f"mtllib tile.mtl\n{corners}usemtl m\nf 1/1 2/1 3/1 4/1\n")
    (folder / "tile.mtl").write_text("newmtl m\nKd 1 1 1\nmap_Kd tile.png\n")
    PIL.Image.new("RGB", (2, 2), color).save(folder / "tile.png")
    return folder / "tile.obj"


def test_a_rerun_makes_only_what_is_missing_or_out_of_date(models, tmp_path, alone):
    tile, out, steps = textured_square(models[0].parent, "red"), tmp_path / "out", []
    report = batch(tile.parent, out, progress=lambda *step: steps.append(step))
    assert (report.rendered, report.kept, report.failures) == (4, 0, {})
    assert steps == [(done, 4) for done in range(5)]
    assert report.outputs == {str(path): out / f"{path.stem}.png" for path in (*models, tile)}
    assert (batch(tile.parent, out).rendered, batch(models[2], out).kept) == (0, 1)

    (out / "0000.png").write_bytes(b"")  # As a power cut leaves it.
    shutil.copyfile(models[0], models[1])
    PIL.Image.new("RGB", (2, 2), "blue").save(tile.with_suffix(".png"))
    report = batch(tile.parent, out)
    assert (report.rendered, report.kept) == (3, 1)
    for source, file in report.outputs.items():
        assert np.array_equal(picture(file), alone(source))

    assert batch(models[2], out, force=True).rendered == 1
    assert batch(models[2], out, size=(16, 16)).rendered == 1


def test_no_output_replaces_another_or_a_file_of_the_users(models, tmp_path, alone):
    tile = textured_square(tmp_path / "out", "red")
    texture = tile.with_suffix(".png").read_bytes()
    twins = [tmp_path / folder / name for folder, name in (("a", "x.glb"), ("b", "X.glb"), ("c", "0000.glb"))]
    for twin, model in zip(twins, (models[0], models[1], models[2]), strict=True):
        twin.parent.mkdir()
        shutil.copyfile(model, twin)
    (stl := tmp_path / "a/x.stl").write_text(
        "solid\nfacet normal 0 0 1\nouter loop\n"
        "vertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid"
    )
    outputs = batch([*twins[:2], stl, models[0], models[0], tile], tile.parent).outputs
    outputs |= batch(twins[2], tile.parent).outputs  # Names are remembered from run to run.
    names = [file.relative_to(tile.parent).as_posix() for file in outputs.values()]
    assert names == ["a/x.glb.png", "b/X.png", "a/x.stl.png", "0000.png", "tile-2.png", "0000-2.png"]
    assert tile.with_suffix(".png").read_bytes() == texture
    for source, file in outputs.items():
        assert np.array_equal(picture(file), alone(source))
    assert batch(twins[0], tile.parent).outputs == {str(twins[0]): outputs[str(twins[0])]}


def test_a_missing_file_is_a_warning_and_is_noticed_when_it_turns_up(tmp_path, alone):
    tile = textured_square(tmp_path / "models", "red")
    hidden = tile.with_suffix(".mtl").rename(tmp_path / "hidden")
    assert "tile.mtl" in batch(tile, tmp_path / "out").warnings[str(tile)][0]
    assert batch(tile, tmp_path / "out").kept == 1
    hidden.rename(tile.with_suffix(".mtl"))
    assert batch(tile, tmp_path / "out").warnings == {}
    assert np.array_equal(picture(tmp_path / "out/tile.png"), alone(tile))


def test_views_are_saved_with_cameras_that_put_their_depth_back_on_the_model(tmp_path):
    centre, scene = np.array([3, -2, 5]), osh.Scene()
    ball = scene.add(osh.Mesh.sphere(2), flat(), osh.transform(translation=centre), name="ball")
    options = {"views": osh.Orbit(6, (-90, 90)), "outputs": "color,depth,object_id", "size": (32, 48)}
    folder = batch({"set/ball": scene}, tmp_path, **options).outputs["set/ball"]
    listing, eyes = json.loads((folder / "cameras.json").read_text()), []
    assert list(listing) == [f"{index:04}.npz" for index in range(6)]
    for name, camera in listing.items():
        with np.load(folder / name) as view:
            covered = view["object_id"] == ball.id
            assert covered.sum() > 100 and not (covered[:, [0, -1]].any() or covered[[0, -1]].any())
            y, x = np.nonzero(covered)
            rays = np.linalg.solve(view["K"], [x, y, np.ones_like(x)])
            to_world = np.linalg.inv(view["world_to_camera"])
            points = (to_world[:3, :3] @ (rays * view["depth"][covered])).T + to_world[:3, 3]
            # The mesh's facets lie a little inside the sphere.
            assert np.linalg.norm(points - centre, axis=1) == pytest.approx(2, rel=0.01)
            assert np.array_equal(camera["world_to_camera"], view["world_to_camera"])
            eyes.append(to_world[:3, 3] - centre)
    distances = np.linalg.norm(eyes, axis=1)
    assert np.ptp(distances) < 1e-6 and np.linalg.norm(np.mean(eyes, axis=0)) < 0.1 * distances[0]

    (folder / "0003.npz").unlink()
    report = batch({"set/ball": scene}, tmp_path, **options)
    assert (report.rendered, report.kept) == (1, 5)


def test_one_elevation_is_a_turntable():
    directions = [bearing.direction for bearing in osh.Orbit(4, elevation=30).bearings()]
    ring = np.sqrt(0.75)
    assert np.allclose(directions, [(0, 0.5, ring), (ring, 0.5, 0), (0, 0.5, -ring), (-ring, 0.5, 0)])


def test_given_cameras_run_on_any_executor_whose_idle_processes_exit(models, tmp_path, alone, monkeypatch):
    started, run = [], pool._start
    monkeypatch.setattr(pool, "_start", lambda job: started.append(run(job)) or started[-1])
    monkeypatch.setattr(pool, "release", lambda job: None)  # As on a cluster, where it runs elsewhere.
    monkeypatch.setattr(pool, "IDLE_SECONDS", 1)
    cameras = [osh.Camera.look_at((0, 0, 3)), osh.Camera.orthographic((3, 0, 0))]
    with ThreadPoolExecutor(1) as threads:
        batch(models, tmp_path, views=cameras, executor=threads, workers=None)
    for index, camera in enumerate(cameras):
        assert np.array_equal(picture(tmp_path / f"0001/{index:04}.png"), alone(models[1], camera))
    [child] = started
    assert child.process.wait(60) == 0


def test_a_crash_or_a_bug_fails_alone_and_a_passing_crash_is_retried(models, tmp_path, plugin, alone):
    plugin(FAULTS)
    for action in ("crash", "crash once", "raise"):
        models[0].with_name(f"{action}.fault").write_text(action)
    report = batch([*sorted(models[0].parent.glob("*.fault")), models[1], "absent.glb"], tmp_path / "out")
    reasons = {Path(model).stem: reason for model, reason in report.failures.items()}
    assert list(reasons) == ["crash", "raise", "absent"]
    assert "crashed" in reasons["crash"] and "KeyError: 'a bug'" in reasons["raise"]
    assert np.array_equal(picture(tmp_path / "out/crash once.png"), alone(models[0]))
    assert np.array_equal(picture(tmp_path / "out/0001.png"), alone(models[1]))


def test_a_hang_ends_at_the_timeout_and_its_other_views_are_called_off(models, tmp_path, plugin):
    plugin(FAULTS)
    (hang := models[0].with_name("hang.fault")).write_text("hang")
    report = batch(hang, tmp_path / "out", timeout=1, views=60)
    assert report.failures == {str(hang): "It was not done in 1 s."} and report.seconds < 50


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_ends_the_batch_and_keeps_what_was_done(models, tmp_path, plugin):
    plugin(FAULTS)
    (fault := models[0].with_name("full.fault")).write_text("fill the disk")
    with pytest.raises(osh.Error, match="No space left"):
        batch([models[0], fault, models[1]], tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("*.png")] == ["0000.png"]
    assert batch(models[0], tmp_path / "out").kept == 1


def test_editing_a_plugins_slang_puts_pictures_out_of_date(tmp_path, plugin):
    (tmp_path / "paint.py").write_text(
        "import oneshade as osh\n@osh.hookimpl\n"
        "def oneshade_passes(): return [osh.PassType('paint', 'paint.slang')]"
    )
    plugin(tmp_path / "paint.py")
    for color in ((1, 0, 0), (0, 0, 1)):
        shade = f"float4 shade(Pixel p) {{ return float4{(*color, 1)}; }}"
        (tmp_path / "paint.slang").write_text(f"struct Paint : IPixelPass {{ Image radiance; {shade} }};")
        batch(wall(flat()), tmp_path / "out", passes="paint", tonemap="none", antialias=1)
        assert (picture(tmp_path / "out/scene.png")[..., :3] == np.multiply(color, 255)).all()


def test_what_would_fail_every_model_is_raised(models, tmp_path):
    with pytest.raises(osh.DeviceError, match="no adapter 'none such'"):
        batch(models, tmp_path, backend="vulkan:none such")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": []}, "nothing to render"),
        ({"models": [osh.Scene()]}, "dict of scenes by name"),
        ({"models": {"../up": "spheres"}}, "within the output folder"),
        ({"models": Path(__file__).parent}, "holds no models"),
        ({"folder": os.devnull}, "Cannot make the folder"),
        ({"format": "png", "outputs": "depth"}, "cannot hold depth"),
        ({"format": "gif"}, "Unknown file type"),
        ({"views": 0}, "number of views"),
        ({"views": osh.Orbit(3, 100)}, "elevation"),
        ({"views": ["front"]}, r"list of osh\.Camera"),
        ({"views": 2, "camera": "front"}, "not both"),
        ({"workers": 0}, "workers"),
        ({"sise": 2}, "Did you mean 'size'"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(osh.Error, match=message):
        batch(**{"models": "spheres", "folder": tmp_path / "out"} | options)
    assert not (tmp_path / "out").exists()


def test_a_view_does_not_depend_on_the_one_before_it(tmp_path):
    batch("sphere", tmp_path, views=2, outputs="velocity")
    files = list(tmp_path.rglob("*.npz"))
    assert len(files) == 2
    for file in files:
        np.testing.assert_allclose(np.load(file)["velocity"], 0, atol=1e-3)
