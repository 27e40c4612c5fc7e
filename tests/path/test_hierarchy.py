"""What rays hit, seen through the depth output."""

import numpy as np
import pytest

import oneshade as osh
from oneshade_path import bvh, geometry, hierarchy
from stills import flat, pixel_centres, wall

pytestmark = pytest.mark.slow


def soup(corners):
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 5), height=2))
    scene.add(osh.Mesh(corners.reshape(-1, 3)), flat(double_sided=True))
    return scene


def test_the_nearest_of_many_triangles_is_found(trace):
    rng = np.random.default_rng(2)
    sizes = np.exp(rng.uniform(-6, -1.5, (2000, 1, 1)))
    corners = (rng.uniform(-1, 1, (2000, 1, 3)) + sizes * rng.normal(size=(2000, 3, 3))).astype(np.float32)
    depth = trace(soup(corners), size=(32, 32), outputs="depth").depth

    flat_corners = corners[..., :2].astype(float) - np.dstack(pixel_centres((32, 32)))[:, :, None, None]
    b, c = np.roll(flat_corners, -1, -2), np.roll(flat_corners, -2, -2)
    weights = b[..., 0] * c[..., 1] - b[..., 1] * c[..., 0]
    weights /= weights.sum(-1, keepdims=True)
    nearest = np.where((weights >= 0).all(-1), 5 - (weights * corners[..., 2]).sum(-1), np.inf).min(-1)
    assert depth == pytest.approx(np.nan_to_num(nearest, posinf=0), abs=1e-3)


@pytest.mark.parametrize("cells", [1, 32])
def test_no_ray_slips_between_triangles(trace, cells):
    """Every pixel's centre is on a vertex of the fine grid, and some are on the coarse one's diagonal."""
    quad = np.array([[(0, 0, 0), (1, 0, 0), (1, 1, 0)], [(0, 0, 0), (1, 1, 0), (0, 1, 0)]])
    cell = np.array(list(np.ndindex(cells, cells, 1)))[:, None, None]
    assert trace(soup((quad + cell) * 2 / cells - (1, 1, 0)), outputs="depth").depth == pytest.approx(5)


@pytest.mark.parametrize("kind", ["identical", "points", "widening"])
def test_awkward_triangles_still_give_a_shallow_tree(kind):
    count, one = 20_000, np.eye(3)
    along = np.arange(count)[:, None, None]
    corners = {"identical": one + 0 * along, "points": 0 * one * along, "widening": one + (1e-3 * along) ** 3}
    tree = bvh.Forest(bvh.boxes_around(corners[kind].astype(np.float32)), np.zeros(count, int))
    assert tree.depth <= 24 and len(set(tree.places)) == count


@pytest.mark.parametrize("eye", [(0.3, 0.2, 1.5), (5, 4, 7)], ids=["inside", "outside"])
def test_a_room_and_a_crate_look_as_they_are_rasterised(trace, eye):
    """Each is tested as one box. The room lacks a wall, and from outside the camera sees through two more."""
    box, rng = osh.Mesh.box(), np.random.default_rng(3)
    box = box.replace(colors=rng.uniform(size=(len(box.positions), 4)))  # They tell a face's halves apart.
    room = box.replace(indices=box.indices[2:, ::-1], normals=-box.normals)
    scene = osh.Scene(camera=osh.Camera.look_at(eye, yfov=60), environment=osh.Environment.uniform(0))
    paint = osh.Material(shading="lambert")
    scene.add(room, paint, osh.transform(rotation=(5, 20, 0), scale=(5, 4, 6)))
    scene.add(box, paint, osh.transform((0.1, 0, -0.5), (20, 30, 40), (1, -0.5, 0.8)))
    scene.lights.append(osh.PointLight((0.3, 0.2, 1.5) if eye[0] < 1 else (0.2, 1.2, 1.5), intensity=5))
    options = {"size": (48, 48), "outputs": ("radiance", "depth", "albedo")}
    traced, drawn = trace(scene, samples=1, bounces=0, **options), trace(scene, pipeline="forward", **options)
    assert np.count_nonzero(drawn.depth) > 400
    for name, share in (("depth", 0.995), ("albedo", 0.995), ("radiance", 0.97)):  # Only one has shadows.
        assert np.isclose(traced.outputs[name], drawn.outputs[name], 0.01, 0.005).mean() > share, name


def test_an_empty_scene_shows_its_sky(trace):
    scene = osh.Scene(environment=osh.Environment.uniform((0.2, 0.4, 0.6)))
    frame = trace(scene, background="environment", outputs=("radiance", "object_id"))
    assert frame.radiance == pytest.approx(np.broadcast_to((0.2, 0.4, 0.6), (16, 16, 3)), rel=1e-5)
    assert not frame.object_id.any()


def test_lines_are_left_out_with_a_warning(trace):
    scene = wall(flat())
    scene.add(osh.Mesh([(-1, 0, 1), (1, 0, 1)], topology="lines"), flat())
    with pytest.warns(osh.OneshadeWarning, match="Lines and points"):
        assert trace(scene, outputs="depth").depth == pytest.approx(2)


def test_too_many_triangles_are_refused(trace):
    """Flattened instances cannot share their mesh."""
    scene = osh.Scene(camera=osh.Camera.look_at((0, 0, 5)))
    scene.add(osh.Mesh.sphere(), flat(), instances=np.broadcast_to(np.diag([1, 1, 0, 1]), (50_000, 4, 4)))
    with pytest.raises(osh.Error, match="takes 8,000,000 triangles"):
        trace(scene)


def crowd():
    """Rings that are turned, stretched and mirrored, over a floor. Those of the second row glow."""
    scene = osh.Scene(camera=osh.Camera.look_at((0, 5, 5), yfov=45), environment=osh.Environment.uniform(0))
    ring, rng = osh.Mesh.torus(segments=12), np.random.default_rng(1)
    for row, glow in enumerate((0, 2)):
        material = osh.Material(shading="lambert", base_color=0.6, emissive=glow / 2, emissive_strength=glow)
        for x in (-1.5, 0, 1.5):
            scale = rng.uniform(0.3, 0.8, 3) * (1, 1, -1 if x else 1)
            scene.add(ring, material, osh.transform((x, 0.8, 1 - 2 * row), rng.uniform(0, 90, 3), scale))
    scene.add(osh.Mesh.plane(8), osh.Material(shading="lambert", base_color=0.5))
    return scene


def test_instances_that_share_a_mesh_look_like_copies(trace, monkeypatch):
    options = {"size": (32, 32), "samples": 128, "bounces": 2}
    options |= {"outputs": ("radiance", "depth", "normal", "object_id")}
    copied = trace(crowd(), **options)
    monkeypatch.setattr(geometry, "_MOST_COPIED", 0)
    shared = trace(crowd(), **options)
    assert len(np.unique(copied.object_id)) >= 7 and (shared.object_id == copied.object_id).all()
    assert shared.depth == pytest.approx(copied.depth, abs=1e-4)
    assert shared.normal == pytest.approx(copied.normal, abs=1e-3)
    # Glowing triangles are picked in another order, so the noise differs.
    assert (shared.radiance != copied.radiance).any()
    # It is up to 0.5% on those and on the floor that they light, but over 10% on the dim rings.
    for node in crowd().nodes[3:]:
        where = copied.object_id == node.id
        assert shared.radiance[where].mean() == pytest.approx(copied.radiance[where].mean(), rel=0.02)


def test_instances_may_have_more_triangles_than_the_limit(trace):
    ball, cells = osh.Mesh.sphere(0.4, segments=96), np.array(list(np.ndindex(40, 40, 1)))
    assert len(ball.indices) * len(cells) > geometry.MOST_TRIANGLES
    scene = osh.Scene(camera=osh.Camera.orthographic((19.5, 19.5, 5), (19.5, 19.5, 0), height=40))
    scene.add(ball, flat(), instances=[osh.transform(cell) for cell in cells])
    assert trace(scene, size=(40, 40), outputs="depth").depth == pytest.approx(4.6, abs=1e-3)


def test_only_what_moves_is_refitted_and_the_picture_is_a_fresh_renderers(trace, tracer, monkeypatch):
    scene, options = crowd(), {"size": (32, 32), "samples": 2}
    before = trace(scene, **options).radiance
    fitted, boxes_around = [], hierarchy.boxes_around
    monkeypatch.setattr(
        hierarchy, "boxes_around", lambda each: fitted.append(len(each)) or boxes_around(each)
    )
    pose = osh.transform((0.2, 1, -0.5), (10, 20, 30), 0.9)
    scene.nodes[4].transform = pose
    after = tracer.render(scene).radiance
    assert fitted == [len(scene.nodes[4].mesh.indices)] and (after != before).any()
    fresh = crowd()
    fresh.nodes[4].transform = pose
    np.testing.assert_array_equal(trace(fresh, **options).radiance, after)


@pytest.mark.parametrize("most_copied", [1 << 16, 0], ids=["copied", "shared"])
def test_a_deformed_mesh_is_refitted_and_not_rebuilt(trace, tracer, monkeypatch, most_copied):
    def swollen(scene, by):
        ring = scene.nodes[0].mesh.rest
        mesh = ring.deformed("morph", offsets=ring.normals[None], weights=[(by, 0)])
        for node in scene.nodes[3:6]:
            node.mesh = mesh
        return scene

    monkeypatch.setattr(geometry, "_MOST_COPIED", most_copied)
    options = {"size": (32, 32), "samples": 2}
    expected = trace(swollen(crowd(), 0.2), **options).radiance
    scene = swollen(crowd(), 0.01)
    assert (trace(scene, **options).radiance != expected).any()
    monkeypatch.delattr(geometry, "Hierarchy")
    np.testing.assert_array_equal(tracer.render(swollen(scene, 0.2)).radiance, expected)
