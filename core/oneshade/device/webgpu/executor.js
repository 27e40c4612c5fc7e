// Carries out the requests of requests.py on one GPUDevice: for the `browser` backend, and in pages that stand alone.

const ADAPTERS = [{ powerPreference: "high-performance" }, { forceFallbackAdapter: true }];
const ERROR_SCOPES = ["validation", "out-of-memory", "internal"];

class Executor {
  objects = new Map();
  modules = new Map();
  tickets = new Map();
  failure = null;
  lost = null;

  // Turns references and nested descriptors into objects, innermost first, as JSON is parsed.
  revive(value) {
    if (value?.$ref) return this.objects.get(value.$ref);
    return value?.$new ? this.make(value.$new, value.descriptor, value.texture) : value;
  }

  make(kind, descriptor, texture) {
    if (kind !== "ShaderModule") return (texture ?? this.device)[`create${kind}`](descriptor);
    if (!this.modules.has(descriptor.code)) {
      this.device.pushErrorScope("validation"); // Its messages are reported with the pipeline.
      this.modules.set(descriptor.code, this.device.createShaderModule(descriptor));
      this.device.popErrorScope();
    }
    return this.modules.get(descriptor.code);
  }

  // The first error since the last call. Scopes are always open, so that none is missed.
  async firstError() {
    const errors = ERROR_SCOPES.map(() => this.device.popErrorScope());
    ERROR_SCOPES.forEach((scope) => this.device.pushErrorScope(scope));
    const found = (await Promise.all(errors)).filter(Boolean);
    const exhausted = found.find((error) => error instanceof GPUOutOfMemoryError);
    return exhausted ? `The device is out of memory. ${exhausted.message}` : found[0]?.message;
  }

  async adapters() {
    const found = await Promise.all(ADAPTERS.map((options) => navigator.gpu?.requestAdapter(options)));
    const describe = ({ description, vendor, architecture, driver, type, isFallbackAdapter }) => ({
      name: description || `${vendor} ${architecture}`,
      driver: driver ?? "",
      type: isFallbackAdapter ? "CPU" : (type ?? ""),
    });
    return { adapters: found.map((adapter) => (adapter ? describe(adapter.info) : null)) };
  }

  async open({ index }) {
    const adapter = await navigator.gpu.requestAdapter(ADAPTERS[index]);
    const timestamps = adapter.features.has("timestamp-query");
    // A debug build binds one more storage buffer than validation lets any other have.
    const requiredLimits = { maxStorageBuffersPerShaderStage: adapter.limits.maxStorageBuffersPerShaderStage };
    this.device = await adapter.requestDevice({ requiredFeatures: timestamps ? ["timestamp-query"] : [], requiredLimits });
    this.device.lost.then((info) => (this.lost = `The device was lost. Make a new renderer. ${info.message}`));
    ERROR_SCOPES.forEach((scope) => this.device.pushErrorScope(scope));
    return { timestamps };
  }

  create({ id, object }) {
    this.objects.set(id, object);
  }

  async createPipeline({ id, kind, descriptor }) {
    const [module] = this.modules.values();
    this.modules.clear();
    try {
      this.objects.set(id, await this.device[`create${kind}Async`](descriptor));
    } catch (error) {
      const { messages } = await module.getCompilationInfo();
      const note = messages.find(({ type }) => type === "error");
      return { rejected: note ? `:${note.lineNum}:1 ${note.message}` : error.message };
    }
  }

  play(encoder, calls) {
    const get = (id) => this.objects.get(id);
    for (const [method, ...values] of calls) {
      if (method === "setPipeline") encoder.setPipeline(get(values[0]));
      else if (method === "setIndexBuffer") encoder.setIndexBuffer(get(values[0]), values[1]);
      else if (method.startsWith("set")) encoder[method](values[0], get(values[1]));
      else encoder[method](...values);
    }
  }

  record({ id, passes, resolve, copies, owned }) {
    for (const plan of passes.filter((plan) => plan.bundle)) {
      const encoder = this.device.createRenderBundleEncoder(plan.bundle);
      this.play(encoder, plan.calls);
      plan.bundles = [encoder.finish()];
    }
    const idle = [];
    const destroy = () => {
      idle.flat().forEach((buffer) => buffer.destroy());
      owned.forEach((id) => this.destroy({ id }));
    };
    this.objects.set(id, { passes, resolve, copies, idle, destroy });
  }

  destroy({ id }) {
    this.objects.get(id)?.destroy?.();
    this.objects.delete(id);
  }

  writeBuffer({ buffer, offset }, data) {
    this.device.queue.writeBuffer(buffer, offset, data);
  }

  writeTexture({ place, bytesPerRow, extent }, data) {
    this.device.queue.writeTexture(place, data, { bytesPerRow }, extent);
  }

  submit({ ticket, recording }) {
    const { passes, resolve, copies, idle } = recording;
    const encoder = this.device.createCommandEncoder();
    for (const { descriptor, bundles, calls } of passes) {
      const pass = bundles ? encoder.beginRenderPass(descriptor) : encoder.beginComputePass(descriptor);
      if (bundles) pass.executeBundles(bundles);
      else this.play(pass, calls);
      pass.end();
    }
    if (resolve) {
      const [queries, count, stamps] = resolve;
      encoder.resolveQuerySet(this.objects.get(queries), 0, count, this.objects.get(stamps), 0);
    }
    const buffers = idle.pop() ?? copies.map((copy) => this.device.createBuffer(copy.staging));
    copies.forEach(({ source, extent, pitch }, index) => {
      const buffer = buffers[index];
      if (extent) encoder.copyTextureToBuffer(source, { buffer, bytesPerRow: pitch }, extent);
      else encoder.copyBufferToBuffer(source.buffer, source.offset, buffer, 0, pitch);
    });
    this.device.queue.submit([encoder.finish()]);
    const mapped = buffers.map((buffer) => buffer.mapAsync(GPUMapMode.READ));
    const done = Promise.allSettled([this.firstError(), this.device.queue.onSubmittedWorkDone(), ...mapped]);
    this.tickets.set(ticket, { done, buffers, idle });
  }

  async read({ ticket }, _, attachments) {
    const { done, buffers, idle } = this.tickets.get(ticket);
    this.tickets.delete(ticket);
    const start = performance.now();
    const outcomes = await done;
    const waited = (performance.now() - start) / 1000;
    const error = outcomes[0].value ?? outcomes.find((outcome) => outcome.reason)?.reason.message;
    if (error) {
      buffers.forEach((buffer) => buffer.destroy());
      throw new Error(error);
    }
    attachments.push(...buffers.map((buffer) => buffer.getMappedRange().slice()));
    buffers.forEach((buffer) => buffer.unmap());
    idle.push(buffers);
    return { waited };
  }

  // Carries out a request, which is JSON, with the bytes that it writes. What it reads is added to `attachments`.
  run(text, data, attachments) {
    const request = JSON.parse(text, (_, value) => this.revive(value));
    return this[request.do](request, data, attachments);
  }
}
