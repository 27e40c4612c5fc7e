import shutil
from pathlib import Path

import pytest

import oneshade as osh
from lab_driver import Lab, chromium, running


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """Where the lab runs, with a copy of the plugin that tests may edit."""
    folder, here = tmp_path_factory.mktemp("lab"), Path(__file__).parent
    for name in ("paints.py", "paint.slang"):
        shutil.copy(here / name, folder)
    shutil.copytree(here / "pigments", folder / "pigments")
    return folder


@pytest.fixture(scope="package")
def process(folder):
    arguments = "matte --size 96x64 --backend vulkan --plugin paints.py --save-to saved"
    with running(*arguments.split(), folder=folder) as process:
        yield process


@pytest.fixture(scope="package")
def _lab(process):
    with chromium() as browser:
        yield Lab(browser, process.url)


@pytest.fixture
def lab(_lab):
    """The page, on a matte red ball. All that a test does is undone after it."""
    first = _lab.picture()
    yield _lab
    problem = _lab.control("problem").text_content()
    _lab.page.evaluate("""() => {
        document.querySelector("#shown [value=wipe]").click();
        for (let step = 0; step < 40; step++) document.querySelector("#undo").click();
        document.querySelector("#home").click();
    }""")
    _lab.settle()
    errors, _lab.errors[:] = list(_lab.errors), []
    assert (errors, problem) == ([], "")
    assert (_lab.picture() == first).all()


@pytest.fixture(scope="package")
def paints(folder):
    plugin = osh.register(folder / "paints.py")
    yield plugin
    osh.unregister(plugin)


@pytest.fixture(scope="package")
def expected(paints):
    with osh.Renderer("vulkan", size=(96, 64), pipeline="forward", specialize=False) as renderer:

        def render(shading="lambert", scene=None, ground=False, **parameters):
            scene, renderer.shading = scene or osh.load("matte"), shading
            scene.options = {"ground": ground}
            scene.materials[0].update(**parameters)
            return renderer.render(scene).color

        yield render
