// A drop's page. The server works out what each change leads to, and this shows its reply.

import { clearNotice, showDismissible } from "../network/notices.js";
import { showFiles, showOnly, startGrid } from "./grid.js";
import { onFiles } from "./picking.js";
import { request, sendFiles } from "./sending.js";

const POLL_MS = 2000;
const root = document.getElementById("drop");
const zone = document.getElementById("drop-zone");
const saved = document.getElementById("saved");
const importing = document.getElementById("import");

let queue = Promise.resolve();
let unsaved = 0;
let poll = null;

/** Save a change, or with none only look again. Requests go in turn, so no reply is outdated. */
function sync(change) {
  if (change) {
    unsaved++;
    saved.value = "Saving…";
    clearNotice("refused");
  }
  queue = queue.then(async () => {
    clearTimeout(poll);
    const { plan: url } = root.dataset;
    let plan = await request(url, change, change && "Your last change is not saved yet.");
    if (change) {
      unsaved--;
      if (!plan || !unsaved) saved.value = plan ? "Saved." : "Not saved.";
      plan ??= await request(url);
    }
    if (plan?.closed) location.reload();
    else if (plan && !unsaved) show(plan, Boolean(change));
  });
  return queue;
}

function show(plan, changed) {
  for (const panel of root.querySelectorAll("[data-panel]")) {
    const html = plan.panels[panel.dataset.panel].trim();
    const focused = panel.contains(document.activeElement) ? document.activeElement : null;
    const isTyping = focused?.type === "text" && focused.value !== focused.defaultValue;
    if (html !== panel.html && (changed || !isTyping)) replace(panel, html, focused);
  }
  showFiles(plan);
  importing.querySelector("button").disabled = !plan.ready;
  if (plan.busy) poll = setTimeout(sync, POLL_MS);
}

function replace(panel, html, focused) {
  const open = [...panel.querySelectorAll("details")].map(({ id, open }) => [id, open]);
  panel.innerHTML = panel.html = html;
  for (const [id, was] of open) document.getElementById(id)?.toggleAttribute("open", was);
  if (focused?.id) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

function choose(control) {
  const { action, key = "" } = control.dataset;
  const value = control.type === "checkbox" ? (control.checked ? "yes" : "") : control.value;
  control.closest("[data-panel]").html = null; // drawn again, even if the change is refused
  sync({ action, key, value });
}

root.addEventListener("change", ({ target }) => target.dataset.action && choose(target));
root.addEventListener("click", ({ target }) => {
  if (target.matches("button[data-action]")) choose(target);
  if (target.dataset.filter) showOnly(target.dataset.filter);
});

// A click on Import may be what ends the typing of a last correction.
importing.addEventListener("submit", async (event) => {
  if (!unsaved) return;
  event.preventDefault();
  await queue;
  if (!importing.querySelector("button").disabled && saved.value === "Saved.")
    importing.requestSubmit();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

onFiles(zone, async (found) => {
  const sent = await sendFiles(zone, found);
  if (sent?.refusal) showDismissible("refused", sent.refusal);
  sync();
});
startGrid(sync);
sync();
