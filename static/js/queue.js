// Answering a queue's item from the keyboard. The arrows and the space bar are left to scroll the posts.
const form = document.getElementById("answers");
const labels = [...form.querySelectorAll("fieldset:not([disabled])")];
let current = 0;

function moveTo(index) {
  current = Math.max(0, Math.min(labels.length - 1, index));
  labels.forEach((label, place) => label.classList.toggle("current", place === current));
}

function step(by) {
  moveTo(current + by);
  labels[current]?.scrollIntoView({ block: "nearest" });
}

function answer(word) {
  labels[current].querySelector(`[value=${word}]`).checked = true;
  step(1);
}

const ACTIONS = {
  y: () => answer("yes"),
  n: () => answer("no"),
  j: () => step(1),
  k: () => step(-1),
  t: () => form.elements.note.focus(),
  b: () => form.querySelector("[rel=prev]")?.click(),
  enter: () => form.requestSubmit(),
};

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") form.elements.note.blur();
  const action = ACTIONS[event.key.toLowerCase()];
  const isTaken = event.target.matches(event.key === "Enter" ? "textarea, a, button, summary" : "textarea");
  if (!action || isTaken || !labels.length || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

form.addEventListener("change", ({ target }) => {
  if (target.type === "radio") moveTo(labels.indexOf(target.closest("fieldset")));
});

moveTo(0);
document.querySelector(".judged")?.scrollIntoView({ block: "center" });
