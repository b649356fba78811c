// Downloads an export and shows its head, which a plain link would leave unseen in a header.
const KEEP_FILE_MS = 60_000;

function show(state, text) {
  const panel = document.getElementById("exported");
  panel.hidden = false;
  for (const part of panel.querySelectorAll("[data-state]")) part.hidden = part.dataset.state !== state;
  if (state === "done") document.getElementById("exported-head").textContent = text;
  if (state === "failed") panel.querySelector("[data-state=failed]").textContent = text;
}

function save(file, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_FILE_MS);
}

async function whyRefused(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return page.getElementById("why")?.textContent ?? "The export failed. Reload the page, and try again.";
}

async function download(address) {
  const response = await fetch(address);
  const head = response.headers.get("Swarmboard-Head");
  if (!head) return show("failed", await whyRefused(response));
  save(await response.blob(), response.headers.get("Content-Disposition").match(/filename="(.+)"/)[1]);
  show("done", head);
}

let working = false;

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-export]");
  if (!link) return;
  event.preventDefault();
  link.closest("details")?.removeAttribute("open");
  if (working) return;
  working = true;
  show("working");
  try {
    await download(link.href);
  } catch {
    show("failed", "The server could not be reached. Try again.");
  } finally {
    working = false;
  }
});
