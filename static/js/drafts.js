// Keeps what is typed into a form that has a text area, in this tab, until the server has taken it.

const STORE = "drafts";
const NOT_KEPT = "[type=password], [type=file], [name=csrfmiddlewaretoken], [name=submission], button, fieldset";

const user = document.body.dataset.user;
const isKept = (form) => form?.method === "post" && form.querySelector("textarea");
const controlsOf = (form) => [...form.elements].filter((control) => control.name && !control.matches(NOT_KEPT));
const isTicked = (control) => control.matches("[type=checkbox], [type=radio]");
const keptForms = () => [...document.forms].filter(isKept);

// Its fields come and go, so the browser would put values back by their old places.
const isRebuilt = (form) => form.autocomplete === "off";

/** Hidden fields say what a form is about, and a draft about one post must not come back under another. */
function keyOf(form) {
  const hidden = isRebuilt(form) ? [] : controlsOf(form).filter(({ type }) => type === "hidden");
  const action = new URL(form.getAttribute("action") ?? location.href, location.href);
  return [user, location.pathname, action.pathname + action.search, form.getAttribute("id"), ...hidden.map(({ value }) => value)].join(" ");
}

/** Lets `change` alter the drafts, by their keys. A browser may refuse storage, and forms must still work. */
function withDrafts(change) {
  try {
    const drafts = JSON.parse(sessionStorage.getItem(STORE)) ?? {};
    change(drafts);
    sessionStorage.setItem(STORE, JSON.stringify(drafts));
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

function valuesOf(form) {
  const values = {};
  for (const control of controlsOf(form)) {
    values[control.name] ??= [];
    if (control.options) values[control.name].push(...[...control.selectedOptions].map(({ value }) => value));
    else if (!isTicked(control) || control.checked) values[control.name].push(control.value);
  }
  return values;
}

function fillIn(form, values) {
  // A form that adds fields of its own makes them now.
  form.dispatchEvent(new CustomEvent("draft:restoring", { detail: values }));
  for (const control of controlsOf(form)) {
    const kept = values[control.name];
    if (!kept) continue;
    if (control.options) for (const option of control.options) option.selected = kept.includes(option.value);
    else if (isTicked(control)) control.checked = kept.includes(control.value);
    else control.value = kept[0];
    if (isRewritten(control)) unfold(control);
  }
  // They do not bubble, as nothing new was typed.
  for (const type of ["input", "change"]) form.dispatchEvent(new Event(type));
}

const isRewritten = (control) => control.matches("textarea, [type=text]") && control.value !== control.defaultValue;

function unfold(element) {
  for (let fold = element; (fold = fold.parentElement.closest("details")); ) fold.open = true;
}

function keep(form, { sent = false } = {}) {
  const text = controlsOf(form).filter(isRewritten).map(({ value }) => value.trim()).filter(Boolean).join("\n\n");
  const postsElsewhere = new URL(form.getAttribute("action") ?? "", location.href).pathname !== location.pathname;
  withDrafts((drafts) => {
    if (text) drafts[keyOf(form)] = { user, page: location.pathname, postsElsewhere, values: valuesOf(form), text, sent };
    else delete drafts[keyOf(form)];
  });
}

/** For Back, even after the form was sent. */
function keepInHistory(form) {
  if (isRebuilt(form)) history.replaceState({ ...history.state, [keyOf(form)]: valuesOf(form) }, "");
}

function notice(templateId, key, afterDiscarding) {
  const banner = document.getElementById(templateId).content.firstElementChild.cloneNode(true);
  banner.querySelector("[data-discard]").addEventListener("click", () => {
    withDrafts((drafts) => delete drafts[key]);
    banner.remove();
    afterDiscarding?.();
  });
  return banner;
}

function showUnsent(key, { text }) {
  const banner = notice("unsent-draft", key);
  banner.querySelector("pre").textContent = text;
  document.getElementById("main").prepend(banner);
}

function reloadAfresh() {
  history.replaceState(null, "");
  location.reload();
}

/** The page that follows a sending shows whether it was taken. After Back, no page has followed. */
function settleSent(drafts, cameBack) {
  const isError = document.querySelector("[data-error-page]");
  const wasRefused = cameBack || isError || !user || document.querySelector("#main > .banner.error");
  for (const [key, draft] of Object.entries(drafts).filter(([, { sent }]) => sent)) {
    draft.sent = false;
    if (!wasRefused) delete drafts[key];
    else if (isError) showUnsent(key, draft);
  }
}

function restore(cameBack) {
  let unsent = {};
  withDrafts((drafts) => {
    settleSent(drafts, cameBack);
    unsent = drafts;
  });
  for (const form of keptForms()) {
    const key = keyOf(form);
    const values = unsent[key]?.values ?? history.state?.[key];
    if (values) fillIn(form, values);
    if (unsent[key] && !cameBack) form.prepend(notice("restored-draft", key, reloadAfresh));
    delete unsent[key];
  }
  // Its form has gone, as when the run has ended or the comment was deleted.
  for (const [key, draft] of Object.entries(unsent)) {
    if (draft.user === user && draft.page === location.pathname && draft.postsElsewhere) showUnsent(key, draft);
  }
}

/** For a script that sends a form by itself, and is about to leave the page. */
export const markSent = (form) => keep(form, { sent: true });

export function keepDrafts(cameBack) {
  const on = (type, handle) =>
    addEventListener(type, (event) => {
      const form = event.target.form ?? event.target.closest?.("form");
      if (isKept(form) && !event.defaultPrevented) handle(form);
    });
  on("input", keep);
  on("change", keepInHistory);
  on("submit", (form) => {
    markSent(form);
    keepInHistory(form);
  });
  addEventListener("submit", ({ target }) => target.matches("[action='/logout/']") && sessionStorage.removeItem(STORE));
  // By then, each page's own script is listening.
  document.addEventListener("DOMContentLoaded", () => restore(cameBack));
}
