"""Draws the picture of gradients.md, by running that page's example."""

import re
from pathlib import Path

from oneshade.pictures import sheet
from oneshade_fit.targets import compared

here, example = Path(__file__).parent, {}
exec(re.search(r"```python\n(.*?)```", (here / "gradients.md").read_text(), re.DOTALL)[1], example)
scene, paint, renderer, (camera, target) = (
    *map(example.get, ("scene", "paint", "renderer")),
    example["views"][0],
)
after = renderer.render(scene, camera).radiance
paint.update(base_color_map=[[[0.5] * 3]], roughness=0.6)
tiles = [*compared(target, renderer.render(scene, camera).radiance, "start"), *compared(target, after, "fit")]
sheet(tiles, 3).save(here / "images/gradients.png", optimize=True)
