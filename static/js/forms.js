// Behaviour of every form, and what one can ask for with a data attribute.
import "./unsaved-edits.js";

const DOUBLE_CLICK_MS = 3000;
const sentAt = new Map();

// A page cannot tell a slow reply from a stopped request or a download, so later it asks.
function maySend(form) {
  if (!sentAt.has(form)) return true;
  if (Date.now() - sentAt.get(form) < DOUBLE_CLICK_MS) return false;
  return confirm("This was sent already, and may still be on its way. Send it again?");
}

function releaseForms() {
  sentAt.clear();
  for (const note of document.querySelectorAll("[data-while-sending]")) note.hidden = true;
}

// First of all listeners, so that none acts on a submit that is called off.
window.addEventListener(
  "submit",
  (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (maySend(event.target) && (!question || confirm(question))) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// Last of all, since a form that a script sends stays on the page.
window.addEventListener("submit", ({ target: form, defaultPrevented }) => {
  if (defaultPrevented) return;
  if (form.matches("[method=post]")) sentAt.set(form, Date.now());
  form.querySelector("[data-while-sending]")?.removeAttribute("hidden");
});

// The back button can bring the page back as it was left, and the user may choose to stay on it.
window.addEventListener("pageshow", ({ persisted }) => persisted && releaseForms());
window.addEventListener("beforeunload", (event) => event.defaultPrevented && releaseForms());

// On a phone a refused form may lie below the first screen, and would seem to have been saved.
document
  .querySelector("form :is(.field[role=alert], .errorlist)")
  ?.scrollIntoView({ block: "center" });

// Say that files are too large before they have spent minutes on the network.
document.addEventListener("change", ({ target }) => {
  const limit = Number(target.dataset.maxBytes);
  if (!limit) return;
  const total = [...target.files].reduce((sum, file) => sum + file.size, 0);
  const message = `These files come to more than ${Math.floor(limit / 2 ** 20)} MiB.`;
  target.setCustomValidity(total > limit ? message : "");
  target.reportValidity();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-select]")) target.select();
  if (target.closest("[data-print]")) print();
});
