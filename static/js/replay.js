// Counts a replay's calls again whenever its form changes.
import { swapRegions } from "./regions.js";

const REST_MS = 200;

const form = document.getElementById("replay-form");
let timer;
let latest = 0;

async function count() {
  const asked = ++latest;
  const response = await fetch(location.href, { method: "POST", body: new FormData(form) }).catch(() => null);
  const html = await response?.text();
  if (html && asked === latest) swapRegions(new DOMParser().parseFromString(html, "text/html"), "#replay-cost");
}

form?.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(count, REST_MS);
});

// After Back, the browser puts back what was typed, and the count on the page is for the empty form.
addEventListener("pageshow", ({ persisted }) => {
  const cameBack = persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (form && cameBack) setTimeout(count, REST_MS);
});

// Choosing a member loads its fields. What was chosen for the replay as a whole goes along.
document.getElementById("member-form")?.addEventListener("formdata", ({ formData }) => {
  formData.set("from_round", form.elements.from_round.value);
  if (form.elements.fresh.checked) formData.set("fresh", "on");
});
