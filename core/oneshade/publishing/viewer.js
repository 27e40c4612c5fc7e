// A published frame: it holds what the reader has changed, and draws when that or the window changes.

const AT_REST = { turn: [0, 0], pivot: [0, 0, 0], zoom: 1 };
const ZOOM_RANGE = [1e-3, 1e3];

const [picture, canvas, panel, choice, reset] = ["img", "canvas", "#panel", "select", "button"].map($);
const clamp = (value, [low, high]) => Math.min(Math.max(value, low), high);

class Viewer {
  orbit = AT_REST;
  pan = [0, 0]; // Until the shader has made it a part of `orbit.pivot`.
  edited = false;
  drawing = Promise.resolve();
  queued = false;

  constructor(player, numbers) {
    Object.assign(this, { player, savedNumbers: numbers, numbers: numbers.slice() });
  }

  move({ turn: [around, up] = [0, 0], pan: [x, y] = [0, 0], zoom = 1 }) {
    const turn = [(this.orbit.turn[0] + around) % 360, clamp(this.orbit.turn[1] + up, data.tilts)];
    this.orbit = { ...this.orbit, turn, zoom: clamp(this.orbit.zoom * zoom, ZOOM_RANGE) };
    this.pan = [this.pan[0] + x, this.pan[1] + y];
    this.request();
  }

  value({ places: [place], labels }) {
    return [...this.numbers.subarray(place, place + labels.length)];
  }

  setValues(values) {
    for (const [key, named] of Object.entries(values)) {
      for (const [name, value] of Object.entries(named)) {
        const slider = data.owners.find((owner) => owner.key === key)?.sliders.find((each) => each.name === name);
        if (!slider) throw new Error(`There is no slider "${name}" of "${key}".`);
        const numbers = slider.labels.map((_, index) => clamp(value[index] ?? value, slider.span));
        slider.places.forEach((place) => this.numbers.set(numbers, place));
        this.edited = true;
      }
    }
    this.request();
  }

  reset() {
    Object.assign(this, { orbit: structuredClone(AT_REST), pan: [0, 0], numbers: this.savedNumbers.slice(), edited: true });
    this.request();
  }

  // Changes that come while a frame is being drawn share the next one.
  request() {
    if (this.queued) return;
    this.queued = true;
    this.drawing = this.drawing.then(() => this.show()).catch(fail);
  }

  // The smallest frame that covers the window is cropped to it. A pass may draw at the edges, so then it is squeezed.
  async show() {
    this.queued = false;
    const { clientWidth, clientHeight } = document.documentElement;
    const window = [clientWidth, clientHeight].map((side) => Math.max(Math.round(side * devicePixelRatio), 1));
    const cover = ({ size }) => Math.min(size[0] / window[0], size[1] / window[1], 1);
    const frame = data.frames.reduce((best, each) => (cover(each) > cover(best) ? each : best));
    const shown = data.has_passes || cover(frame) < 1 ? frame.size : window;
    const pixels = await this.draw(frame, window, shown);
    [canvas.width, canvas.height] = shown;
    canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), frame.size[0]), 0, 0);
  }

  async draw(frame, window = frame.size, shown = frame.size) {
    const { player, orbit, pan, edited } = this;
    Object.assign(this, { pan: [0, 0], edited: false });
    if (frame !== this.frame) player.keepOnly([frame.aim, data.redraw, ...frame.parts.flat(2)]);
    this.frame = frame;
    if (edited) await this.upload();
    const gesture = new Float32Array(data.gesture.count);
    for (const [name, value] of Object.entries({ ...orbit, pan, window, shown, size: frame.size })) {
      gesture.set([value].flat(), data.gesture.places[name]);
    }
    await player.write(data.gesture.buffer, 0, gesture);
    const aimed = await player.play([frame.aim]);
    this.viewed = new Float32Array(aimed.view.buffer);
    const wasReplaced = this.orbit.pivot !== orbit.pivot; // By a reset or a script, in the meantime.
    if (pan.some(Boolean) && !wasReplaced) this.orbit = { ...this.orbit, pivot: this.view("pivot", 3) };
    const playlist = frame.parts.flatMap((groups, index) => {
      const ranks = aimed[index] ? new Int32Array(aimed[index].buffer) : [0];
      const ranked = [...groups.keys()].filter((group) => ranks[group] >= 0).sort((a, b) => ranks[a] - ranks[b]);
      return ranked.flatMap((group) => groups[group]);
    });
    return (await player.play(playlist)).color;
  }

  // The numbers of a field of orbit.slang's `View`.
  view(name, count) {
    return [...this.viewed.subarray(data.view[name], data.view[name] + count)];
  }

  // A pipeline may read the numbers from either place. Shadows follow from them.
  async upload() {
    const { player } = this;
    const { buffer, texture } = data.numbers;
    if (buffer in player.objects) await player.write(buffer, 0, this.numbers);
    if (texture in player.objects) {
      const { width, height } = await player.object(texture);
      const texels = new Float32Array(4 * width * height);
      texels.set(this.numbers);
      await player.writeTexture(texture, texels);
    }
    await player.play([data.redraw]);
  }

  // What `render` needs to make the picture that is shown.
  async state() {
    await this.drawing;
    const rows = this.view("pose", 12);
    const pose = data.origin.map((origin, row) => [...rows.slice(4 * row, 4 * row + 3), origin + rows[4 * row + 3]]);
    const lens = [...this.view("lens", 4), ...this.view("skew", 1), data.orthographic];
    const [near, far] = this.view("planes", 2);
    const camera = { pose: [...pose, [0, 0, 0, 1]], lens, near, far };
    const plain = (numbers) => (numbers.length > 1 ? numbers : numbers[0]);
    const named = ({ sliders }) => Object.fromEntries(sliders.map((slider) => [slider.name, plain(this.value(slider))]));
    const values = Object.fromEntries(data.owners.map((owner) => [owner.key, named(owner)]));
    return { orbit: this.orbit, values, camera, size: [canvas.width, canvas.height] };
  }
}

function fail(error) {
  document.body.classList.remove("live");
  announce(verdictOn(error), `This is the saved picture. ${error.message}`);
}

async function start() {
  picture.src = await pictureUrl(data.expected);
  const player = await Player.open();
  Object.assign(data, await json(data.rest));
  await player.load(data.script);
  const viewer = new Viewer(player, new Float32Array((await blob(data.numbers.blob)).buffer));
  const { verdict, message } = await player.judge(data.expected, await viewer.draw(data.frames[data.saved]));
  await viewer.show();

  const refresh = () => showSliders(viewer, data.owners[choice.selectedIndex]);
  choice.append(...data.owners.map((owner) => new Option(owner.title)));
  choice.onchange = refresh;
  refresh();
  panel.hidden = !data.owners.length;
  panel.open = innerWidth >= 1000;
  reset.addEventListener("click", () => viewer.reset());
  reset.addEventListener("click", refresh);
  listenForGestures(canvas, viewer);
  addEventListener("resize", () => viewer.request());
  globalThis.oneshade = {
    get: () => viewer.state(),
    set({ orbit, values = {} }) {
      viewer.orbit = { ...viewer.orbit, ...orbit };
      viewer.setValues(values);
      refresh();
      return viewer.state();
    },
  };
  document.body.classList.add("live");
  announce(verdict, `${verdict === "match" ? "Match" : "Mismatch"} on ${player.name}: ${message}`);
}

start().catch(fail);
