"""`scene.pose`, animation pointers, and `--frames`."""

import contextlib
import itertools
import math
import pickle

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from importers.models import TRIANGLE, Model, showcase
from oneshade.cli.render import command
from oneshade_importers.scene_files import save

LIGHT = "/extensions/KHR_lights_punctual/lights/0"
PAINT = "/materials/0/pbrMetallicRoughness"
# The bounds of Fox at 0.3 s of Walk, from skinning in NumPy.
FOX = [[-12.6409, -1.1132, -91.4482], [12.5445, 75.4747, 69.9818]]


def with_pointers(curves, name="Change"):
    """The showcase, with a second clip that goes between two values of each pointer in 2 s."""
    model, channels, samplers = showcase(), [], []
    for pointer, values in curves.items():
        target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
        channels.append({"sampler": len(samplers), "target": target})
        samplers.append({"input": model.accessor([0, 2]), "output": model.accessor(values)})
        if pointer.endswith("visible"):
            samplers[-1]["interpolation"] = "STEP"
    model.add("animations", name=name, channels=channels, samplers=samplers)
    model.json["extensionsRequired"] = model.json["extensionsUsed"] = ["KHR_animation_pointer"]
    return model


@pytest.fixture
def path(tmp_path):
    curves = {
        f"{PAINT}/baseColorFactor": [(1, 1, 1, 1), (0, 0.5, 1, 0)],
        f"{PAINT}/baseColorTexture/extensions/KHR_texture_transform/rotation": [0, math.pi],
        "/materials/0/emissiveFactor": [(0, 0, 0), (1, 0, 0)],
        f"{LIGHT}/intensity": [0, 100],
        f"{LIGHT}/spot/outerConeAngle": [0, math.pi / 2],
        "/cameras/0/perspective/yfov": [0.5, 1.5],
        "/nodes/3/translation": [(0, 0, 4), (2, 0, 4)],
        "/nodes/2/weights": [0, 4],
        "/nodes/3/extensions/KHR_node_visibility/visible": np.uint8([1, 0]),
        "/extensions/EXT_unknown/speed": [0, 1],
    }
    return with_pointers(curves).save(tmp_path / "model.glb")


def fin(scene, index=0):
    """The showcase's skinned and morphed triangle, in the world."""
    node = [node for node in scene.nodes if node.name == "Fin"][index]
    return node.mesh.positions @ node.world_transform[:3, :3].T + node.world_transform[:3, 3]


def expected_fin(slide=0.0, weight=0.5):
    return TRIANGLE + np.array([(0, 0, 0), (0, 0, 0), (0, weight / 2, 0)]) + (slide / 2, 0, 0.5)


def test_pointers_drive_materials_lights_cameras_and_nodes(path):
    scene = osh.load(path)
    assert scene.animations == {"Slide": 2, "Change": 2}
    paint, (light,) = scene.nodes["Panel"].material, scene.lights
    paint.roughness, light.color = 0.25, (1, 0, 0)
    scene.pose(1, "Change")
    assert (paint.base_color, paint.opacity, paint.emissive) == ((0.5, 0.75, 1), 0.5, (0.5, 0, 0))
    assert (paint.base_color_map.rotation, paint.base_color_map.scale) == (pytest.approx(90), (2, 2))
    assert (light.intensity, light.outer_angle, light.position) == (50, pytest.approx(45), (1, 0, 4))
    assert scene.camera is scene.cameras["Front"]
    assert_allclose([*scene.camera.position, scene.camera.yfov], [1, 0, 4, math.degrees(1)])
    assert_allclose(fin(scene), expected_fin(weight=2))
    assert (paint.roughness, light.color) == (0.25, (1, 0, 0))  # No curve drives these.
    scene.pose(2, "Change")
    assert (light.intensity, scene.nodes["Front"].visible) == (0, False)

    scene.pose(1, "Slide")  # What only the other clip moved goes back to rest.
    assert (paint.base_color, light.intensity, light.position) == ((1, 1, 1), 40, (0, 0, 4))
    assert scene.nodes["Front"].visible and scene.camera.yfov == pytest.approx(math.degrees(0.8))
    assert_allclose(fin(scene), expected_fin(slide=1))
    scene.pose(1, ["Slide", 1])
    assert_allclose(fin(scene), expected_fin(slide=1, weight=2))
    scene.pose()
    assert_allclose(fin(scene), expected_fin())


def test_a_posed_frame_equals_a_fresh_load(render, path):
    moments = [("Slide", 0.5), ("Slide", 1.5), ("Change", 0.7), ("Change", 1.2), ("Slide", 0.2)]

    def lit(scene):
        scene.lights[0].shadows = True
        return scene

    fresh = [render(lit(osh.load(path, time=t, animation=name)), shading="lambert") for name, t in moments]
    scene = lit(osh.load(path))
    for (name, time), expected in zip(moments, fresh, strict=True):
        scene.pose(time, name)
        assert_array_equal(render(scene, shading="lambert").radiance, expected.radiance)
    assert len({each.radiance.tobytes() for each in fresh}) == len(moments)


def test_a_real_skin_agrees_with_another_implementation(assets):
    scene = osh.load(assets / "gltf/Fox.glb")
    assert scene.animations == pytest.approx({"Survey": 3.4167, "Walk": 0.7083, "Run": 1.1583}, abs=1e-4)
    scene.pose(0.3, "Walk")
    assert_allclose(scene.bounds, FOX, atol=1e-3)


def test_copies_of_a_model_are_posed_together_or_apart(path):
    crowd, model = osh.Scene(), osh.load(path, up="z")
    groups = [crowd.include(model, osh.transform((0, y, 0), (90, 0, 0))) for y in (0, 5)]
    crowd = pickle.loads(pickle.dumps(crowd))
    crowd.pose(1)
    crowd.pose(2, under=crowd.nodes[groups[1].id - 1])
    assert_allclose(fin(crowd, 0), expected_fin(slide=1), atol=1e-6)
    assert_allclose(fin(crowd, 1), expected_fin(slide=2) + np.array([0, 5, 0]), atol=1e-6)
    for group in [node for node in crowd.nodes if node.parent is None]:
        assert crowd.animations
        crowd.remove(group)
    assert not crowd.animations


def test_copies_that_are_posed_apart_have_their_own_materials_and_lights(path):
    crowd, model = osh.Scene(), osh.load(path)
    for time in (0.5, 1):
        crowd.pose(time, "Change", under=crowd.include(model, fixtures=True))
    paints, trims = (
        [node.material for node in crowd.nodes if node.name == name] for name in ("Panel", "Fin")
    )
    assert [each.opacity for each in (*paints, model.nodes["Panel"].material)] == [0.75, 0.5, 1]
    assert [light.intensity for light in (*crowd.lights, *model.lights)] == [25, 50, 40]
    assert trims[0] is trims[1]


def test_copies_that_are_posed_alike_share_a_mesh(path):
    crowd, model = osh.Scene(), osh.load(path)
    for turn in (10, 20):
        crowd.include(model, osh.transform(rotation=(turn, 0, 0)))
    for clips in ("Slide", ["Slide", "Change"]):
        crowd.pose(1, clips)
        assert len(crowd.items().deformed) == 1


@pytest.mark.parametrize("animated", [True, False])
def test_a_skin_follows_a_joint_that_is_moved(render, tmp_path, animated):
    model = showcase()
    if not animated:
        del model.json["animations"]
    scene = osh.load(path := model.save(tmp_path / "model.glb"))
    twin, before = scene.copy(), render(scene, outputs="depth").depth
    scene.nodes["Joint"].transform = osh.transform((0.5, 0, 0.5))
    expected = osh.load(showcase().save(tmp_path / "posed.glb"), time=1)
    assert (render(scene, outputs="depth").depth != before).any()
    assert_array_equal(render(scene, outputs="depth").depth, render(expected, outputs="depth").depth)
    assert_allclose(fin(twin), expected_fin())
    save(tmp_path / "saved.toml", scene, path)
    assert_allclose(fin(osh.load(tmp_path / "saved.toml")), expected_fin(slide=1))

    twin.nodes["Panel"].transform = osh.transform((1, 0, 0))  # The joint's parent.
    twin.remove(twin.nodes["Panel"])
    assert_allclose(fin(twin.copy()), expected_fin(slide=2))


@pytest.mark.parametrize("animated", [True, False])
def test_an_edit_of_a_skinned_meshs_own_node_moves_it(tmp_path, animated):
    model = with_pointers({"/nodes/2/translation": [(0, 0, 0), (8, 0, 0)]})
    model.json["nodes"][2]["translation"] = [0, 5, 0]
    if not animated:
        del model.json["animations"]
    scene = osh.load(path := model.save(tmp_path / "model.glb"))
    assert_allclose(fin(scene), expected_fin(), atol=1e-6)
    scene.nodes["Fin"].transform = osh.transform((0, 5, 3))
    moved = expected_fin() + np.array([0, 0, 3])
    (stored := tmp_path / "stored.toml").write_text(
        'version = 1\nobjects = [{model = "model.glb"}]\noverrides.nodes.Fin.translation = [0, 5, 3]'
    )
    save(tmp_path / "saved.toml", scene, path)
    for each in (scene, scene.copy(), osh.load(stored), osh.load(tmp_path / "saved.toml")):
        assert_allclose(fin(each), moved, atol=1e-6)
    group = (crowd := osh.Scene()).include(scene)
    group.transform = osh.transform(scale=2)
    scene.move(osh.transform(scale=2))
    for each in (scene, crowd):
        assert_allclose(fin(each), 2 * moved, atol=1e-5)
        if animated:
            each.pose(1, "Change")  # The clip takes the node back, and what it gives is ignored.
            assert_allclose(fin(each), 2 * expected_fin(), atol=1e-5)


def test_a_skin_follows_a_group_above_its_mesh_and_one_move_of_all_roots_counts_once(tmp_path):
    model = showcase()
    roots = model.json["scenes"][0]["nodes"]
    roots[roots.index(2)] = model.add("nodes", name="Meshes", children=[2])
    scene = osh.load(path := model.save(tmp_path / "model.glb"))
    scene.nodes["Meshes"].transform = osh.transform((0, 0, 3))
    assert_allclose(fin(scene), expected_fin() + np.array([0, 0, 3]), atol=1e-6)
    scene = osh.load(path)
    for node in scene.nodes:
        if node.parent is None:
            node.transform = osh.transform((0, 0, 3)) @ node.transform
    assert_allclose(fin(scene), expected_fin() + np.array([0, 0, 3]), atol=1e-6)


def test_a_pointer_may_name_one_element(tmp_path):
    curves = {
        "/nodes/2/weights/0": [0, 4],
        "/nodes/1/translation/0": [0, 1],
        f"{PAINT}/baseColorFactor/1": [1, 0],
        f"{PAINT}/baseColorFactor/3": [0.5, 0],
        f"{PAINT}/baseColorTexture/extensions/KHR_texture_transform/offset/1": [0, 4],
        f"{LIGHT}/color/2": [1, 0],
    }
    scene = osh.load(with_pointers(curves).save(tmp_path / "model.glb"), time=1, animation="Change")
    paint = scene.nodes["Panel"].material
    assert (paint.base_color, paint.opacity, paint.base_color_map.offset) == ((1, 0.5, 1), 0.25, (0.5, 2))
    assert scene.lights[0].color == (1, 1, 0.5)
    assert_allclose(fin(scene), expected_fin(slide=1, weight=2))
    scene.pose()
    assert_allclose(fin(scene), expected_fin())
    of_mesh = with_pointers({"/meshes/1/weights/0": [0, 4]}).save(tmp_path / "mesh.glb")
    assert_allclose(fin(osh.load(of_mesh, time=1, animation="Change")), expected_fin(weight=2))
    for pointer in ("/nodes/1/scale/3", f"{LIGHT}/color/3"):
        with pytest.raises(osh.Error, match="element 3"):
            osh.load(with_pointers({pointer: [0, 1]}).save(tmp_path / "bad.glb"), animation="Change")


def test_a_clip_is_posed_once_to_be_framed_and_grounded():
    scene, times = osh.Scene(), []
    node = scene.add(osh.Mesh.box(2))

    class Sink:
        clips = {"Sink": 2.0}  # noqa: RUF012

        def pose(self, time, clips):
            times.append(time)
            return osh.Pose({node: osh.transform((0, -time, 0))})

    scene.animate(Sink(), materials=())
    osh.Camera.framing(clip := osh.Clip(scene, 2))
    assert (clip.lowest(), times) == (-2, [0, 1])
    node.mesh = osh.Mesh.box(4)
    assert clip.lowest() == -3


def test_a_deformer_that_is_added_to_an_animated_mesh_stays(path):
    scene = osh.load(path)
    node = scene.nodes["Fin"]
    node.mesh = node.mesh.deformed("morph", offsets=[[(0, 0, 3)] * 3], weights=[(1, 0)])
    for time in (1, 2):
        scene.pose(time)
        assert_allclose(fin(scene), expected_fin(slide=time) + np.array([0, 0, 3]))


def test_a_skin_is_seen_while_its_own_node_shrinks_to_nothing(tmp_path):
    path = with_pointers({"/nodes/2/scale": [(1, 1, 1), (0, 0, 0)]}).save(tmp_path / "model.glb")
    assert_allclose(fin(osh.load(path, time=2, animation="Change")), expected_fin())


def test_a_saved_scene_keeps_its_pose_and_its_animations(path, tmp_path):
    scene = osh.load(path)
    scene.nodes["Panel"].material.roughness = 0.25
    node = scene.nodes["Fin"]
    node.mesh = node.mesh.deformed("morph", offsets=[[(0, 0, 3)] * 3], weights=[(1, 0)])
    scene.pose(1, "Change")
    save(tmp_path / "saved.toml", scene, path)
    stored = osh.load(tmp_path / "saved.toml")
    assert_allclose(fin(stored), expected_fin(weight=2) + np.array([0, 0, 3]))
    stored.pose(0.5, "Change")
    assert_allclose(fin(stored), expected_fin(weight=1) + np.array([0, 0, 3]))
    paint = stored.nodes["Panel"].material
    assert (paint.roughness, paint.opacity, stored.lights[0].intensity) == (0.25, 0.75, 25)
    assert stored.camera.position[0] == 0.5


def test_a_bad_request_or_clip_changes_nothing(tmp_path):
    curves = {"/nodes/1/translation": [(9, 9, 9)] * 2, f"{LIGHT}/color": [0, 1]}
    scene = osh.load(with_pointers(curves).save(tmp_path / "model.glb"), time=1)
    for arguments, message in [
        ((1, "Slid"), "Did you mean 'Slide'"),
        ((math.nan,), "time must be a finite number"),
        ((1, "Change"), "pointer to color does not fit"),
    ]:
        with pytest.raises(osh.Error, match=message):
            scene.pose(*arguments)
        assert_allclose(fin(scene), expected_fin(slide=1))


def test_frames_share_a_camera_that_holds_the_whole_clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = Model()
    mesh = model.mesh(targets=[{"POSITION": model.accessor([(8, 0, 0)] * 3)}])
    model.animation(model.add("nodes", mesh=mesh), "weights", [0, 2], [0, 1], name="Go")
    model.save(tmp_path / "go.glb")

    def run(line):
        given = f"go.glb --size 64x32 --antialias 1 --shading unlit --frames 4 {line}"
        return CliRunner().invoke(command, given.split(), catch_exceptions=False)

    run("--animation Go -o out/go_##.png")
    covered = [np.array(PIL.Image.open(f"out/go_0{number}.png"))[..., 3] > 0 for number in range(4)]
    columns = [np.flatnonzero(each.any(0)) for each in covered]
    assert all(a[-1] < b[0] for a, b in itertools.pairwise(columns))
    assert 0 < columns[0][0] < 8 and 56 < columns[-1][-1] < 63
    for name in ("go.webp", "go.gif", "go.png"):
        run(f"-o {name}")
        with PIL.Image.open(name) as animation:
            animation.seek(3)
            animation.load()
            assert (animation.n_frames, animation.info["duration"]) == (4, 500)
    with PIL.Image.open("go.png") as animation:
        animation.seek(3)
        assert_array_equal(np.array(animation)[..., 3] > 0, covered[3])
    for line, message in [("--time 1", "leave out --time"), ("--outputs depth", "holds only color")]:
        with pytest.raises(osh.Error, match=message):
            run(line)


def test_the_ground_stays_put_under_a_model_that_jumps(tmp_path):
    model = Model()
    model.animation(model.add("nodes", mesh=model.mesh()), "translation", [0, 2], [(0, 0, 0), (0, 2, 0)])
    model.save(tmp_path / "jump.glb")
    given = "jump.glb --size 32x32 --antialias 1 --shading unlit --ground --frames 2 -o #.npz"
    with contextlib.chdir(tmp_path):
        CliRunner().invoke(command, given.split(), catch_exceptions=False)

    scene = osh.load(tmp_path / "jump.glb")
    camera = osh.Camera.framing(osh.Clip(scene, 2), (32, 32))
    scene.pose(1)
    renderer = osh.Renderer(size=(32, 32), antialias=1, shading="unlit", ground=True)
    under_its_feet = renderer.render(scene, camera).color
    renderer.ground_height = 0
    assert_array_equal(np.load(tmp_path / "1.npz")["color"], renderer.render(scene, camera).color)
    assert (np.load(tmp_path / "1.npz")["color"] != under_its_feet).any()


@pytest.mark.parametrize("also", [{}, {"direction": (0, 0, -1)}])
def test_a_posed_rectangle_rolls_within_its_moved_model(also):
    light = osh.RectLight()

    class Roll:
        clips = {"Roll": 1.0}  # noqa: RUF012

        def pose(self, time, clips):
            return osh.Pose(lights={light: {"up": (1, 1, 0), **also}})

    scene = osh.Scene(lights=[light])
    scene.animate(Roll())
    scene.move(osh.transform(rotation=(90, 0, 0)))
    scene.pose(0.5)
    assert_allclose(scene.lights[0].direction, (0, 1, 0), atol=1e-12)
    assert_allclose(scene.lights[0].up, (1, 0, 1), atol=1e-12)
