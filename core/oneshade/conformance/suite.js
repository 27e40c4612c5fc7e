// Runs the cases that suite.py packs, shows those that fail, and saves the results for saved.py.

const LONGEST_TEXT = 2000;

async function timed(work) {
  const start = performance.now();
  return [await work(), (performance.now() - start) / 1000];
}

async function saved(values, type) {
  const url = await dataUrl(await piped(values, new CompressionStream("deflate")), "application/octet-stream");
  return { type, deflated: url.split(",")[1] };
}

// Draws a case's scenes, each once more to time it. Adds their outputs to `result`, and gives their colours.
async function draw(player, { frames }, result) {
  const colors = [];
  for (const [index, { script, recording }] of frames.entries()) {
    const play = () => player.play([recording]);
    const [outputs, seconds] = await timed(() => player.load(script).then(play));
    result.first_frame += seconds;
    result.frame += (await timed(play))[1];
    result.frames.push({});
    for (const [name, type] of player.objects[recording].reads) {
      result.frames[index][name] = await saved(outputs[name], name === "color" ? "u1" : type);
    }
    colors.push(outputs.color);
  }
  return colors;
}

function canvasOf(bytes, [width, height]) {
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(bytes), width), 0, 0);
  return canvas;
}

// The maps of the scene that differs most.
async function mapsOf({ expected, size }, colors, { levels, mask }) {
  const partOf = (all, scene) => all.subarray(scene * size[0] * size[1], (scene + 1) * size[0] * size[1]);
  const sums = colors.map((_, scene) => partOf(levels, scene).reduce((sum, level) => sum + Math.abs(level), 0));
  const worst = sums.indexOf(Math.max(...sums));
  const map = new Uint8Array(colors[worst].length);
  const regions = partOf(mask, worst);
  partOf(levels, worst).forEach((level, pixel) => {
    const [, color] = data.legend.findLast(([least]) => least <= Math.abs(level));
    map.set([...(regions[pixel] === data.edge && !level ? data.edge_color : color), 255], 4 * pixel);
  });
  const legend = data.legend.map(([least, color]) => element("span", { style: `border-color: rgb(${color})` }, least));
  const figure = (image, ...caption) => element("figure", {}, image, element("figcaption", {}, ...caption));
  const figures = [
    figure(element("img", { src: await pictureUrl(expected, worst), alt: "" }), `expected, scene ${worst + 1} of ${colors.length}`),
    figure(canvasOf(colors[worst], size), "this device"),
    figure(canvasOf(map, size), "difference /255, from", ...legend),
  ];
  return element("div", { className: "maps" }, ...figures);
}

// Runs a case, lists it, and gives its result.
async function run(player, each) {
  const result = { size: each.size, frames: [], first_frame: 0, frame: 0 };
  const evidence = [];
  try {
    const colors = await draw(player, each, result);
    const judged = await player.judge(each.expected, ...colors);
    if (judged.verdict !== "match") evidence.push(element("p", {}, judged.message), await mapsOf(each, colors, judged));
  } catch (error) {
    result.error = (error.message || String(error)).slice(0, LONGEST_TEXT).toWellFormed();
    evidence.push(element("p", {}, result.error));
  }
  const verdict = evidence.length ? "mismatch" : each.expected.limits.length ? "match" : "drawn";
  const times = result.error ? "" : `${(1000 * result.frame).toFixed(1)} ms, first ${result.first_frame.toFixed(1)} s`;
  const cells = [element("b", { className: verdict }, verdict), element("span", {}, each.name), element("small", {}, times)];
  $(evidence.length ? "#failures" : "#others").append(element("section", {}, ...cells, ...evidence));
  return result;
}

async function runAll() {
  let player = await Player.open();
  const { format, version, left_out } = data;
  const results = { format, version, left_out, adapter: player.name, driver: player.adapter.driver, browser: navigator.userAgent };
  results.cases = Object.create(null);
  for (const [index, each] of data.cases.entries()) {
    Object.assign($("progress"), { max: data.cases.length, value: index });
    $("#verdict").textContent = `Case ${index + 1} of ${data.cases.length} on ${player.name}: ${each.name}`;
    results.cases[each.name] = await run(player, each);
    if (results.cases[each.name].error) {
      player.executor.device.destroy(); // So that one fault fails one case. A browser may refuse another device.
      player = await Player.open().catch(() => player);
    }
  }
  const href = URL.createObjectURL(new Blob([JSON.stringify(results)], { type: "application/json" }));
  $("button").onclick = () => element("a", { href, download: "oneshade-results.json" }).click();
  $("button").disabled = false;
  const failed = $("#failures").children.length;
  announce(failed ? "mismatch" : "match", `${data.cases.length - failed} passed, ${failed} failed, on ${results.adapter}.`);
}

if (data.left_out.length) $("#left-out").textContent = `Left out: ${data.left_out.join(", ")}.`;
runAll().catch((error) => announce(verdictOn(error), error.message));
