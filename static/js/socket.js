// One run's socket. It reconnects from the last cursor handled, so nothing is missed or repeated.

import { accessHasEnded } from "./regions.js";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 3000;
// An ack covers all before it. A crowd that acked each frame would cost the server more than the frames.
const ACK_EVERY_CHARS = 64 * 1024;

export function follow({ runId, cursor, onFrame, onState }) {
  let delay = FIRST_RETRY_MS;

  function connect() {
    if (accessHasEnded()) return;
    const origin = location.origin.replace(/^http/, "ws");
    const socket = new WebSocket(`${origin}/ws/runs/${runId}?view=page&cursor=${cursor}`);
    const attempt = new AbortController();
    let unacknowledged = ACK_EVERY_CHARS;
    const on = (target, type, handle) => target.addEventListener(type, handle, { signal: attempt.signal });

    function retry() {
      attempt.abort();
      socket.close();
      onState(false);
      setTimeout(connect, delay * (0.5 + Math.random() / 2));
      delay = Math.min(delay * 2, LAST_RETRY_MS);
    }

    on(socket, "open", () => {
      delay = FIRST_RETRY_MS;
      onState(true);
    });
    on(socket, "message", ({ data }) => {
      const frame = JSON.parse(data);
      if (frame.cursor === undefined) return;
      onFrame(frame);
      cursor = frame.cursor;
      unacknowledged += data.length;
      if (unacknowledged < ACK_EVERY_CHARS) return;
      unacknowledged = 0;
      socket.send(JSON.stringify({ ack: cursor }));
    });
    on(socket, "close", retry);
    // A socket whose network has gone can stay "open" for minutes.
    on(window, "offline", retry);
  }

  connect();
}
