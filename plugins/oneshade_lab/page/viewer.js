// The picture, the wipe between two sides, and the gestures that move the camera.

import { $, html } from "./dom.js";

const room = $("#room"), frame = $("#frame"), wipe = $("#wipe");
const CLICK_PIXELS = 4, DOUBLE_CLICK_MS = 300;
const within = (fraction) => Math.min(Math.max(fraction, 0), 1);
let size = [16, 9], wipeAt;

function fit() {
  const scale = Math.min(room.clientWidth / size[0], room.clientHeight / size[1], 1);
  frame.style.width = `${Math.round(size[0] * scale)}px`;
  frame.style.height = `${Math.round(size[1] * scale)}px`;
}

export async function showPicture({ sides, difference, ...picture }) {
  const comparing = sides.length === 2;
  const layers = comparing ? { a: sides[0], b: sides[1], difference } : { a: sides[0] };
  // Decoded first and swapped in together, so that the two sides are never of different frames.
  const images = Object.entries(layers).map(([id, { png }]) =>
    html("img", { id, alt: "", draggable: false, src: `data:image/png;base64,${png}` }),
  );
  await Promise.all(images.map((image) => image.decode()));
  for (const image of images) $(`#${image.id}`).replaceWith(image);
  size = picture.size;
  fit();
  for (const id of ["#b", "#difference", "#wipe", "#label-a", "#label-b", "#comparing", "[data-save=comparison]"]) {
    $(id).hidden = !comparing;
  }
  sides.forEach(({ label }, n) => $(`#label-${"ab"[n]}`).replaceChildren(html("b", {}, "AB"[n]), label));
  $("#summary").textContent = difference?.summary ?? "";
  showTimings(sides);
}

function showTimings(sides) {
  const row = (className, ...cells) => html("tr", { className }, ...cells.map((cell) => html("td", {}, cell)));
  const timings = sides.map((side) => new Map(side.timings));
  const time = (seconds) => (seconds === undefined ? "–" : seconds < 10 ? `${(1000 * seconds).toFixed(1)} ms` : `${seconds.toFixed(1)} s`);
  const names = new Set(timings.flatMap((each) => [...each.keys()]));
  $("#timings").replaceChildren(
    html("caption", {}, [...new Set(sides.map((side) => side.adapter))].join("\n")),
    row("head", size.join(" × "), ...sides.map(({ stage }, n) => `${sides.length === 2 ? "AB"[n] : ""} ${stage}`)),
    ...[...names].map((name) => row("", name, ...timings.map((each) => time(each.get(name))))),
    row("total", "total", ...timings.map((each) => time(each.size ? [...each.values()].reduce((sum, seconds) => sum + seconds) : undefined))),
  );
}

function drags(element, move, release = () => {}) {
  element.addEventListener("pointerdown", (down) => {
    down.stopPropagation();
    element.setPointerCapture(down.pointerId);
    let last = down, moved = false;
    element.onpointermove = (event) => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > CLICK_PIXELS;
      if (!moved) return;
      move(event, event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    element.onpointerup = element.onpointercancel = (event) => {
      element.onpointermove = element.onpointerup = element.onpointercancel = null;
      if (!moved && event.type === "pointerup" && down.button === 0) release(event);
    };
  });
}

function fractionAt({ clientX, clientY }) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  return { x: within((clientX - left) / width), y: within((clientY - top) / height) };
}

function wipeTo(fraction) {
  wipeAt = within(fraction);
  wipe.ariaValueNow = Math.round(100 * wipeAt);
  frame.style.setProperty("--wipe", `${100 * wipeAt}%`);
}

// How a comparison is shown. The controls hold that, and lab.css follows them.
export const comparison = () => ({ shown: $("#shown :checked").value, wipe: wipeAt, gain: Number($("#gain").value) });
const show = (what) => ($(`#shown [value=${what}]`).checked = true);
export const flip = () => show(comparison().shown === "a" ? "b" : "a");

// A click picks a material, unless it turns out to be half of a double click. With Alt, it debugs the pixel.
function picker(send) {
  let clicks = [];
  return {
    click(event) {
      const { x, y } = fractionAt(event), { shown, wipe } = comparison(), click = {};
      const side = Number(shown === "b" || (shown === "wipe" && x > wipe));
      if (event.altKey) return send({ type: "pick", x, y, side, debug: true });
      click.timer = setTimeout(() => {
        click.chosenBefore = $("#material")?.value;
        send({ type: "pick", x, y, side });
      }, DOUBLE_CLICK_MS);
      clicks = [...clicks.slice(-1), click];
    },
    cancel() {
      for (const { timer, chosenBefore } of clicks.splice(0)) {
        clearTimeout(timer);
        if (chosenBefore) send({ type: "set", id: "material", value: chosenBefore }); // It was a slow one.
      }
    },
  };
}

export function listen(send) {
  const picks = picker(send);
  const move = (how, x = 0, y = 0) => send({ type: "move", how, x, y });
  drags(
    frame,
    (event, x, y) => {
      const pans = event.shiftKey || event.buttons > 1;
      move(pans ? "pan" : "orbit", x / frame.clientHeight, -y / frame.clientHeight);
    },
    picks.click,
  );
  frame.onwheel = (event) => {
    event.preventDefault();
    move("zoom", 0, -event.deltaY / (event.deltaMode ? 20 : 600));
  };
  frame.oncontextmenu = (event) => event.preventDefault();
  $("#home").onclick = () => move("home");
  frame.ondblclick = () => {
    picks.cancel();
    move("home");
  };

  wipeTo(0.5);
  drags(wipe, (event) => wipeTo(fractionAt(event).x));
  wipe.onkeydown = ({ key }) => wipeTo(wipeAt + ({ ArrowLeft: -0.02, ArrowRight: 0.02 }[key] ?? 0));
  $("#gain").onchange = () => show("difference");

  new ResizeObserver(() => {
    fit();
    const [width, height] = [room.clientWidth, room.clientHeight].map((side) => Math.max(side, 1));
    send({ type: "resize", width, height, density: devicePixelRatio });
  }).observe(room);
}
