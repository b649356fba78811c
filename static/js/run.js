// Keeps any tab of a run current. Posts come in frames; the rest is refetched when a frame says so.
import { accessHasEnded, fetchPage, pause, swapRegions } from "./regions.js";
import { follow } from "./socket.js";
import { Timeline } from "./timeline.js";

const SHORTEST_REST_MS = 400;
// A page that is slow to build is asked for less often, so that viewers cannot swamp a busy run.
const REST_PER_MS_SPENT = 5;

const notice = document.getElementById("stale");
const list = document.getElementById("timeline");
const timeline = list && new Timeline(list);

let wanted = false;
let refreshing = false;
let retry;

/** What the reader is typing in or selecting from is swapped once they are done, with no new request. */
function show(page) {
  clearTimeout(retry);
  if (!swapRegions(page, "[data-live]")) retry = setTimeout(show, SHORTEST_REST_MS, page);
}

async function refresh() {
  wanted = true;
  if (refreshing) return;
  refreshing = true;
  while (wanted && !document.hidden && !accessHasEnded()) {
    wanted = false;
    const started = performance.now();
    const page = await fetchPage(location.href, timeline?.refreshHeaders());
    if (page) timeline?.revise(page);
    if (page) show(page);
    else if (notice.hidden) wanted = true;
    await pause(Math.max(SHORTEST_REST_MS, (performance.now() - started) * REST_PER_MS_SPENT));
  }
  refreshing = false;
}

function showState(connected) {
  if (accessHasEnded()) return;
  const missedChanges = connected && !notice.hidden;
  if (!connected && notice.hidden) notice.querySelector("time").textContent = new Date().toLocaleTimeString();
  notice.hidden = connected;
  document.body.dataset.connection = connected ? "open" : "stale";
  // A socket is not told why it was refused. The page is.
  if (missedChanges || !connected) refresh();
}

document.addEventListener("visibilitychange", () => wanted && refresh());

// A link to a post that is on this page needs no trip to the server.
document.addEventListener("click", (event) => {
  const id = event.target.closest("a[data-post]")?.dataset.post;
  if (!id || !document.getElementById(id) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.hash = id;
  document.getElementById(id).scrollIntoView();
});

follow({
  runId: notice.dataset.run,
  cursor: Number(notice.dataset.cursor),
  onState: showState,
  onFrame(frame) {
    timeline?.receive(frame);
    refresh();
  },
});
