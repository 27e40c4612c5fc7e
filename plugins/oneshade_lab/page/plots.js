// Draws the curves that the lab has measured: one line for each side.

import { $, svg } from "./dom.js";

const DECADES = 4;
let sides = [];

const text = (x, y, content, anchor = "middle") => svg("text", { x, y, "text-anchor": anchor }, content);
const line = (points, className) => svg("polyline", { points: points.join(" "), class: className });
// JSON has no NaN or infinity: they come as null.
const pointsOf = ({ x, y }) => x.map((at, n) => [at, y[n]]).filter(([, value]) => value !== null);

function lobe(width, height) {
  const radius = Math.min(width / 2 - 4, height - 16), centre = [width / 2, radius + 3];
  const polar = (degrees, r) => {
    const angle = (degrees * Math.PI) / 180;
    return [centre[0] + r * radius * Math.sin(angle), centre[1] - r * radius * Math.cos(angle)];
  };
  const top = Math.ceil(Math.log10(Math.max(0.1, ...sides.flatMap((side) => side.lobe.y))));
  const floor = Math.min(top - DECADES, -2);
  const reach = (value) => Math.max(Math.log10(value) - floor || 0, 0) / (top - floor);
  const parts = [line([polar(-90, 1), polar(90, 1)], "grid"), line([centre, polar(0, 1)], "grid")];
  for (let side = -90, decade = top; decade > floor; decade -= Math.ceil((top - floor) / DECADES)) {
    const r = reach(10 ** decade), arc = Array.from({ length: 37 }, (_, n) => polar(5 * n - 90, r));
    const name = Math.abs(decade) < 4 ? `${Number(`1e${decade}`)}` : `1e${decade}`;
    // Labels go to either side in turn, where they have room.
    parts.push(line(arc, "grid"), text(polar((side = -side), r)[0], centre[1] + 11, name));
  }
  const eye = polar(-sides[0].angle, 0.92);
  parts.push(line([centre, eye], "eye"), text(...polar(-sides[0].angle, 1.06), "eye", "end"));
  sides.forEach((side, n) => {
    parts.push(line(pointsOf(side.lobe).map(([x, y]) => polar(x, reach(y))), `curve lobe side-${n}`));
  });
  return parts;
}

function albedo(name, ticks, unit, width, height) {
  const curves = sides.map((side) => side[name]);
  if (!curves.some(Boolean)) return [text(width / 2, height / 2, "This material has no roughness")];
  const top = Math.max(1.2, ...curves.flatMap((curve) => curve?.y ?? []).map((y) => 1.05 * y));
  const at = (x, y) => [22 + ((width - 32) * x) / ticks.at(-1), 3 + (height - 16) * (1 - y / top)];
  const [left, limit] = at(0, 1), [right] = at(ticks.at(-1), 0);
  const parts = [svg("rect", { x: left, y: 3, width: right - left, height: limit - 3, class: "excess" })];
  for (const y of top < 2 ? [0, 0.5, 1] : [0, 1, Math.floor(top)]) {
    parts.push(line([at(0, y), at(ticks.at(-1), y)], "grid"), text(left - 4, at(0, y)[1] + 3, y, "end"));
  }
  parts.push(...ticks.map((x) => text(at(x, 0)[0], height - 2, `${x}${unit}`)));
  curves.forEach((curve, n) => {
    if (!curve) return;
    parts.push(line(pointsOf(curve).map(([x, y]) => at(x, y)), `curve side-${n}`));
    curve.gains.forEach((gains, i) => {
      const [cx, cy] = at(curve.x[i], curve.y[i] ?? top);
      if (gains) parts.push(svg("circle", { cx, cy, r: 2.2, class: "gain" }));
    });
  });
  return parts;
}

function draw() {
  const plots = {
    lobe,
    roughness: (...size) => albedo("roughness", [0, 0.5, 1], "", ...size),
    view: (...size) => albedo("view", [0, 30, 60, 90], "°", ...size),
  };
  for (const [name, plot] of Object.entries(plots)) {
    const element = $(`#plot-${name}`), roomy = element.clientWidth > 40;
    element.replaceChildren(...(sides.length && roomy ? plot(element.clientWidth, element.clientHeight) : []));
  }
}

export function showPlots({ verdict, bad, ...measured }) {
  sides = measured.sides;
  draw();
  $("#energy").textContent = verdict;
  $("#energy").classList.toggle("bad", bad);
}

new ResizeObserver(draw).observe($("footer"));
