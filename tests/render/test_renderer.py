import gc
import pickle
import weakref

import numpy as np
import OpenEXR
import PIL.Image
import pytest

import oneshade as osh
from stills import flat, matte, wall

pytestmark = pytest.mark.slow

OUTPUTS = ("color", "radiance", "depth", "normal", "albedo", "object_id")


def edits(rng, scene, options):
    """Every kind of edit, with values from a few shader variants so that the test stays quick."""
    meshes = [osh.Mesh.sphere(0.4, 8), osh.Mesh.box(0.5), osh.Mesh.torus(0.3, 0.1, 96)]

    def node():
        return scene.nodes[rng.integers(len(scene.nodes))]

    def pose():
        return osh.transform(rng.uniform(-1, 1, 3), rng.uniform(0, 360, 3), (rng.choice([-1, 1]), 1, 1))

    def paint():
        return osh.Material("pbr", base_color=rng.random(3), roughness=rng.random())

    def add():
        parent = node() if len(scene.nodes) and rng.random() < 0.3 else None
        scene.add(meshes[rng.integers(3)], rng.choice([*scene.materials, paint()]), pose(), parent=parent)

    def remove():
        scene.remove(node())
        add()

    def relight():
        many = [
            osh.PointLight(rng.uniform(-2, 2, 3), rng.random(3), 3, range=2)
            for _ in range(rng.choice([1, 12]))
        ]
        scene.lights[:] = many

    for _ in range(4):
        add()
    relight()
    return [
        add,
        remove,
        relight,
        lambda: setattr(node(), "transform", pose()),
        lambda: setattr(scene, "transforms", [pose() for _ in scene.nodes]),
        lambda: setattr(node(), "visible", rng.random() < 0.5),
        lambda: setattr(node(), "mesh", meshes[rng.integers(3)]),
        lambda: setattr(node(), "material", paint()),
        lambda: setattr(node(), "instances", [pose(), pose()]),
        lambda: node().material.update(base_color=rng.random(3), metallic=rng.random()),
        lambda: node().material.update(opacity=rng.choice([0.5, 1])),
        lambda: setattr(scene.lights[0], "position", rng.uniform(-2, 2, 3)),
        lambda: setattr(scene.lights[-1], "intensity", rng.uniform(1, 20)),
        lambda: setattr(scene, "camera", osh.Camera.look_at(rng.normal(size=3) * 3)),
        lambda: setattr(
            scene, "environment", osh.Environment.uniform(rng.random(3)) if rng.random() < 0.7 else None
        ),
        lambda: scene.environment and setattr(scene.environment, "intensity", rng.random()),
        lambda: options.update(size=rng.integers(16, 40, 2), exposure=rng.uniform(0.5, 2)),
        lambda: options.update(background=rng.random(3)),
    ]


def test_after_any_edits_a_frame_equals_a_fresh_renderers(backend):
    rng, scene = np.random.default_rng(0), osh.Scene()
    options = {"size": (32, 24), "antialias": 1, "outputs": ("color", "depth", "object_id")}
    every = edits(rng, scene, options)
    pictures = set()
    with osh.Renderer(backend) as renderer:
        for index in [*rng.permutation(len(every)), *rng.permutation(len(every))]:
            every[index]()
            renderer.configure(**options)
            frame = renderer.render(scene)
            with osh.Renderer(backend, **options) as fresh:
                expected = fresh.render(pickle.loads(pickle.dumps(scene)))
            for name in options["outputs"]:
                np.testing.assert_array_equal(
                    frame.outputs[name], expected.outputs[name], f"{name}, edit {index}"
                )
            pictures.add(frame.color.tobytes())
    assert len(pictures) > len(every)


def test_views_in_flight_equal_single_frames_and_are_lazy(backend):
    scene = osh.Scene()
    scene.add(osh.Mesh.box(), flat())
    cameras = [osh.Camera.framing(scene.bounds, azimuth=turn) for turn in range(0, 90, 10)]
    with osh.Renderer(backend, size=(32, 32)) as renderer:
        remaining = iter(cameras)
        next(renderer.render_views(scene, remaining))
        assert len(list(remaining)) > 4
        frames = list(renderer.render_views(scene, cameras))
        for camera, frame in zip(cameras, frames, strict=True):
            assert frame.camera is camera
            np.testing.assert_array_equal(frame.color, renderer.render(scene, camera).color)
    assert len({frame.color.tobytes() for frame in frames}) == len(cameras)


def test_the_renderers_options_win_over_the_scenes(backend):
    scene = wall(flat())
    scene.options.update(size=(8, 6), background="white")
    with osh.Renderer(backend) as renderer:
        assert renderer.render(scene).size == (8, 6)
        renderer.size = (12, 6)
        assert (renderer.render(scene).color[0, 0] == 255).all() and renderer.size == (12, 6)


def test_a_dropped_scene_is_not_kept_alive(render):
    image = osh.Image(np.zeros((4, 4)))
    render(wall(flat(base_color_map=image)))
    alive = weakref.ref(image)
    del image
    gc.collect()
    assert alive() is None


def test_files_hold_what_was_rendered(render, tmp_path):
    frame = render(wall(matte((0.8, 0.4, 0.1)), lights=[osh.PointLight((0.3, 0, 1))]), outputs=OUTPUTS)
    for name in ("a.PNG", "a.exr", "a.npz"):
        frame.save(tmp_path / name)
    np.testing.assert_array_equal(PIL.Image.open(tmp_path / "a.PNG"), frame.color)
    channels = OpenEXR.File(str(tmp_path / "a.exr")).channels()
    np.testing.assert_array_equal(channels["RGBA"].pixels, np.dstack([frame.radiance, frame.alpha]))
    np.testing.assert_array_equal(channels["depth"].pixels, frame.depth)
    with np.load(tmp_path / "a.npz") as saved:
        for name in OUTPUTS:
            np.testing.assert_array_equal(saved[name], frame.outputs[name], strict=True)
        assert list(saved["node_names"]) == ["wall"]
    assert frame._repr_png_().startswith(b"\x89PNG")
    assert pickle.loads(pickle.dumps(frame)).nodes[1].name == "wall"


def test_a_failed_save_leaves_the_old_file(render, tmp_path):
    (tmp_path / "a.exr").write_text("old")
    with pytest.raises(osh.Error, match="no radiance"):
        render(wall(flat()), outputs="color").save(tmp_path / "a.exr")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "metal"}, "vulkan, webgpu"),
        ({"shading": "lambret"}, "Did you mean 'lambert'"),
        ({"shading": "cook_torrance:masking=smith"}, "smith_ggx_correlated"),
        ({"tonemap": "filmic"}, "aces, agx"),
        ({"outputs": ["colour"]}, "Did you mean 'color'"),
        ({"sise": 4}, "Did you mean 'size'"),
        ({"size": (0, 4)}, "from 1 to 8192"),
        ({"size": "100000x4"}, "from 1 to 8192"),
        ({"antialias": 3}, "4 .on. or 1"),
        ({"background": "nice"}, "'transparent', 'environment'"),
        ({"exposure": float("nan")}, "exposure must be"),
    ],
)
def test_a_wrong_option_says_what_is_valid(options, message):
    with pytest.raises(osh.Error, match=message):
        osh.Renderer(**options)


def test_a_renderer_carries_on_after_a_bad_scene(render):
    scene = wall(flat())
    good = scene.nodes["wall"].transform
    scene.nodes["wall"].transform = np.full((4, 4), np.nan)
    with pytest.raises(osh.Error, match=r"node 'wall'.*NaN"):
        render(scene)
    scene.nodes["wall"].transform = good
    assert render(scene).color.any()


def test_an_edit_within_the_scenes_options_shows_in_the_next_frame(backend):
    scene = wall(flat())
    scene.options = {"size": [8, 8], "outputs": ["color"]}
    with osh.Renderer(backend) as renderer:
        renderer.render(scene)
        scene.options["outputs"].append("depth")
        assert renderer.render(scene).depth.any()


def test_an_array_in_place_of_an_environment_is_refused_with_advice(render):
    scene = wall(flat())
    scene.environment = np.ones((4, 8, 3))
    with pytest.raises(osh.Error, match=r"osh\.Environment"):
        render(scene)
