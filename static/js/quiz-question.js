// Asks for a diagnosis, and times the looking.

import { shortcut } from "./quiz-feedback.js";

const SETTLING_MS = 300;

const panel = document.getElementById("question");
const prompt = document.getElementById("prompt");
const options = document.getElementById("options");
const viewer = document.querySelector("#case [data-viewer]");
const DIAGNOSIS_PROMPT = prompt.textContent;

const watch = { asking: false, elapsed: 0, since: null };

// Time counts only while the case is on the screen: not while it loads, nor in a hidden tab.
function updateWatch() {
  if (watch.since !== null) watch.elapsed += performance.now() - watch.since;
  const looking = watch.asking && viewer.dataset.state === "ready" && !document.hidden;
  watch.since = looking ? performance.now() : null;
}
document.addEventListener("visibilitychange", updateWatch);

function followViewer() {
  updateWatch();
  options.disabled = viewer.dataset.state === "loading";
}
new MutationObserver(followViewer).observe(viewer, { attributeFilter: ["data-state"] });

/** Make a button that has just appeared deaf to the second half of a double click. */
export function onPress(button, action) {
  button.setAttribute("aria-disabled", "true");
  setTimeout(() => button.removeAttribute("aria-disabled"), SETTLING_MS);
  button.addEventListener("click", ({ detail: clicks, pointerType }) => {
    // Taps count up as long as they land near each other, even when each is meant.
    const bounced = button.hasAttribute("aria-disabled") || (clicks > 1 && pointerType === "mouse");
    if (clicks === 0 || !bounced) action();
  });
}

/** Resolves to the body of an answer. */
export async function ask({ choices, subtypes }) {
  Object.assign(watch, { asking: true, elapsed: 0, since: null });
  followViewer();
  panel.hidden = false;
  // One scale, from sure of the first class to sure of the second, so that one key gives both.
  const scale = [[0, "high"], [0, "low"], [1, "low"], [1, "high"]].map(([side, confidence], at) => ({
    title: choices[side],
    note: `${confidence} confidence`,
    key: String(at + 1),
    tone: side ? "positive" : "negative",
    value: { choice: choices[side], confidence },
  }));
  let answer = null;
  while (!answer) {
    const diagnosis = await pick(DIAGNOSIS_PROMPT, scale);
    const names = subtypes[diagnosis.choice];
    answer = names.length ? await askSubtype(diagnosis, names) : diagnosis;
  }
  watch.asking = false;
  updateWatch();
  return { ...answer, seconds: Math.round(watch.elapsed / 10) / 100 };
}

function askSubtype(diagnosis, names) {
  return pick(`Which subtype of ${diagnosis.choice}?`, [
    ...names.map((subtype, at) => ({
      title: subtype, key: at < 9 ? String(at + 1) : "", value: { ...diagnosis, subtype },
    })),
    { title: "Not sure", key: "0", value: diagnosis },
    { title: "Back", key: "Escape", value: null },
  ]);
}

function pick(question, offers) {
  return new Promise((resolve) => {
    const buttons = offers.map(({ title, note = "", key, tone = "", value }) => {
      const button = document.getElementById("option").content.firstElementChild.cloneNode(true);
      button.querySelector("strong").textContent = title;
      button.querySelector("small").textContent = note;
      button.querySelector("kbd").textContent = key.slice(0, 3);
      Object.assign(button.dataset, { tone, key: key.toLowerCase() });
      if (key) button.setAttribute("aria-keyshortcuts", key);
      onPress(button, () => {
        for (const each of buttons) each.disabled = true;
        button.classList.add("is-chosen");
        resolve(value);
      });
      return button;
    });
    prompt.textContent = question;
    options.replaceChildren(...buttons);
    prompt.focus({ preventScroll: true });
  });
}

export function hideQuestion() {
  panel.hidden = true;
}

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (key) [...options.children].find((button) => button.dataset.key === key)?.click();
});
