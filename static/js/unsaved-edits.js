// Keep what was typed in one form while another is sent, and ask before it is left behind.
// Drafts wait in sessionStorage, which belongs to this tab alone, until their form is next shown.
// They may name patients, so they go when their person signs out or someone else signs in.

import { element } from "./elements.js";

const STORAGE_KEY = "endoquiz:drafts";
const { person } = document.body.dataset;
const TYPED = ["text", "textarea", "number", "email", "url", "date", "datetime-local", "file"];

const touched = new WeakSet();
let sent = null; // the form on its way to the server
let mayLeave = false; // without asking
let settled = false; // whether the edits are put aside already, or knowingly given up

const pageForms = () =>
  [...document.querySelectorAll("main form[method=post]")].filter(
    (form) => !form.querySelector("[type=password]"),
  );
const controlsOf = (form) => [...form.querySelectorAll(":is(input, select, textarea)[name]")];
const isBox = (control) => ["checkbox", "radio"].includes(control.type);
const nameOf = (control) => (isBox(control) ? `${control.name}=${control.value}` : control.name);
// The hidden copy of the stored value that an EditForm draws beside each field.
const copyOf = (control) => control.form.elements[`initial-${control.name}`];
// Typed text, a chosen file, or a change of something stored.
const workControlsOf = (form) =>
  controlsOf(form).filter((control) => TYPED.includes(control.type) || copyOf(control));
// A number may count from an origin that moves, as a key frame's time does from a trim.
const originOf = (control) => Number(control.dataset.origin ?? 0);

function keyOf(form) {
  const { pathname } = new URL(form.getAttribute("action") ?? "", location.href);
  const names = new Set(controlsOf(form).map(({ name }) => name));
  return [pathname, ...names].join(" ");
}

function read(control) {
  if (control.options) return [...control.selectedOptions].map(({ value }) => value);
  return isBox(control) ? control.checked : control.value;
}

function write(control, value) {
  if (control.options)
    for (const option of control.options) option.selected = value.includes(option.value);
  else control[isBox(control) ? "checked" : "value"] = value;
}

function isChanged(control) {
  if (isBox(control)) return control.checked !== control.defaultChecked;
  if (!control.options) return control.value !== control.defaultValue;
  const options = [...control.options];
  if (control.multiple || options.some((option) => option.defaultSelected))
    return options.some((option) => option.selected !== option.defaultSelected);
  return control.selectedIndex > 0;
}

/** The controls that hold unsaved work. */
function editsOf(form) {
  const controls = workControlsOf(form);
  // A refused form comes back holding what was typed, which is still not saved.
  if (form.querySelector(".errorlist, .field[role=alert]"))
    return controls.filter((control) => control.value || copyOf(control));
  return touched.has(form) ? controls.filter(isChanged) : [];
}

const unsentForms = () => pageForms().filter((form) => form !== sent && editsOf(form).length);

/** Read, change and write the tab's drafts. False if storage is full or switched off. */
function updateDrafts(change) {
  try {
    const drafts = new Map(JSON.parse(sessionStorage.getItem(STORAGE_KEY)));
    change(drafts);
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...drafts]));
    return true;
  } catch {
    return false;
  }
}

/** Put the edits aside. False if any cannot be, as a chosen file cannot. */
function saveDrafts() {
  const describe = (control) => ({
    name: nameOf(control),
    value: read(control),
    typedOver: copyOf(control)?.value,
    origin: originOf(control),
  });
  const saved = updateDrafts((drafts) => {
    for (const form of pageForms()) drafts.delete(keyOf(form)); // left by a stopped request
    for (const form of pageForms()) {
      const edits = editsOf(form)
        .filter(({ type }) => type !== "file")
        .map(describe);
      if (edits.length) drafts.set(keyOf(form), { person, edits, isSent: form === sent });
    }
  });
  const unsent = unsentForms().flatMap(editsOf);
  return saved && !unsent.some((control) => control.files?.length);
}

/** Keep the edits for the page's next load, which is about to be asked for. */
export function keepEdits() {
  settled = mayLeave = saveDrafts();
}

function restore(form, { edits }) {
  const replacedCopies = new Map();
  for (const control of controlsOf(form)) {
    const edit = edits.find(({ name }) => name === nameOf(control));
    if (!edit) continue;
    const shift = edit.origin - originOf(control);
    const moved = (value) => (shift && value ? Number((Number(value) + shift).toFixed(6)) : value);
    write(control, moved(edit.value));
    // The server must still learn which value this was typed over, to notice a newer one.
    const copy = copyOf(control);
    if (copy?.type !== "hidden" || replacedCopies.has(copy)) continue;
    replacedCopies.set(copy, copy.value);
    copy.value = moved(edit.typedOver);
  }
  touched.add(form);
  const discard = () => {
    form.reset();
    for (const [copy, value] of replacedCopies) copy.value = value;
  };
  if (editsOf(form).length) showNote(form, discard);
  else discard();
}

function showNote(form, discard) {
  const note = element("p", { className: "field notice warning row spread", role: "status" });
  const button = element("button", { type: "button", className: "button small" });
  button.append("Discard");
  button.addEventListener("click", () => {
    discard();
    note.remove();
  });
  note.append("Your changes here are not saved yet.", button);
  form.prepend(note);
  form.closest("details")?.setAttribute("open", "");
}

/** Whether this page can be the reply of a server that took in a form, and so saved or showed it. */
function isReply() {
  const wentBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  return person && !wentBack && !document.querySelector("[data-refusal]");
}

window.addEventListener("pageshow", ({ persisted }) => {
  [sent, mayLeave, settled] = [null, false, false];
  // After the back button a browser would fill these in by itself: for whoever is signed in by
  // then, and as if they had been typed over what is stored by then.
  for (const control of pageForms().flatMap(workControlsOf))
    control.setAttribute("autocomplete", "off");
  updateDrafts((drafts) => {
    for (const [key, draft] of drafts) {
      if ((person && draft.person !== person) || (draft.isSent && isReply())) drafts.delete(key);
      draft.isSent = false;
    }
    for (const form of pageForms()) {
      const key = keyOf(form);
      if (drafts.has(key) && !persisted) restore(form, drafts.get(key));
      drafts.delete(key);
    }
  });
});

// Only what the user has been at counts, and not what the browser fills in by itself.
for (const type of ["focusin", "input"])
  document.addEventListener(type, ({ target }) => target.form && touched.add(target.form));

window.addEventListener("submit", ({ target, submitter, defaultPrevented }) => {
  if (defaultPrevented) return;
  sent = target;
  if (target.matches("[data-sign-out]")) {
    updateDrafts((drafts) => drafts.clear());
    settled = true;
  } else if (target.dataset.confirm && submitter?.matches(".danger")) {
    settled = mayLeave = true; // what was edited is being erased
  } else keepEdits();
});

// The link that reloads the page once a trim or a rebuild has ended.
document.addEventListener("click", ({ target }) => {
  if (target.closest('a[href=""]')) keepEdits();
});

window.addEventListener("beforeunload", (event) => {
  if (!mayLeave && unsentForms().length) event.preventDefault();
  // If the page stays after all, because its request was stopped, the next leaving asks again.
  [sent, mayLeave, settled] = [null, false, true];
});

// Safari on a tablet or a phone never asks, so there the edits wait for the user's return.
window.addEventListener("pagehide", () => settled || saveDrafts());
