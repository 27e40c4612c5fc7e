"""batches.py RENDERER OUT SIDE MODEL...: one process's share of a batch, with the renderer's own Python.

Each function makes one warm renderer with a sun along -z and no anti-aliasing, and returns `draw(path)`.
That loads a model with the renderer's own loader, draws it, and drops it.
"""

import collections
import math
import os
import sys
from pathlib import Path

import numpy as np
from renderers import look_at

EYE, TARGET, YFOV, NEAR, FAR = (1.0, 0.8, 2.6), (0.0, 0.0, 0.0), 45, 0.1, 10
SUN = 3.0


def pyvista(side):
    os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
    import vtkmodules.vtkRenderingOpenGL2  # noqa: F401
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
    from vtkmodules.vtkIOImport import vtkGLTFImporter
    from vtkmodules.vtkRenderingCore import vtkRenderer, vtkRenderWindow

    window, renderer = vtkRenderWindow(), vtkRenderer()
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    window.SetSize(side, side)
    window.AddRenderer(renderer)
    camera = renderer.GetActiveCamera()
    camera.SetPosition(*EYE)
    camera.SetViewAngle(YFOV)

    def draw(path):
        renderer.RemoveAllViewProps()
        renderer.RemoveAllLights()  # The file brings its own.
        importer = vtkGLTFImporter()
        importer.SetFileName(path)
        importer.SetRenderWindow(window)
        importer.Update()
        camera.SetClippingRange(NEAR, FAR)
        window.Render()
        pixels = vtkUnsignedCharArray()
        window.GetRGBACharPixelData(0, 0, side - 1, side - 1, 1, pixels, 0)
        return vtk_to_numpy(pixels).reshape(side, side, 4)[::-1]

    return draw


def panda3d(side):
    import panda3d.core as p3d

    p3d.load_prc_file_data(
        "",
        f"load-display p3headlessgl\nwindow-type offscreen\nwin-size {side} {side}\naudio-library-name null\n"
        "gl-version 3 3\nsync-video 0\nmodel-cache-dir\nframebuffer-alpha 1\ncolor-bits 8 8 8\nalpha-bits 8",
    )
    import gltf
    import simplepbr
    from direct.showbase.ShowBase import ShowBase

    base = ShowBase()
    base.set_background_color(0, 0, 0, 1)
    simplepbr.init(msaa_samples=0, max_lights=1, enable_shadows=False, use_emission_maps=False)
    sun = p3d.DirectionalLight("sun")
    sun.color = (SUN, SUN, SUN, 1)
    base.render.set_light(base.render.attach_new_node(sun))
    base.camLens.set_fov(YFOV, YFOV)
    base.camLens.set_near_far(NEAR, FAR)
    base.camera.set_pos(EYE[0], -EYE[2], EYE[1])
    base.camera.look_at(0, 0, 0)
    picture = p3d.Texture()
    base.win.add_render_texture(picture, p3d.GraphicsOutput.RTM_copy_ram)

    def draw(path):
        model = p3d.NodePath(gltf.load_model(path))
        model.clear_light()
        model.reparent_to(base.render)
        base.task_mgr.step()
        model.remove_node()
        return np.array(memoryview(picture.get_ram_image())).reshape(side, side, -1)[::-1, :, 2::-1]

    return draw


def pygfx(side):
    import pygfx as gfx
    from rendercanvas.offscreen import RenderCanvas

    canvas = RenderCanvas(size=(side, side), pixel_ratio=1)
    renderer = gfx.WgpuRenderer(
        canvas, pixel_ratio=1, ppaa="none", pixel_filter="nearest", enable_events=False
    )
    camera = gfx.PerspectiveCamera(YFOV, depth_range=(NEAR, FAR))
    camera.local.matrix = look_at(EYE, TARGET)
    scene = gfx.Scene()
    recent = collections.deque(maxlen=8)  # Its shaders live only as long as a model that uses them.

    def draw(path):
        recent.append(gfx.load_gltf(path, quiet=True).scene)
        scene.clear()
        scene.add(recent[-1])
        renderer.render(scene, camera, clear=True, flush=False)
        return renderer.snapshot()

    return draw


def open3d(side):
    os.environ.setdefault("EGL_PLATFORM", "surfaceless")
    import open3d as o3d

    renderer = o3d.visualization.rendering.OffscreenRenderer(side, side)
    scene = renderer.scene
    scene.set_background([0, 0, 0, 1])
    scene.view.set_antialiasing(False)
    scene.view.set_sample_count(1)
    scene.view.set_ambient_occlusion(False)
    scene.view.set_shadowing(False)
    scene.view.set_post_processing(False)
    scene.scene.enable_indirect_light(False)
    scene.scene.set_sun_light([0, 0, -1], [1, 1, 1], SUN * 38400)

    def draw(path):
        scene.clear_geometry()
        scene.add_model("model", o3d.io.read_triangle_model(path))
        renderer.setup_camera(YFOV, TARGET, EYE, [0, 1, 0], NEAR, FAR)
        return np.asarray(renderer.render_to_image())

    return draw


def pyrender(side):
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    import pyrender as pr
    import trimesh

    renderer = pr.OffscreenRenderer(side, side)
    storage = pr.renderer.glRenderbufferStorageMultisample  # Its 4x MSAA has no switch.
    pr.renderer.glRenderbufferStorageMultisample = lambda target, samples, *rest: storage(target, 0, *rest)

    def draw(path):
        scene = pr.Scene.from_trimesh_scene(
            trimesh.load(path), bg_color=[0, 0, 0, 1], ambient_light=[0, 0, 0]
        )
        scene.add(pr.DirectionalLight(intensity=SUN))
        scene.add(pr.PerspectiveCamera(math.radians(YFOV), NEAR, FAR), pose=look_at(EYE, TARGET))
        return renderer.render(scene, pr.RenderFlags.RGBA)[0]

    return draw


PEERS = {each.__name__: each for each in (pyvista, panda3d, pygfx, open3d, pyrender)}


def main(name, out, side, *paths):
    if name not in PEERS:
        import oneshade as osh

        camera = osh.Camera.look_at(EYE, TARGET, yfov=YFOV, near=NEAR, far=FAR)
        options = {"size": f"{side}x{side}", "antialias": 1, "anisotropy": 1}  # No peer filters more finely.
        report = osh.render_batch(paths, out, camera=camera, backend=name, **options)
        sys.exit(str(report.failures) if report.failures else 0)
    from PIL import Image

    draw = PEERS[name](int(side))
    for path in paths:
        # Pillow's fastest setting that compresses: zlib's run-length strategy.
        picture = Image.fromarray(np.ascontiguousarray(draw(path)))
        picture.save(Path(out, f"{Path(path).stem}.png"), compress_level=1, compress_type=3)
    os._exit(0)  # Some peers crash on the way out.


if __name__ == "__main__":
    main(*sys.argv[1:])
