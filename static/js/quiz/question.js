// Asks for a diagnosis, and measures the viewing time.

import { holdRepeat, shortcutKey } from "./presses.js";

const page = document.documentElement;
const panel = document.getElementById("question");
const prompt = document.getElementById("prompt");
const options = document.getElementById("options");
const unseen = document.getElementById("unseen");
const caseHistory = document.getElementById("history");
const viewer = document.querySelector("#case [data-viewer]");
const DIAGNOSIS_PROMPT = prompt.textContent;
const IS_POSITIVE = JSON.parse(document.getElementById("positive-classes").textContent);
const TONES = { true: "positive", false: "negative" };
// By name, as classes may move during a quiz. One that is newer than the page has no colour.
const toneOf = (choice) => TONES[IS_POSITIVE[choice]] ?? "";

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
  const wasDisabled = options.disabled;
  options.disabled = viewer.dataset.state !== "ready";
  // Whoever tired of a slow clip may be tapping again just as it appears.
  if (wasDisabled && !options.disabled && stopwatch.asking) holdRepeat(options);
  if (viewer.dataset.state !== "loading") unseen.hidden = viewer.dataset.state !== "failed";
}
new MutationObserver(syncWithViewer).observe(viewer, { attributeFilter: ["data-state"] });

/** Resolves to the body of an answer. */
export async function ask({ choices, subtypes, history }) {
  caseHistory.hidden = !history;
  caseHistory.querySelector("span").textContent = history;
  unseen.hidden = true;
  Object.assign(stopwatch, { asking: true, elapsed: 0, since: null });
  syncWithViewer();
  panel.hidden = false;
  caseHistory.scrollTop = 0;
  // The viewer alone in full screen would hide the question.
  page.toggleAttribute("data-full-screen", true);
  if (document.fullscreenElement?.matches("[data-viewer]")) document.exitFullscreen();
  const askDiagnosis = choices.length === 2 ? askOnScale : askByRows;
  let answer = null;
  while (!answer) {
    const diagnosis = await askDiagnosis(choices);
    const names = subtypes[diagnosis.choice];
    answer = names.length ? await askSubtype(diagnosis, names) : diagnosis;
  }
  stopwatch.asking = false;
  updateStopwatch();
  return { ...answer, seconds: Math.round(stopwatch.elapsed / 10) / 100 };
}

// One scale, from sure of the first class to sure of the second, so that one key gives both.
function askOnScale(choices) {
  const scale = [
    [0, "high"],
    [0, "low"],
    [1, "low"],
    [1, "high"],
  ].map(([side, confidence], at) => ({
    title: choices[side],
    note: `${confidence} confidence`,
    key: String(at + 1),
    tone: toneOf(choices[side]),
    value: { choice: choices[side], confidence },
  }));
  return pick(DIAGNOSIS_PROMPT, scale);
}

// A row for each class. One tap gives both; so do the row's name or digit and then its confidence.
function askByRows(choices) {
  return new Promise((resolve) => {
    const rows = choices.map((choice, at) => {
      const row = fromTemplate("diagnosis");
      const key = String(at + 1);
      Object.assign(row.dataset, { tone: toneOf(choice), key });
      row.setAttribute("aria-label", choice);
      row.setAttribute("aria-keyshortcuts", key);
      row.querySelector(".name").textContent = choice;
      row.querySelector("kbd").textContent = key;
      for (const button of row.querySelectorAll(".option")) {
        const confidence = button.value;
        button.dataset.tone = toneOf(choice);
        button.setAttribute("aria-label", `${choice}, ${confidence} confidence`);
        onChosen(button, () => resolve({ choice, confidence }));
      }
      row.addEventListener("click", () => {
        if (options.disabled || options.querySelector(".is-chosen")) return;
        for (const each of rows) {
          each.classList.toggle("is-selected", each === row);
          each.querySelector(".name").setAttribute("aria-pressed", each === row);
        }
        row.focus();
      });
      return row;
    });
    show(DIAGNOSIS_PROMPT, rows);
  });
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
      const button = fromTemplate("option");
      button.querySelector("strong").textContent = title;
      button.querySelector("small").textContent = note;
      button.querySelector("kbd").textContent = key.slice(0, 3);
      Object.assign(button.dataset, { tone, key: key.toLowerCase() });
      if (key) button.setAttribute("aria-keyshortcuts", key);
      onChosen(button, () => resolve(value));
      return button;
    });
    show(question, buttons);
  });
}

const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

function onChosen(button, action) {
  button.addEventListener("click", () => {
    for (const each of options.querySelectorAll("button")) each.disabled = true;
    button.classList.add("is-chosen");
    action();
  });
}

function show(question, controls) {
  prompt.textContent = question;
  options.replaceChildren(...controls);
  prompt.focus({ preventScroll: true });
  holdRepeat();
}

export function hideQuestion() {
  panel.hidden = true;
  page.toggleAttribute("data-full-screen", false);
}

document.addEventListener("keydown", (event) => {
  // In full screen the browser keeps Escape for itself.
  const key = shortcutKey(event).replace("backspace", "escape");
  const controls = options.querySelectorAll(":scope > *, .is-selected > button");
  if (key) [...controls].find((control) => control.dataset.key === key)?.click();
});
