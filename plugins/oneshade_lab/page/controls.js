// Draws the controls that the lab describes, and keeps them in step without disturbing one that is in use.

import { $, html } from "./dom.js";

const STEPS = 1000;
const rounded = (number) => (Math.abs(number) < 1000 ? Number(number.toPrecision(3)) : Math.round(number));

const hex = (rgb) => `#${rgb.map((n) => n.toString(16).padStart(2, "0")).join("")}`;

// A box that is not overwritten while it is being typed in. Returns it with the function that shows a value.
function textBox(properties, changed) {
  const box = html("input", properties);
  box.oninput = () => (box.typing = true);
  box.onblur = () => (box.typing = false);
  box.onchange = () => {
    box.typing = false;
    changed(Number.isFinite(box.valueAsNumber) ? box.valueAsNumber : box.value);
  };
  return [box, (value) => box.typing || (box.value = value)];
}

const numberBox = (ariaLabel, changed) => textBox({ type: "number", step: "any", ariaLabel }, changed);

// Numbers an input's drags. The values of one are undone together.
function gestures(input) {
  input.addEventListener("change", () => (input.gesture = 0));
  input.addEventListener("blur", () => (input.gesture = 0));
  return () => ({ gesture: (input.gesture ||= Math.ceil(Math.random() * 2 ** 48)) });
}

// Each makes a control's elements, and returns them with the function that shows a value.
const kinds = {
  choice({ id, options, tabs }, set) {
    if (tabs) {
      const inputs = options.map(([value]) => html("input", { type: "radio", name: id, value, onchange: () => set(value) }));
      const group = html("div", { className: "tabs", id }, ...inputs.map((input, n) => html("label", {}, input, options[n][1])));
      return [[group], (value) => inputs.forEach((input) => (input.checked = input.value === value))];
    }
    const select = html("select", { id, onchange: () => set(select.value) });
    select.append(...options.map(([value, text]) => html("option", { value }, text)));
    return [[select], (value) => (select.value = value)];
  },

  slider({ id, label, span: [low, high], log, whole, compiles }, set) {
    const [to, from] = log ? [Math.log, Math.exp] : [(x) => x, (x) => x];
    // The keyboard must be able to reach the next whole number.
    const steps = whole && !log ? high - low : STEPS;
    const range = html("input", { type: "range", id, min: 0, max: steps, step: 1 });
    const [box, showNumber] = numberBox(`${label} as a number`, set), gesture = gestures(range);
    const fill = () => range.style.setProperty("--filled", `${(100 * range.value) / steps}%`);
    range.oninput = () => {
      const value = from(to(low) + ((to(high) - to(low)) * range.value) / steps);
      box.value = Math.min(Math.max(whole ? Math.round(value) : rounded(value), low), high);
      fill();
      set(box.valueAsNumber, gesture());
    };
    if (compiles) {
      range.onpointerenter = () => {
        if (document.body.dataset.stage !== "ready") return;
        range.onpointerenter = null;
        set((low + high) / 2, { trial: true });
      };
    }
    const show = (value) => {
      showNumber(whole ? value : rounded(value));
      if (!range.matches(":active")) range.value = (steps * (to(Math.max(value, low)) - to(low))) / (to(high) - to(low));
      fill();
    };
    return [[range, box], show];
  },

  color({ id, label, scaled }, set) {
    const input = html("input", { type: "color", id }), gesture = gestures(input);
    let scale = 1;
    const rgb = () => input.value.match(/\w\w/g).map((pair) => parseInt(pair, 16));
    const [box, showNumber] = numberBox(`What ${label} is multiplied by`, (factor) => set(factor === "" ? factor : [...rgb(), factor]));
    input.oninput = () => set([...rgb(), scale], gesture());
    const show = (value) => {
      if (input.gesture) return;
      input.value = hex(value.slice(0, 3));
      showNumber(rounded((scale = value[3])));
    };
    // The lab may split the colour otherwise between the swatch and the factor.
    input.onchange = () => document.body.dataset.stage === "ready" && setTimeout(showValues);
    return [scaled ? [input, "×", box] : [input], show];
  },

  toggle({ id }, set) {
    const input = html("input", { type: "checkbox", id, role: "switch", onchange: () => set(input.checked) });
    return [[input], (value) => (input.checked = value)];
  },

  file({ id, suggestions, placeholder, strip }, set) {
    const [box, show] = textBox({ type: "text", id, placeholder, spellcheck: false }, set);
    const list = html("datalist", { id: `${id}.suggestions` }, ...suggestions.map((value) => html("option", { value })));
    box.setAttribute("list", list.id);
    if (strip) {
      box.className = "strip";
      box.style.setProperty("--strip", `linear-gradient(90deg, ${strip.map(hex)})`);
    }
    return [[box, list], show];
  },

  // The second click of a double one would land on whatever the first had put there.
  button: ({ id, label }, set) => [[html("button", { id, onclick: ({ detail }) => detail > 1 || set(null) }, label)], () => {}],

  note({ id }) {
    const list = html("ul", { id });
    return [[list], (lines) => list.replaceChildren(...lines.map((line) => html("li", {}, line)))];
  },
};

// A heading that folds the rows of a layer. It follows the layer on and off, unless the user is working in it.
function layerOf({ id, label }) {
  const element = html("details", { id, className: "layer" }, html("summary", {}, label), html("div"));
  const show = (folding) => {
    if (folding === element.dataset.folding) return;
    element.dataset.folding = folding;
    element.open = folding === "open" || (element.open && element.matches(":focus-within"));
  };
  return { element, show };
}

function plainRowOf(control, send) {
  const set = (value, extra) => send({ type: "set", id: control.id, value, ...extra });
  const [parts, show] = kinds[control.kind](control, set);
  const named = control.kind !== "button" && !control.tabs;
  const label = named ? [html("label", { htmlFor: control.id, title: control.label }, control.label)] : [];
  return { element: html("div", { className: `row ${control.kind}` }, ...label, ...parts), show };
}

const rows = new Map();

function rowOf({ value, hint, ...control }, send) {
  const shape = JSON.stringify(control);
  if (rows.get(control.id)?.shape !== shape) {
    const row = control.kind === "layer" ? layerOf(control) : plainRowOf(control, send);
    rows.set(control.id, { shape, ...row });
    row.show(value);
  }
  const row = Object.assign(rows.get(control.id), { value });
  row.element.title = hint ?? "";
  return row.element;
}

export function showSection(name, controls, send) {
  for (const [layer, members] of Map.groupBy(controls, (control) => control.layer)) {
    const parent = layer ? rows.get(layer).element.lastChild : $(`[data-section="${name}"]`);
    arrange(parent, members.map((control) => rowOf(control, send)));
  }
  if (!controls.length) $(`[data-section="${name}"]`).replaceChildren();
}

// Elements that stay are not moved, since that would end a drag.
function arrange(parent, wanted) {
  for (const child of [...parent.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((element, index) => {
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
  });
}

// Called only once the lab has heard every request, or controls would jump back to older values.
export function showValues() {
  for (const row of rows.values()) row.show(row.value);
}
