// Sends the form without leaving the page, as a reload would forget the chosen file of tasks.
import { markSent } from "./drafts.js";
import { ledToSignIn } from "./regions.js";

function say(form, ...words) {
  const status = form.querySelector(".actions [role=status]");
  status.className = "bad small";
  status.replaceChildren(...words);
}

/** A browser will not read a file that has changed since it was chosen. */
async function checkFile(input) {
  const [file] = input.files;
  try {
    await file?.slice(0, 1).arrayBuffer();
  } catch {
    input.value = "";
    // Or the next click would run the tasks in the box.
    input.required = true;
    throw new Error(`${file.name} has changed since you chose it. Choose it again`);
  }
}

function askToSignIn(form) {
  const link = Object.assign(document.createElement("a"), { href: "/sign-in/", target: "_blank" });
  link.textContent = "Sign in, in a new tab";
  say(form, "You are signed out, so nothing was sent. ", link, ", and then try again here.");
}

async function send(form, button) {
  const body = new FormData(form, button);
  await checkFile(form.elements.tasks_file);
  // Signing in again, in another tab, changes the token.
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  if (token) body.set("csrfmiddlewaretoken", token);
  const response = await fetch(location.href, { method: "POST", body }).catch(() => {
    throw new Error("the server could not be reached");
  });
  if (ledToSignIn(response)) return askToSignIn(form);
  if (response.redirected) {
    markSent(form);
    return location.assign(response.url);
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(form.id);
  if (!fresh) throw new Error(`the server answered ${response.status}`);
  fresh.elements.tasks_file.files = form.elements.tasks_file.files;
  // What differs from the page as it was opened stays a draft.
  for (const box of fresh.querySelectorAll("textarea")) {
    const typed = form.elements[box.name];
    Object.assign(box, { defaultValue: typed.defaultValue, value: typed.value });
  }
  form.replaceWith(fresh);
  fresh.querySelector("[aria-invalid], #preview")?.focus();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.id !== "new-experiment") return;
  event.preventDefault();
  // What was typed meanwhile would not be what the answer is about.
  form.inert = true;
  try {
    await send(form, event.submitter);
  } catch (error) {
    say(form, `It could not be sent: ${error.message}.`);
  } finally {
    form.inert = false;
  }
});
