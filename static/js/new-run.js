// Shows the fields that the chosen mode and kinds have, and adds and removes members.
const form = document.getElementById("new-run");
const members = document.getElementById("members");
const addButton = form.querySelector("[data-add]");
const NAMES = ["ann", "bob", "cy", "dee", "eli", "fay", "gus", "hal"];

const control = (member, name) => member.querySelector(`[name$="-${name}"]`);

function applies(element) {
  const mode = form.elements.mode.value;
  const member = element.closest("[data-member]");
  const kind = member && (mode === "open" ? "external" : control(member, "kind").value);
  const lists = (words, word) => words?.split(" ").includes(word) ?? true;
  return lists(element.dataset.modes, mode) && lists(element.dataset.kinds, kind);
}

function update() {
  for (const element of form.querySelectorAll("[data-modes], [data-kinds]")) {
    const hidden = !applies(element);
    (element.closest(".field") ?? element).hidden = element.disabled = hidden;
  }
  for (const note of form.querySelectorAll("[data-protocol]")) {
    note.hidden = note.dataset.protocol !== form.elements.protocol.value;
  }
  for (const section of form.querySelectorAll("[data-section]")) {
    section.hidden = !section.querySelector(".field:not([hidden])");
  }
  form.elements["members-TOTAL_FORMS"].value = members.children.length;
  form.elements["members-INITIAL_FORMS"].value = 0;
  addButton.disabled = members.children.length >= Number(form.dataset.mostMembers);
}

function renumber() {
  [...members.children].forEach((member, index) => {
    for (const attribute of ["name", "id", "for", "aria-describedby"]) {
      for (const element of member.querySelectorAll(`[${attribute}]`)) {
        element.setAttribute(attribute, element.getAttribute(attribute).replace(/members-\w+-/g, `members-${index}-`));
      }
    }
  });
  update();
}

const appendBlankMember = () => members.append(document.getElementById("blank-member").content.cloneNode(true));

/** Adding or removing a member changes the draft, as typing does. */
function membersChanged() {
  renumber();
  for (const type of ["input", "change"]) form.dispatchEvent(new Event(type, { bubbles: true }));
}

function addMember() {
  const previous = members.lastElementChild;
  const taken = [...members.children].map((member) => control(member, "name").value);
  appendBlankMember();
  const added = members.lastElementChild;
  const numbered = [...taken, ""].map((_, index) => `member${taken.length + index + 1}`);
  control(added, "name").value = [...NAMES, ...numbered].find((name) => !taken.includes(name));
  for (const name of previous ? ["kind", "model", "command"] : []) control(added, name).value = control(previous, name).value;
  membersChanged();
  control(added, "name").select();
}

form.addEventListener("change", update);
addButton.addEventListener("click", addMember);
members.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-remove]")) return;
  target.closest("[data-member]").remove();
  membersChanged();
  addButton.focus();
});
form.addEventListener("draft:restoring", ({ detail: values }) => {
  const count = Number(values["members-TOTAL_FORMS"][0]);
  while (members.children.length > count) members.lastElementChild.remove();
  while (members.children.length < count) appendBlankMember();
  renumber();
});

update();
form.querySelector("[aria-invalid]:enabled")?.focus();
