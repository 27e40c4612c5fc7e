"""Each renderer in its fastest honest configuration.

A function loads the workload with the renderer's own loader, and returns `draw(eye)`, which gives the
picture as an array. Anti-aliasing is off, except with an `environment`. A `sun` casts shadows. With
`arrays`, depth is read too; only oneshade adds ids, which the peers would need a second render for.
The peers filter `maps` trilinearly, and so does oneshade, but for the column that times its default.
"""

import functools
import math
import os

import numpy as np


class Unsupported(Exception):
    """The renderer has no such feature."""


def refuse(work, *features):
    for feature in features:
        if work.get(feature):
            raise Unsupported(feature)


def look_at(eye, target):
    back = np.subtract(eye, target) / math.dist(eye, target)
    right = np.cross([0, 1, 0], back)
    right /= np.linalg.norm(right)
    matrix = np.eye(4)
    matrix[:3] = np.stack([right, np.cross(back, right), back, eye], 1)
    return matrix


def oneshade(backend, work, lens, width, height, sharp=False):
    import oneshade as osh

    if sharp and "maps" not in work:
        raise Unsupported("maps")
    scene = osh.load(work["model"])
    scene.lights += [osh.PointLight(**light | {"range": light["range"] or None}) for light in work["lights"]]
    if "sun" in work:
        scene.lights.append(osh.DirectionalLight(work["sun"], intensity=3, shadows=True))
    if "environment" in work:
        scene.environment = osh.Environment.load(work["environment"])
    outputs = ("color", "depth", "object_id") if "arrays" in work else ("color",)
    renderer = osh.Renderer(backend, size=(width, height), antialias="environment" in work, outputs=outputs)
    if not sharp:
        renderer.anisotropy = 1

    def draw(eye):
        scene.camera = osh.Camera.look_at(**lens | {"eye": eye})
        return renderer.render(scene).color

    return draw


def pygfx(work, lens, width, height):
    import pygfx as gfx
    from rendercanvas.offscreen import RenderCanvas

    refuse(work, "environment", "arrays")  # It has no prefilter, and reads back no depth.
    canvas = RenderCanvas(size=(width, height), pixel_ratio=1)
    renderer = gfx.WgpuRenderer(
        canvas, pixel_ratio=1, ppaa="none", pixel_filter="nearest", enable_events=False
    )
    scene = gfx.Scene()
    scene.add(gfx.load_gltf(work["model"], quiet=True).scene)
    meshes = list(scene.iter(lambda each: isinstance(each, gfx.Mesh)))
    if "Wicker" in work["model"]:  # With all its maps, this model crashes inside lavapipe 22.3.
        meshes[0].material.clearcoat_normal_map = None
    for light in work["lights"]:
        color = gfx.Color.from_physical(*light["color"])
        point = gfx.PointLight(color, light["intensity"], distance=light["range"], decay=2)
        point.local.position = light["position"]
        scene.add(point)
    if "sun" in work:
        sun = gfx.DirectionalLight(intensity=3, cast_shadow=True)
        sun.local.position = np.multiply(work["sun"], -20)
        sun.shadow.camera.width = sun.shadow.camera.height = 16
        scene.add(sun)
        for mesh in meshes:
            mesh.cast_shadow = mesh.receive_shadow = True
    camera = gfx.PerspectiveCamera(depth_range=(lens["near"], lens["far"]))
    camera.set_view_size(width, height)
    camera.aspect = width / height
    # Its field of view is for the mean of width and height.
    camera.fov = math.degrees(
        2 * math.atan(math.tan(math.radians(lens["yfov"] / 2)) * (1 + width / height) / 2)
    )

    def draw(eye):
        camera.local.matrix = look_at(eye, lens["target"])
        renderer.render(scene, camera, clear=True, flush=False)  # Skips the output pass.
        return renderer.snapshot()

    return draw


def pyrender(work, lens, width, height):
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    import pyrender as pr
    import trimesh

    refuse(work, "environment")
    pr.renderer.MAX_N_LIGHTS = max(4, len(work["lights"]))  # Or it would drop lights.
    scene = pr.Scene.from_trimesh_scene(
        trimesh.load(work["model"]), bg_color=[0, 0, 0, 1], ambient_light=[0, 0, 0]
    )
    for light in work["lights"]:
        pose = np.eye(4)
        pose[:3, 3] = light["position"]
        scene.add(
            pr.PointLight(np.array(light["color"], float), light["intensity"], light["range"] or None),
            pose=pose,
        )
    flags = pr.RenderFlags.RGBA
    if "sun" in work:
        scene.add(pr.DirectionalLight(intensity=3), pose=look_at([0, 0, 0], work["sun"]))
        flags |= pr.RenderFlags.SHADOWS_DIRECTIONAL
    node = scene.add(pr.PerspectiveCamera(math.radians(lens["yfov"]), lens["near"], lens["far"]))
    renderer = pr.OffscreenRenderer(width, height)
    storage = pr.renderer.glRenderbufferStorageMultisample  # Its 4x MSAA has no switch.
    pr.renderer.glRenderbufferStorageMultisample = lambda target, samples, *rest: storage(target, 0, *rest)

    def draw(eye):
        scene.set_pose(node, look_at(eye, lens["target"]))
        return renderer.render(scene, flags)[0]  # It always reads depth too.

    return draw


def open3d(work, lens, width, height):
    os.environ.setdefault("EGL_PLATFORM", "surfaceless")
    import open3d as o3d

    renderer = o3d.visualization.rendering.OffscreenRenderer(width, height)
    scene, lit_around = renderer.scene, "environment" in work
    scene.set_background([0, 0, 0, 1])
    scene.show_skybox(False)
    scene.view.set_antialiasing(lit_around)
    scene.view.set_sample_count(4 if lit_around else 1)
    scene.view.set_ambient_occlusion(False)
    scene.view.set_shadowing("sun" in work)
    scene.view.set_post_processing(lit_around)  # Off: no tone mapping or sRGB encoding, and much faster.
    scene.scene.enable_sun_light("sun" in work)
    scene.scene.enable_indirect_light(lit_around)  # Its own prefiltered map: it reads no .hdr.
    if "sun" in work:
        scene.scene.set_sun_light(work["sun"], [1, 1, 1], 3 * 38400)
    scene.add_model("model", o3d.io.read_triangle_model(work["model"]))
    for index, light in enumerate(work["lights"]):
        lumens = light["intensity"] * 4 * math.pi * 38400  # Filament's exposure is fixed for daylight.
        scene.scene.add_point_light(
            f"l{index}", light["color"], light["position"], lumens, light["range"] or 100, False
        )

    def draw(eye):
        renderer.setup_camera(lens["yfov"], lens["target"], eye, [0, 1, 0], lens["near"], lens["far"])
        if "arrays" in work:
            np.asarray(renderer.render_to_depth_image())
        return np.asarray(renderer.render_to_image())

    return draw


def panda3d(work, lens, width, height):
    import panda3d.core as p3d

    refuse(work, "environment", "arrays")  # simplepbr prefilters in Python, and keeps depth to itself.
    p3d.load_prc_file_data(
        "",
        f"load-display p3headlessgl\nwindow-type offscreen\nwin-size {width} {height}\n"
        "audio-library-name null\ngl-version 3 3\nsync-video 0\nmodel-cache-dir\n"
        "framebuffer-alpha 1\ncolor-bits 8 8 8\nalpha-bits 8",
    )
    import gltf
    import simplepbr
    from direct.showbase.ShowBase import ShowBase

    def z_up(point):
        return p3d.Point3(point[0], -point[2], point[1])

    base = ShowBase()
    base.set_background_color(0, 0, 0, 1)
    maps = "maps" in work
    simplepbr.init(
        msaa_samples=0,
        max_lights=max(1, len(work["lights"])),
        enable_shadows="sun" in work,
        use_normal_maps=maps,
        use_occlusion_maps=maps,
        use_emission_maps="Bottle" in work["model"],
        use_hardware_skinning=False,
    )
    model = p3d.NodePath(gltf.load_model(work["model"]))
    model.reparent_to(base.render)
    if "objects" in work["model"]:  # Merges static meshes by material.
        model.clear_model_nodes()
        model.flatten_strong()
    for light in work["lights"]:
        point = p3d.PointLight("point")
        point.color, point.attenuation = (*np.multiply(light["color"], light["intensity"]), 1), (0, 0, 1)
        path = base.render.attach_new_node(point)
        path.set_pos(z_up(light["position"]))
        base.render.set_light(path)
    if "sun" in work:
        sun = p3d.DirectionalLight("sun")
        sun.color = (3, 3, 3, 1)
        sun.set_shadow_caster(True, 1024, 1024)
        sun.get_lens().set_film_size(16, 16)
        sun.get_lens().set_near_far(-20, 20)
        path = base.render.attach_new_node(sun)
        path.look_at(z_up(work["sun"]))
        base.render.set_light(path)
    across = math.degrees(2 * math.atan(math.tan(math.radians(lens["yfov"] / 2)) * width / height))
    base.camLens.set_fov(across, lens["yfov"])
    base.camLens.set_near_far(lens["near"], lens["far"])
    picture = p3d.Texture()
    base.win.add_render_texture(picture, p3d.GraphicsOutput.RTM_copy_ram)

    def draw(eye):
        base.camera.set_pos(z_up(eye))
        base.camera.look_at(z_up(lens["target"]))
        base.task_mgr.step()
        return np.array(memoryview(picture.get_ram_image())).reshape(height, width, -1)[::-1, :, 2::-1]

    return draw


def pyvista(work, lens, width, height):
    os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
    import pyvista as pv
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkFloatArray, vtkUnsignedCharArray

    plotter = pv.Plotter(off_screen=True, window_size=(width, height), lighting="none")
    plotter.disable_anti_aliasing()
    plotter.render_window.SetMultiSamples(4 if "environment" in work else 0)
    plotter.set_background("black")
    plotter.import_gltf(work["model"], set_camera=False)
    plotter.remove_all_lights()
    for light in work["lights"]:
        below, color = np.add(light["position"], [0, -1, 0]), [float(c) for c in light["color"]]
        shape = {"positional": True, "cone_angle": 180, "attenuation_values": (0, 0, 1)}
        plotter.add_light(pv.Light(light["position"], below, color, intensity=light["intensity"], **shape))
    if "sun" in work:
        plotter.add_light(pv.Light(np.multiply(work["sun"], -20), (0, 0, 0), intensity=3))
        plotter.enable_shadows()
    if "environment" in work:
        plotter.set_environment_texture(pv.read_texture(work["environment"]))
    plotter.camera_position = [lens["eye"], lens["target"], (0, 1, 0)]
    plotter.camera.view_angle = lens["yfov"]
    window, camera, whole = plotter.render_window, plotter.camera, (0, 0, width - 1, height - 1)

    def draw(eye):
        camera.SetPosition(*eye)
        camera.SetClippingRange(lens["near"], lens["far"])
        window.Render()
        if "arrays" in work:
            window.GetZbufferData(*whole, vtkFloatArray())
        pixels = vtkUnsignedCharArray()
        window.GetRGBACharPixelData(*whole, 1, pixels, 0)
        return vtk_to_numpy(pixels).reshape(height, width, 4)[::-1]

    return draw


OURS = {backend: functools.partial(oneshade, backend) for backend in ("vulkan", "webgpu")}
SHARP = {"sharp": functools.partial(oneshade, "vulkan", sharp=True)}
PEERS = {each.__name__: each for each in (pyvista, panda3d, pygfx, open3d, pyrender)}
