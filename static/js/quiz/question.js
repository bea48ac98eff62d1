// Asks for a diagnosis, and measures the viewing time.

import { shortcutKey } from "./feedback.js";

const DEBOUNCE_MS = 300;

const panel = document.getElementById("question");
const prompt = document.getElementById("prompt");
const options = document.getElementById("options");
const unseen = document.getElementById("unseen");
const viewer = document.querySelector("#case [data-viewer]");
const DIAGNOSIS_PROMPT = prompt.textContent;

const stopwatch = { asking: false, elapsed: 0, since: null };

// Time counts only while the case is on the screen: not while it loads, nor in a hidden tab.
function updateStopwatch() {
  if (stopwatch.since !== null) stopwatch.elapsed += performance.now() - stopwatch.since;
  const looking = stopwatch.asking && viewer.dataset.state === "ready" && !document.hidden;
  stopwatch.since = looking ? performance.now() : null;
}
document.addEventListener("visibilitychange", updateStopwatch);

function syncWithViewer() {
  updateStopwatch();
  options.disabled = viewer.dataset.state !== "ready";
  if (viewer.dataset.state !== "loading") unseen.hidden = viewer.dataset.state !== "failed";
}
new MutationObserver(syncWithViewer).observe(viewer, { attributeFilter: ["data-state"] });

/** Call `action` on a click, but ignore the second half of a double click. */
export function onDebouncedClick(button, action) {
  button.setAttribute("aria-disabled", "true");
  setTimeout(() => button.removeAttribute("aria-disabled"), DEBOUNCE_MS);
  button.addEventListener("click", ({ detail: clicks, pointerType }) => {
    // Taps count up as long as they land near each other, even when each is meant.
    const bounced = button.hasAttribute("aria-disabled") || (clicks > 1 && pointerType === "mouse");
    if (clicks === 0 || !bounced) action();
  });
}

/** Resolves to the body of an answer. */
export async function ask({ choices, subtypes }) {
  unseen.hidden = true;
  Object.assign(stopwatch, { asking: true, elapsed: 0, since: null });
  syncWithViewer();
  panel.hidden = false;
  // One scale, from sure of the first class to sure of the second, so that one key gives both.
  const scale = [
    [0, "high"],
    [0, "low"],
    [1, "low"],
    [1, "high"],
  ].map(([side, confidence], at) => ({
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
  stopwatch.asking = false;
  updateStopwatch();
  return { ...answer, seconds: Math.round(stopwatch.elapsed / 10) / 100 };
}

function askSubtype(diagnosis, names) {
  return pick(`Which subtype of ${diagnosis.choice}?`, [
    ...names.map((subtype, at) => ({
      title: subtype,
      key: at < 9 ? String(at + 1) : "",
      value: { ...diagnosis, subtype },
    })),
    { title: "Not sure", key: "0", value: diagnosis },
    { title: "Back", key: "Escape", value: null },
  ]);
}

function pick(question, entries) {
  return new Promise((resolve) => {
    const buttons = entries.map(({ title, note = "", key, tone = "", value }) => {
      const button = document.getElementById("option").content.firstElementChild.cloneNode(true);
      button.querySelector("strong").textContent = title;
      button.querySelector("small").textContent = note;
      button.querySelector("kbd").textContent = key.slice(0, 3);
      Object.assign(button.dataset, { tone, key: key.toLowerCase() });
      if (key) button.setAttribute("aria-keyshortcuts", key);
      onDebouncedClick(button, () => {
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
  const key = shortcutKey(event);
  if (key) [...options.children].find((button) => button.dataset.key === key)?.click();
});
