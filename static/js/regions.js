// Keeps parts of a page current: the page is fetched again, and marked elements are swapped by id.

const FOCUSABLE = "a[href], button, summary, input, select, textarea";
const served = new WeakMap();

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const accessHasEnded = () => document.body.dataset.connection === "ended";
export const ledToSignIn = (response) => response.redirected && new URL(response.url).pathname === "/sign-in/";

function endAccess(reason) {
  if (accessHasEnded()) return;
  document.body.dataset.connection = "ended";
  const banner = document.getElementById("access-ended").content.firstElementChild.cloneNode(true);
  banner.querySelector(`[data-when=${reason}]`).hidden = false;
  document.getElementById("main").prepend(banner);
}

/** Resolves to null when the server is away, or answers with anything but the page. Says so if access has ended. */
export async function fetchPage(url, headers = {}) {
  if (accessHasEnded()) return null;
  try {
    const response = await fetch(url, { headers });
    if (ledToSignIn(response)) endAccess("signed-out");
    else if ([403, 404].includes(response.status)) endAccess("refused");
    if (!response.ok || response.redirected) return null;
    return new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return null;
  }
}

/** The open box in which the reader is writing a post, if it is on the screen. */
export function composerInView() {
  const composer = document.querySelector("#composer[open]");
  const box = composer?.getBoundingClientRect();
  return box && box.top < innerHeight && box.bottom > 0 ? composer : null;
}

/** Makes a change while the post being written, or else the one being read, keeps its place on the screen. */
export function holdingStill(change) {
  const reading = composerInView() ?? [...document.querySelectorAll(".post")].find((post) => post.getBoundingClientRect().bottom > 0);
  const top = reading?.getBoundingClientRect().top;
  change();
  const same = top < innerHeight && document.getElementById(reading.id);
  if (same) scrollBy(0, same.getBoundingClientRect().top - top);
}

function inUse(region) {
  const selection = getSelection();
  if (!selection.isCollapsed && region.contains(selection.anchorNode)) return true;
  const fields = [...region.querySelectorAll("textarea, input[type=text], input[type=search]")];
  const choosing = region.querySelector("select:focus, .menu[open]");
  return choosing || fields.some((field) => field.value !== field.defaultValue || field.matches(":focus"));
}

function swap(region, fresh) {
  const html = fresh.outerHTML;
  if (html === (served.get(region) ?? region.outerHTML)) return;
  served.set(fresh, html);
  const focused = [...region.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  const scrollers = (root) => [root, ...root.querySelectorAll(".scroll-x")];
  const offsets = scrollers(region).map((scroller) => scroller.scrollLeft);
  region.replaceWith(fresh);
  for (const { id, open } of region.querySelectorAll("details[id]")) {
    document.getElementById(id)?.toggleAttribute("open", open);
  }
  scrollers(fresh).forEach((scroller, index) => offsets[index] && (scroller.scrollLeft = offsets[index]));
  fresh.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}

/** Swaps in what changed. Returns false if something has to wait, as the reader is using it. */
export function swapRegions(page, selector) {
  let complete = true;
  for (const region of document.querySelectorAll(selector)) {
    const fresh = page.getElementById(region.id);
    if (!fresh) continue;
    if (inUse(region)) complete = false;
    else if (scrollY > 0) holdingStill(() => swap(region, fresh));
    else swap(region, fresh);
  }
  document.dispatchEvent(new CustomEvent("regions:updated", { detail: page }));
  return complete;
}

/** `data-poll="SECONDS"` refreshes an element until the server sends it without the attribute. */
export async function pollRegions() {
  for (let region; !accessHasEnded() && (region = document.querySelector("[data-poll]")); ) {
    await pause(region.dataset.poll * 1000);
    const page = document.hidden ? null : await fetchPage(location.href);
    if (page) swapRegions(page, "[data-poll]");
  }
}
