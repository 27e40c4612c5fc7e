// Hands the requests that come over a socket to core's executor.js, with one GPUDevice for each socket.
// A request is a serial number, a length, that much JSON, then any data. An answer is JSON, then any buffers.

// Only requests with a serial number are answered. A failure of any other waits for the next answer.
async function handle(executor, message, socket) {
  const length = new DataView(message).getUint32(4, true);
  const serial = new DataView(message).getUint32(0, true);
  const attachments = [];
  let answer;
  try {
    const text = new TextDecoder().decode(new Uint8Array(message, 8, length));
    answer = await executor.run(text, new Uint8Array(message, 8 + length), attachments);
  } catch (error) {
    executor.failure ??= error.message;
  }
  if (serial) {
    socket.send(JSON.stringify({ ...answer, serial, error: executor.lost ?? executor.failure }));
    attachments.forEach((attachment) => socket.send(attachment));
    executor.failure = null;
  }
}

// One socket is always spare. It says what the browser runs on, and is told when it has been taken.
function offer(runsOn) {
  const socket = new WebSocket(new URL("socket", location.href.replace("http", "ws")));
  const executor = new Executor();
  let queue = Promise.resolve();
  socket.binaryType = "arraybuffer";
  socket.onopen = () => socket.send(runsOn);
  socket.onclose = () => queue.then(() => executor.device?.destroy());
  socket.onmessage = () => {
    socket.onmessage = ({ data }) => (queue = queue.then(() => handle(executor, data, socket)));
    offer(runsOn);
  };
}

const preferred = await navigator.gpu?.requestAdapter(ADAPTERS[0]);
offer(preferred && !preferred.info.isFallbackAdapter ? "hardware" : "software");
