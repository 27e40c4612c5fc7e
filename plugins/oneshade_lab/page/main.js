// Connects the page to the lab. The page holds no state of the scene: it shows what it is told.

import { showSection, showValues } from "./controls.js";
import { $, html } from "./dom.js";
import { showPlots } from "./plots.js";
import { comparison, flip, listen, showPicture } from "./viewer.js";

const STAGES = { debugging: "Debugging", drafting: "Rendering", refining: "Refining", reloading: "Reloading", saving: "Saving" };
const socket = new WebSocket(new URL("socket", location.href.replace("http", "ws")));

// Requests are numbered by the clock, so that those of a page opened later come later.
let asked = 0;

function send(request) {
  if (socket.readyState !== WebSocket.OPEN) return;
  asked = Math.max(asked + 1, Date.now());
  showStage("drafting", STAGES.drafting);
  socket.send(JSON.stringify({ ...request, number: asked }));
}

function showStage(stage, text) {
  document.body.dataset.stage = stage;
  if (text) $("#status").textContent = text;
}

function showProblems(problems) {
  $("#problem").hidden = !problems.length;
  $("#problem").replaceChildren(...problems.flatMap(([title, text]) => [html("strong", {}, title), html("pre", {}, text)]));
}

const topics = {
  picture: showPicture,
  plots: showPlots,
  problems: showProblems,

  history(labels) {
    for (const [way, label] of Object.entries(labels)) {
      const button = $(`#${way}`);
      Object.assign(button, { disabled: label === null, title: label ? `${button.textContent}: ${label}` : "" });
    }
  },

  status({ stage, share, number }) {
    if (number < asked) return;
    const percent = share > 0 && share < 1 ? ` ${Math.floor(100 * share)}%` : "";
    showStage(stage, STAGES[stage] && STAGES[stage] + percent);
    showValues();
  },

  notice({ text, bad, file }) {
    const notice = $("#notice"), link = $("#notice a");
    notice.hidden = false;
    notice.classList.toggle("bad", Boolean(bad));
    $("#notice pre").textContent = text;
    URL.revokeObjectURL(link.href);
    link.hidden = !file;
    if (file) {
      const bytes = Uint8Array.from(atob(file.bytes), (letter) => letter.charCodeAt(0));
      Object.assign(link, { download: file.name, href: URL.createObjectURL(new Blob([bytes], { type: "image/png" })) });
    }
  },
};

// One at a time, since a picture takes a moment to decode and what follows speaks of it.
let shown = Promise.resolve();
socket.onmessage = ({ data }) => {
  const [topic, content] = JSON.parse(data), [kind, name] = topic.split(" ");
  shown = shown.then(() => (kind === "section" ? showSection(name, content, send) : topics[kind](content))).catch(reportError);
};
socket.onopen = () => listen(send);
socket.onclose = () => {
  shown.then(() => {
    showStage("stopped");
    showProblems([["The lab has stopped, or the connection was lost.", "Reload this page, or run oneshade lab and open its new address."]]);
  });
};

$("#notice button").onclick = () => ($("#notice").hidden = true);
// An old notice would seem to be about the next edit.
document.addEventListener("input", () => ($("#notice").hidden = true), true);
for (const button of document.querySelectorAll("[data-save]")) {
  button.onclick = () => send({ type: "save", what: button.dataset.save, ...comparison() });
}

const step = (way) => {
  $("#notice").hidden = true;
  send({ type: "step", way });
};
for (const way of ["undo", "redo"]) $(`#${way}`).onclick = () => step(way);

document.onkeydown = (event) => {
  const key = event.key?.toLowerCase(), command = event.ctrlKey || event.metaKey;
  if (event.altKey || event.target.typing) return;
  if (command && (key === "z" || key === "y")) step(key === "y" || event.shiftKey ? "redo" : "undo");
  else if (!command && key === "f" && !$("#comparing").hidden && !event.target.matches("[type=text]")) flip();
  else return;
  event.preventDefault(); // A list that has the focus would take the letter as a choice.
};

// A page that Back brings out of the browser's memory has lost its connection.
onpageshow = ({ persisted }) => persisted && location.reload();
