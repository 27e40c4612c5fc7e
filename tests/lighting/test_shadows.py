"""Shadow maps against rays traced to the same shapes."""

import numpy as np
import pytest

import oneshade as osh
from oneshade.device import Gpu
from stills import matte, pixel_centres, wall

pytestmark = pytest.mark.slow

SIZE = (96, 72)
BALLS = np.array([(-1.5, 0.6, 0), (1.4, 0.6, 0.3), (0.1, 1.2, -1.3), (0, 0.6, 1.5)])
RADIUS = 0.6
OPTIONS = {"size": SIZE, "outputs": ("radiance", "depth")}


def light_of(kind, scale=1.0, origin=0.0):
    def at(*place):
        return origin + scale * np.array(place)

    return {
        "directional": osh.DirectionalLight((0.7, -0.5, 0.3), shadows=True),
        "spot": osh.SpotLight(at(-4, 4, 1), (1, -1, -0.2), 1, scale**2, None, 30, 40, shadows=True),
        "wide spot": osh.SpotLight(at(0, 2.5, 0), (0, -1, 0), 1, scale**2, None, 80, 88, shadows=True),
        "far point": osh.PointLight(at(-9, 8, 3), intensity=scale**2, shadows=True),
        "point among": osh.PointLight(at(0, 1, 0), intensity=scale**2, shadows=True),
    }[kind]


def yard(lights, scale=1.0, origin=0.0, floor=40):
    camera = osh.Camera.look_at(origin + scale * np.array((1, 5, 6)), origin + np.zeros(3))
    scene = osh.Scene(camera=camera, lights=lights)
    ground, balls = osh.Mesh.plane(floor * scale), osh.transform(origin + scale * BALLS)
    scene.add(ground, matte(), osh.transform(origin + np.zeros(3)), name="floor")
    scene.add(osh.Mesh.sphere(RADIUS * scale, 96), matte(), instances=balls, name="balls")
    return scene


def points_of(frame, camera):
    K, to_camera = camera.to_opencv(SIZE)
    x, y = np.meshgrid(*map(np.arange, SIZE))
    seen = np.stack([x, y, np.ones_like(x)], axis=-1) @ np.linalg.inv(K).T * frame.depth[..., None]
    return (seen - to_camera[:3, 3]) @ to_camera[:3, :3]


def blocked(points, light, balls, radius):
    """Whether the ray to the light meets a ball."""
    parallel = isinstance(light, osh.DirectionalLight)
    toward, reach = (-np.array(light.direction), np.inf) if parallel else (light.position - points, 1)
    offsets = balls[:, None, None] - points
    along = ((offsets * toward).sum(-1) / (toward**2).sum(-1)).clip(0, reach)
    return ((np.linalg.norm(offsets - along[..., None] * toward, axis=-1) < radius) & (along > 0)).any(0)


def assert_traced(render, scene, balls=BALLS, radius=RADIUS, edge=0.06, **options):
    """Shadows are black, and all else is unchanged. The `edge` between, in radii, is under a pixel."""
    frame, (light,) = render(scene, **OPTIONS | options), scene.lights
    light.shadows = False
    open_ = render(scene, **OPTIONS | options).radiance[..., 0]
    light.shadows = True
    points = points_of(frame, scene.camera)
    dark = blocked(points, light, balls, radius * (1 - edge)) & (open_ > 0)
    lit = ~blocked(points, light, balls, radius * (1 + edge)) & (open_ > 0)
    assert dark.sum() > 20
    assert lit.sum() > 500
    share = frame.radiance[..., 0] / np.maximum(open_, 1e-30)
    assert share[dark].max() < 0.02, "light leaks"
    assert (open_ - frame.radiance[..., 0])[lit].max() < 0.01 * np.median(open_[lit]), "acne"


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize("kind", ["directional", "spot", "wide spot", "far point", "point among"])
def test_shadows_fall_where_rays_are_blocked(render, kind, scale):
    assert_traced(render, yard([light_of(kind, scale)], scale), scale * BALLS, scale * RADIUS)


@pytest.mark.parametrize("kind", ["directional", "point among"])
def test_so_they_do_deferred(render, kind):
    assert_traced(render, yard([light_of(kind)]), pipeline="deferred")


@pytest.mark.parametrize("kind", ["directional", "point among"])
def test_so_they_do_kilometres_from_the_origin(render, kind):
    origin = np.array([3000.0, 500, -2000])
    assert_traced(render, yard([light_of(kind, 1, origin)], 1, origin), origin + BALLS)


def test_small_things_keep_their_shadows_in_a_landscape(render):
    scene = yard([light_of("directional")], floor=4000)
    far = osh.transform([(x, 0, z) for x in (-1900, 1900) for z in (-1900, 1900)])
    scene.add(osh.Mesh.box(20), matte(0.5), instances=far)
    assert_traced(render, scene, edge=0.25)  # Two pixels, as a texel here is as large as one.


@pytest.mark.parametrize("kind", ["directional", "far point"])
@pytest.mark.parametrize("elevation", [3, 30, 90])
def test_a_slope_does_not_shadow_itself(render, kind, elevation):
    turn = osh.transform(rotation=(20, 30, 10))
    toward = turn[:3, :3] @ (np.cos(np.radians(elevation)), np.sin(np.radians(elevation)), 0)
    light = osh.DirectionalLight(-toward) if kind == "directional" else osh.PointLight(3 * toward)
    scene = osh.Scene(camera=osh.Camera.look_at((0, 6, 5)), lights=[light])
    scene.add(osh.Mesh.plane(10), matte(), turn)
    expected = render(scene, **OPTIONS).radiance
    light.shadows = True
    assert expected.any()
    np.testing.assert_allclose(render(scene, **OPTIONS).radiance, expected, rtol=1e-5)


@pytest.mark.parametrize("kind", ["directional", "far point", "point among"])
def test_no_light_enters_a_closed_room(render, kind):
    scene = osh.Scene(
        camera=osh.Camera.look_at((3.5, 1.5, 0.5), (2, 0, -1), yfov=100), lights=[light_of(kind)]
    )
    scene.add(osh.Mesh.plane(20), matte())
    for axis, side in np.ndindex(3, 2):
        size, place = np.full(3, 2.05), np.array([3.0, 1, 0])
        size[axis], place[axis] = 0.05, place[axis] + 2 * side - 1
        scene.add(osh.Mesh.box(size), matte(), osh.transform(place))
    frame = render(scene, **OPTIONS)
    assert frame.depth.all()
    assert not frame.radiance.any()


def screened(material, facing=90):
    """A wall, in the shadow of a square that is behind the camera. The shadow is 1 m wide, and centred."""
    scene = wall(matte(), 4, lights=[osh.DirectionalLight(intensity=np.pi, shadows=True)])
    scene.add(osh.Mesh.plane(1), material, osh.transform((0, 0, 5), (facing, 0, 0)), name="screen")
    return scene


def shadow_of(render, scene):
    """How lit the wall is behind the left and the right half of the screen."""
    radiance, (x, y) = render(scene, **OPTIONS).radiance[..., 0], pixel_centres(SIZE)
    return [round(float(radiance[(abs(x - at) < 0.2) & (abs(y) < 0.4)].mean()), 3) for at in (-0.25, 0.25)]


@pytest.mark.parametrize("facing", [90, -90])
def test_masks_cut_shadows_from_either_side(render, facing):
    texture = osh.Texture(np.array([[[255] * 4, [255, 255, 255, 0]]], np.uint8), magnify="nearest")
    material = matte(base_color_map=texture, opacity_map=texture, alpha_mode="mask")
    scene = screened(material, facing)
    assert shadow_of(render, scene) == [0, 1]
    material.opacity = 0.3
    assert shadow_of(render, scene) == [1, 1]
    scene.nodes["screen"].material = matte()
    assert shadow_of(render, scene) == [0, 0]


def test_glass_lets_light_through(render):
    assert shadow_of(render, screened(osh.Material(transmission=1, specular=0))) == [1, 1]


def test_an_edge_is_filtered_and_in_its_place(render):
    scene = screened(matte())
    scene.camera = osh.Camera.orthographic((0.5, 0, 2), (0.5, 0, 0), height=1e-4)
    assert 0.1 < render(scene, **OPTIONS).radiance.mean() < 0.9
    scene.camera = osh.Camera.orthographic((0.5, 0, 2), (0.5, 0, 0), height=0.11)
    row = render(scene, **OPTIONS).radiance[0, :, 0]
    assert (np.diff(row) > -1e-6).all()
    assert ((row > 0.02) & (row < 0.98)).sum() >= 2
    assert row.mean() == pytest.approx(0.5, abs=0.02)


def test_many_casters_add_up_and_too_many_are_refused(render):
    lights = [osh.PointLight((4 * np.cos(a), 4, 4 * np.sin(a)), range=20, shadows=True) for a in range(8)]
    lights += [light_of("directional"), light_of("point among"), osh.PointLight((0, 3, 0))]
    lights.reverse()
    # Maps shrink when many share the memory, but not below the size that a frame this small has anyway.
    expected = sum(render(yard([light]), **OPTIONS).radiance for light in lights)
    np.testing.assert_allclose(render(yard(lights), **OPTIONS).radiance, expected, rtol=1e-3, atol=1e-4)
    with pytest.raises(osh.Error, match="33 lights have shadows=True, and at most 32"):
        render(yard([light_of("spot") for _ in range(33)]))


def test_edits_show_and_only_they_redraw_maps(render, monkeypatch):
    submit, drawn = Gpu.submit, []

    def watched(gpu, recording):
        drawn.extend(command for command in recording.commands if command.name == "shadow")
        return submit(gpu, recording)

    def redraws():
        drawn.clear()
        render(scene, **OPTIONS)
        return len(drawn)

    monkeypatch.setattr(Gpu, "submit", watched)
    scene = yard([light_of("directional")])
    assert redraws() == 1
    scene.camera = osh.Camera.look_at((-3, 4, 5))
    scene.lights[0].intensity = 2
    scene.nodes["floor"].material.base_color = 0.5
    assert redraws() == 0
    scene.lights[0].direction = (-0.4, -0.6, -0.5)
    assert redraws() == 1
    scene.nodes["balls"].transform = osh.transform((0.5, 0.2, 0))
    assert redraws() == 1
    assert_traced(render, scene, BALLS + np.array([0.5, 0.2, 0]))


@pytest.mark.parametrize("kind", ["directional", "point among"])
def test_a_light_with_nothing_to_shadow(render, kind):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 3)), lights=[light_of(kind)])
    assert not render(scene, **OPTIONS).radiance.any()
    scene.add(osh.Mesh.plane(40), matte())
    assert render(scene, **OPTIONS).radiance.all()
