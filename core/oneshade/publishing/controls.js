// What a reader can touch: the gestures that move the camera, and the sliders.

const DEGREES_PER_HEIGHT = 200;
const KEY_STEP = 0.05;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 0.9, "=": 0.9, "-": 1 / 0.9 };

// Drags are in heights of the canvas, to the right and down.
function listenForGestures(canvas, viewer) {
  const pointers = new Map();
  const drag = (x, y, pans) => viewer.move(pans ? { pan: [-x, y] } : { turn: [-x * DEGREES_PER_HEIGHT, y * DEGREES_PER_HEIGHT] });
  const apart = (a, b) => Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1);
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((each) => each !== event);
    const height = canvas.clientHeight * pointers.size;
    const pans = other || event.shiftKey || event.buttons > 1;
    drag((event.clientX - last.clientX) / height, (event.clientY - last.clientY) / height, pans);
    if (other) viewer.move({ zoom: apart(last, other) / apart(event, other) });
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    viewer.move({ zoom: Math.exp(event.deltaY * (event.deltaMode || event.ctrlKey ? 0.02 : 0.001)) });
  };
  canvas.onkeydown = ({ key, shiftKey, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey) return;
    if (key in ARROWS) drag(...ARROWS[key].map((sign) => sign * KEY_STEP), shiftKey);
    if (key in ZOOM_KEYS) viewer.move({ zoom: ZOOM_KEYS[key] });
  };
  // Chromium would take a quick drag for a fling, and the next tap for its end.
  canvas.oncontextmenu = canvas.ontouchmove = (event) => event.preventDefault();
}

// A row for each of a slider's numbers. Those of a colour show it beside their values.
function sliderRows(viewer, owner, slider) {
  const now = () => viewer.value(slider);
  const [to, from] = slider.log ? [Math.log, Math.exp] : [Number, Number];
  const [min, max] = slider.span.map(to);
  const rows = now().map((number, index) => {
    const input = element("input", { type: "range", min, max, step: slider.step, value: to(number) });
    input.oninput = () => {
      viewer.setValues({ [owner.key]: { [slider.name]: now().with(index, from(input.value)) } });
      label();
    };
    return element("label", {}, element("span", {}, slider.labels[index]), input, element("output"));
  });
  const label = () =>
    rows.forEach(({ children: [, input, output] }, index) => {
      output.value = input.ariaValueText = Number(now()[index].toPrecision(3));
      if (slider.color) output.style.borderLeft = `6px solid color(srgb-linear ${now().slice(0, 3).join(" ")})`;
    });
  label();
  return rows;
}

// Only one material's sliders exist at a time, so that a scene may have any number.
function showSliders(viewer, owner) {
  const folders = [...Map.groupBy(owner?.sliders ?? [], (slider) => slider.folder)].flatMap(([folder, sliders]) => {
    const rows = sliders.flatMap((slider) => sliderRows(viewer, owner, slider));
    return folder ? element("details", { open: true }, element("summary", {}, folder), ...rows) : rows;
  });
  $("#sliders").replaceChildren(...folders);
}
