"""A saved scene file gives the picture of the scene that was saved."""

import shutil
import sys
import tomllib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from importers.models import EXAMPLES, encoded, showcase
from oneshade_importers.scene_files import save

pytestmark = pytest.mark.slow

SMALL = {"size": (32, 24)}


@pytest.fixture
def source(tmp_path):
    return showcase().save(tmp_path / "model.glb")


@pytest.fixture
def saved(tmp_path, render):
    """Saves a scene, checks that the file draws the same, and returns what it opens as."""

    def run(scene, source, path=tmp_path / "out/saved.toml", **options):
        save(path, scene, source, SMALL | options)
        again, expected = osh.load(path), render(scene, **SMALL | options).color
        assert expected.std() > 0
        assert_array_equal(render(again).color, expected)
        return again

    return run


def test_a_model_with_everything_edited(source, saved, plugin):
    plugin(EXAMPLES / "vignette.py")
    scene = osh.load(source, time=0.5)
    scene.nodes["Panel"].material.update(roughness=0.3, base_color=(1, 0.5, 0.5))
    scene.nodes["Fin"].material = osh.Material("conductor", metal="copper", double_sided=True)
    scene.nodes["Panel"].transform = osh.transform(rotation=(10, 20, 30))
    scene.lights[0].intensity = 10
    scene.lights.append(osh.HemisphereLight((0.1, 0.2, 0.3)))
    scene.camera = osh.Camera.look_at((1, 2, 5), (0.1, 0, 0), yfov=33, near=0.2)
    scene.environment = osh.Environment(np.random.default_rng(0).random((4, 8, 3)), 0.7, 45)
    options = {"exposure": 1.5, "background": "environment", "passes": ["vignette:strength=1.5"]}
    saved(scene, {"model": source, "time": 0.5}, shading="cook_torrance:multiscatter=none", **options)


def test_embedded_images_follow_a_material_of_another_type(source, saved):
    scene = osh.load(source)
    panel = scene.nodes["Panel"]
    panel.material = osh.Material("unlit", base_color_map=panel.material.base_color_map)
    scene.nodes["Fin"].visible = False
    saved(scene, source)


def test_a_shape_with_a_plugins_material(saved, plugin):
    plugin(EXAMPLES / "checker.py")
    scene = osh.Scene()
    scene.add(osh.Mesh.torus(), osh.Material("checker"))
    saved(scene, {"shape": "torus"})


def test_a_built_in_scene_whose_nodes_no_longer_share_a_material(tmp_path):
    scene = osh.load("cornell_box")
    scene.nodes["floor"].material = scene.nodes["floor"].material.copy(roughness=0.25)
    save(tmp_path / "box.toml", scene, "cornell_box")
    nodes = osh.load(tmp_path / "box.toml").nodes
    assert (nodes["floor"].material.roughness, nodes["back"].material.roughness) == (0.25, 1)


@pytest.mark.parametrize("name", ["every_key.toml", "elsewhere/copy.toml"])
def test_a_scene_file_saved_over_itself_or_beside_it(every_key, name):
    def described(scene):
        nodes = [node for node in scene.nodes if node.parts]
        numbers = [
            {key: getattr(node.material, key) for key in node.material.model.parameters if "_map" not in key}
            for node in nodes
        ]
        maps = [sorted(key for key in node.material.parameters if "_map" in key) for node in nodes]
        poses = [(node.name, node.visible, node.world_transform.tolist()) for node in nodes]
        return numbers, maps, poses, repr(scene.lights), scene.options, scene.environment.image.size

    scene = osh.load(every_key)
    scene.nodes["plane"].material.roughness = 0.5
    save(every_key.parent / name, scene, every_key)
    assert described(osh.load(every_key.parent / name)) == described(scene)


@pytest.mark.parametrize(
    "camera",
    [
        osh.Camera.orthographic((0, 9, 0), height=3, near=-1),
        osh.Camera.look_at((0, 0, 0), (1, 0, 0), far=7),
        osh.Camera(osh.transform((1, 2, 3), (10, 20, 30)).round(5), osh.Camera.look_at((0, 0, 1)).lens),
        osh.Camera.from_opencv([(50, 1, 10), (0, 60, 20), (0, 0, 1)], np.eye(4), (32, 24)),
    ],
)
def test_cameras(source, tmp_path, camera):
    scene = osh.load(source)
    scene.camera = camera
    save(tmp_path / "saved.toml", scene, source)
    again = osh.load(tmp_path / "saved.toml").camera
    assert_allclose(again.pose, camera.pose, atol=1e-12)
    assert (*again.lens, again.near, again.far) == pytest.approx((*camera.lens, camera.near, camera.far))


def test_what_was_taken_away_stays_away(tmp_path):
    scene = osh.load("furnace")
    scene.camera, scene.environment, scene.options = None, None, {}
    save(tmp_path / "bare.toml", scene, "furnace")
    again = osh.load(tmp_path / "bare.toml")
    assert (again.camera, again.environment, again.options["exposure"]) == (None, None, 1)


def test_only_edits_are_written_and_the_folder_can_move(source, tmp_path, tmp_path_factory):
    scene = osh.load(source)
    scene.nodes["Panel"].material.roughness = 0.25
    save(tmp_path / "out/saved.toml", scene, source)
    document = tomllib.loads((tmp_path / "out/saved.toml").read_text())
    assert document["overrides"] == {"materials": {"Paint": {"roughness": 0.25}}}
    moved = tmp_path_factory.mktemp("moved") / "folder"
    shutil.move(tmp_path, moved)
    assert osh.load(moved / "out/saved.toml").nodes["Panel"].material.roughness == 0.25


def test_new_geometry_is_refused_and_the_old_file_kept(source, tmp_path):
    scene = osh.load(source)
    save(path := tmp_path / "saved.toml", scene, source)
    before = path.read_bytes()
    scene.add(osh.Mesh.box())
    with pytest.raises(osh.Error, match="not those of its source"):
        save(path, scene, source)
    assert path.read_bytes() == before


def with_mesh(**changes):
    return lambda scene: setattr(scene.nodes["Panel"], "mesh", scene.nodes["Panel"].mesh.replace(**changes))


def swap_last_for_a_new_group(scene):
    scene.remove(scene.nodes[-1])
    scene.add(parent=scene.nodes["Fin"])


LOST_EDITS = {
    "first node removed": lambda scene: scene.remove(scene.nodes[0]),
    "last node removed": lambda scene: scene.remove(scene.nodes[-1]),
    "node under another parent": swap_last_for_a_new_group,
    "instances": lambda scene: setattr(
        scene.nodes["Panel"], "instances", osh.transform([(0, 0, 0), (3, 0, 0)])
    ),
    "indices": with_mesh(indices=[(0, 1, 2)]),
    "colours": with_mesh(colors=np.full((4, 4), 0.5)),
    "coordinates": with_mesh(uvs=np.full((4, 2), 0.25)),
    "a named camera": lambda scene: scene.cameras.update(Side=osh.Camera.look_at((3, 0, 0))),
}


@pytest.mark.parametrize("over_itself", [False, True])
@pytest.mark.parametrize("edit", LOST_EDITS)
def test_an_edit_that_a_file_cannot_hold_is_refused_and_nothing_is_written(
    source, tmp_path, edit, over_itself
):
    save(path := tmp_path / "saved.toml", osh.load(source), source)
    source = path if over_itself else source
    scene, before = osh.load(source), (path.read_bytes(), set(tmp_path.rglob("*")))
    scene.environment = osh.Environment(np.ones((2, 4, 3)))  # It has no file, so one would be written.
    LOST_EDITS[edit](scene)
    with pytest.raises(osh.Error, match="cannot hold this scene"):
        save(path, scene, source)
    assert (path.read_bytes(), set(tmp_path.rglob("*"))) == before


def test_an_image_whose_file_has_changed_since_is_not_passed_off(source, tmp_path):
    scene = osh.load(source)
    (image := tmp_path / "map.png").write_bytes(encoded([[(255, 0, 0)]]))
    scene.nodes["Fin"].material = osh.Material(base_color_map=image)
    image.write_bytes(encoded([[(0, 0, 255)]]))
    with pytest.raises(osh.Error, match="material of node 'Fin'"):
        save(tmp_path / "saved.toml", scene, source)


def test_names_are_kept_even_when_swapped(source, tmp_path):
    scene = osh.load(source)
    panel, fin = scene.nodes["Panel"], scene.nodes["Fin"]
    panel.name, fin.name = "Fin", "Panel"
    save(tmp_path / "saved.toml", scene, source)
    again = osh.load(tmp_path / "saved.toml")
    assert [node.name for node in again.nodes[1:]] == [node.name for node in scene.nodes]


@pytest.mark.skipif(sys.platform == "win32", reason="needs quotes in names")
@pytest.mark.parametrize("name", ['12" disc', 'a", b', 'file = "x', "it's #1"])
def test_any_model_name_loads_again(tmp_path, name):
    scene = osh.load(source := showcase().save(tmp_path / f"{name}.glb"))
    save(tmp_path / "saved.toml", scene, source)
    assert osh.load(tmp_path / "saved.toml").nodes[0].name == name


def test_only_a_scene_files_name_is_written_to(source):
    before = source.read_bytes()
    with pytest.raises(osh.Error, match=r"ends in \.toml"):
        save(source, osh.load("sphere"), "sphere")
    assert source.read_bytes() == before


@pytest.mark.parametrize("shift", [0, 2])
def test_a_camera_that_frames_the_scene_is_saved_for_another_size(tmp_path, saved, shift):
    (source := tmp_path / "box.toml").write_text("version = 1\nobjects.shape = 'box'\ncamera.azimuth = 30")
    scene = osh.load(source)
    scene.nodes[0].transform = osh.transform((shift / 10, 0, 0))
    saved(scene, source, size=(16, 32))


def test_an_image_that_was_retouched_since_it_was_saved_is_kept(tmp_path):
    scene = osh.load("sphere")
    scene.set_material(osh.Material(base_color_map=np.uint8([[(1, 2, 3)]])))
    for _ in range(2):
        save(tmp_path / "ball.toml", scene, "sphere")
    (image,) = (tmp_path / "ball-images").iterdir()
    image.write_text("retouched")
    save(tmp_path / "ball.toml", scene, "sphere")
    assert image.read_text() == "retouched"
    assert osh.load(tmp_path / "ball.toml").materials[0].base_color_map.image.pixels[0, 0, 2] == 3
