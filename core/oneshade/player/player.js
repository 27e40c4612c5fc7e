
// Plays the scripts that page.py stores, through executor.js.

const $ = (selector) => document.querySelector(selector);
const stored = (type) => document.querySelectorAll(`script[type="${type}"]`);
const data = JSON.parse(stored("application/json")[0].textContent);
const declarations = stored("text/wgsl")[0].textContent.split("\n\n");
const blobs = stored("application/octet-stream");

const PATIENCE = 180; // Seconds. A software driver can take a minute over one shader.
const ARRAYS = { u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, i4: Int32Array, f2: Uint16Array, f4: Float32Array };

class Unsupported extends Error {}
const verdictOn = (error) => (error instanceof Unsupported ? "unsupported" : "mismatch");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function announce(verdict, text) {
  $("#verdict").textContent = text;
  document.documentElement.dataset.verdict = verdict;
}

async function piped(bytes, transform) {
  return new Uint8Array(await new Response(new Blob([bytes]).stream().pipeThrough(transform)).arrayBuffer());
}

function blob(number) {
  const text = atob(blobs[number].textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return piped(bytes, new DecompressionStream("deflate"));
}

function dataUrl(bytes, type) {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([bytes], { type }));
  return new Promise((resolve) => (reader.onload = () => resolve(reader.result)));
}

const json = async (number) => JSON.parse(new TextDecoder().decode(await blob(number)));
const pictureUrl = async (expected, index = 0) => dataUrl(await blob(expected.pictures[index]), "image/webp");
const joined = async (arrays) => new Uint8Array(await new Blob(arrays).arrayBuffer());

// Rows that lie `pitch` bytes apart, without the gaps.
function tight(buffer, rowBytes, rows) {
  const bytes = new Uint8Array(rowBytes * rows);
  const pitch = buffer.byteLength / rows;
  for (let row = 0; row < rows; row++) bytes.set(new Uint8Array(buffer, row * pitch, rowBytes), row * rowBytes);
  return bytes;
}

// A pass may leave the colour in a format of floats.
function colorBytes(bytes, type) {
  if (!type.startsWith("f")) return bytes;
  const floats = new (type === "f2" ? Float16Array : Float32Array)(bytes.buffer);
  return new Uint8Array(Uint8ClampedArray.from(floats, (value) => 255 * value).buffer);
}

// How much brighter each pixel is than the one expected, in the premultiplied channel that differs most.
function differences(expected, actual) {
  const value = (pixels, at, channel) => pixels[at + channel] * (channel < 3 ? pixels[at + 3] / 255 : 1);
  return new Int16Array(expected.length / 4).map((_, pixel) => {
    let largest = 0;
    for (let channel = 0; channel < 4; channel++) {
      const difference = value(actual, 4 * pixel, channel) - value(expected, 4 * pixel, channel);
      if (Math.abs(difference) > Math.abs(largest)) largest = difference;
    }
    return Math.round(largest);
  });
}

class Player {
  executor = new Executor();

  static async open() {
    if (!isSecureContext) throw new Unsupported("WebGPU needs a page that comes from a file or over HTTPS.");
    if (!navigator.gpu) throw new Unsupported("This browser has no WebGPU.");
    const player = new Player();
    try {
      const { adapters } = await player.executor.adapters();
      const index = adapters.findIndex(Boolean);
      if (index < 0) throw new Error("it offers no adapter.");
      await player.executor.open({ index });
      player.adapter = adapters[index];
      player.name = player.adapter.name.trim() || "an unnamed adapter";
    } catch (error) {
      throw new Unsupported(`This browser's WebGPU does not start: ${error.message}`);
    }
    return player;
  }

  // Frees what the last script made, and runs the setup of this one.
  async load(number) {
    const { objects, setup, filled } = await json(number);
    Object.assign(this, { objects, filled: new Set() });
    this.keepOnly([]);
    this.filled = new Set(filled);
    for (const step of setup) {
      if (step.play) await this.play([step.play]);
      else if (step.buffer) await this.write(step.buffer, step.offset, await blob(step.raw));
      else await this.writeTexture(step.texture, await this.#texels(step), step.level);
    }
  }

  // Submits recordings in order, and gives what they read by name. A failure of the device is thrown.
  async play(recordings) {
    for (const id of recordings) await this.object(id);
    recordings.forEach((id, ticket) => this.executor.submit({ ticket, recording: this.executor.objects.get(id) }));
    const outputs = {};
    for (const [ticket, id] of recordings.entries()) {
      const buffers = [];
      await this.#inTime(this.executor.read({ ticket }, null, buffers));
      this.objects[id].reads.forEach(([name, type, rowBytes, rows], index) => {
        const bytes = tight(buffers[index], rowBytes, rows);
        outputs[name] = name === "color" ? colorBytes(bytes, type) : new ARRAYS[type](bytes.buffer);
      });
    }
    return outputs;
  }

  async write(id, offset, values) {
    this.filled.add(id);
    this.executor.writeBuffer({ buffer: await this.object(id), offset }, values);
  }

  async writeTexture(id, values, [mipLevel, layer] = [0, 0]) {
    this.filled.add(id);
    const texture = await this.object(id);
    const extent = [texture.width, texture.height].map((side) => Math.max(side >> mipLevel, 1));
    const place = { texture, mipLevel, origin: [0, 0, layer] };
    this.executor.writeTexture({ place, bytesPerRow: values.byteLength / extent[1], extent }, values);
  }

  // Frees what these recordings do not need, unless it has been filled or is slow to make again.
  keepOnly(recordings) {
    const kept = new Set([...recordings, ...this.filled]);
    for (const id of kept) this.objects[id].needs.forEach((needed) => kept.add(needed));
    for (const id of this.executor.objects.keys()) {
      if (!kept.has(id) && this.objects[id]?.requests[0].do !== "createPipeline") this.executor.destroy({ id });
    }
  }

  // Counts the pixels that differ from the pictures of verdict.py's `expectation`, for each of its limits.
  async judge(expected, ...colors) {
    const pictures = await Promise.all(expected.pictures.map((picture) => this.#decoded(picture)));
    const levels = differences(await joined(pictures), await joined(colors));
    const mask = await blob(expected.mask);
    const counts = expected.limits.map(({ region, beyond, net, most, what }) => {
      let count = 0;
      levels.forEach((level, pixel) => {
        if (mask[pixel] === region && Math.abs(level) > beyond) count += net ? Math.sign(level) : 1;
      });
      return { passed: Math.abs(count) <= most, text: `${Math.abs(count)} ${what} (at most ${most}).` };
    });
    const failed = counts.filter(({ passed }) => !passed);
    const message = (failed.length ? failed : counts.slice(0, 1)).map(({ text }) => text).join(" ");
    return { verdict: failed.length ? "mismatch" : "match", message, levels, mask };
  }

  // An object of the script, which is made at its first use.
  async object(id) {
    if (!this.executor.objects.has(id)) {
      const { needs, requests } = this.objects[id];
      for (const needed of needs) await this.object(needed);
      for (const request of requests) {
        const text = JSON.stringify(request, (_, value) => value?.$wgsl?.map((n) => declarations[n]).join("\n\n") ?? value);
        const answer = await this.#inTime(this.executor.run(text));
        if (answer?.rejected) throw new Error(`The browser rejects a shader: ${answer.rejected}`);
      }
    }
    return this.executor.objects.get(id);
  }

  async #inTime(work) {
    let timer;
    const late = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Error(`The device gave no answer in ${PATIENCE} s.`)), 1000 * PATIENCE);
    });
    try {
      return await Promise.race([work, late]);
    } finally {
      clearTimeout(timer);
      if (this.executor.lost) throw new Error(this.executor.lost.replace("Make a new renderer. ", ""));
    }
  }

  // The reverse of texels.py.
  async #texels({ raw, files, fields, bits, channels }) {
    if (!files) return blob(raw);
    const images = await Promise.all(files.map((file) => this.#decoded(file)));
    const count = images[0].length / 4;
    const words = new ARRAYS[`u${bits / 8}`](count * channels);
    for (const { bytes, table, channel, shift } of fields) {
      const [low, high] = bytes.map(([image, first]) => images[image].subarray(first));
      const values = table === undefined ? null : new Uint16Array((await blob(table)).buffer);
      for (let i = 0; i < count; i++) {
        const index = high ? (high[4 * i] << 8) | low[4 * i] : low[4 * i];
        words[i * channels + channel] |= (values ? values[index] : index) << shift;
      }
    }
    return words;
  }

  // An image file's RGBA bytes. A canvas would premultiply them, and some browsers add noise to what it gives.
  async #decoded(number) {
    const { device } = this.executor;
    const untouched = { colorSpaceConversion: "none", premultiplyAlpha: "none" };
    const source = await createImageBitmap(new Blob([await blob(number)]), untouched);
    const size = [source.width, source.height];
    const bytesPerRow = 256 * Math.ceil(source.width / 64);
    const { COPY_SRC, COPY_DST, RENDER_ATTACHMENT } = GPUTextureUsage;
    const texture = device.createTexture({ size, format: "rgba8unorm", usage: COPY_SRC | COPY_DST | RENDER_ATTACHMENT });
    const buffer = device.createBuffer({ size: bytesPerRow * size[1], usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
    device.queue.copyExternalImageToTexture({ source }, { texture }, size);
    const encoder = device.createCommandEncoder();
    encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, size);
    device.queue.submit([encoder.finish()]);
    await this.#inTime(buffer.mapAsync(GPUMapMode.READ));
    const bytes = tight(buffer.getMappedRange(), 4 * size[0], size[1]);
    [texture, buffer].forEach((each) => each.destroy());
    source.close();
    return bytes;
  }
}

