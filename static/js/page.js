// What every page does. Templates ask for a behaviour with a data attribute.
import { keepDrafts } from "./drafts.js";
import { pollRegions } from "./regions.js";

const COPIED_MS = 1500;

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers offer no clipboard over plain HTTP.
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = button.dataset.label), COPIED_MS);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu !== except) menu.open = false;
  }
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest(".menu"));
  const button = target.closest("[data-copy]");
  if (button) copy(button);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    event.target.closest(".menu")?.querySelector("summary").focus();
    closeMenus();
  }
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.closest("textarea")?.form?.requestSubmit();
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-autosubmit] :is(select, [type=checkbox])")) target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Empty filters would only clutter an address that people share.
document.addEventListener("formdata", ({ target, formData }) => {
  if (!target.matches(".filters")) return;
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}, true);

// On a phone, the current tab may lie past the edge.
for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
  tab.parentElement.scrollLeft = tab.getBoundingClientRect().right - innerWidth + tab.offsetWidth;
}

/** The server acts on each marker once. A form that is sent after Back is meant to be acted on afresh. */
function renewMarkers() {
  for (const marker of document.querySelectorAll("input[name=submission]")) {
    marker.value = crypto.getRandomValues(new Uint32Array(5)).join("-");
  }
}

const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
if (cameBack) renewMarkers();
addEventListener("pageshow", ({ persisted }) => persisted && renewMarkers());

keepDrafts(cameBack);
pollRegions();
