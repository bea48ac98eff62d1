// A reader's page. The server holds their place, and every reply says what it now is.

import { describeFailure } from "../network/failures.js";
import { fetchWithRetry } from "../network/requests.js";
import { holdRepeat, shortcutKey } from "../quiz/presses.js";
import { ask } from "../quiz/question.js";
import { preload } from "../viewer/media-elements.js";
import { viewerOf } from "../viewer/viewer.js";

const byId = (id) => document.getElementById(id);
const placeUrl = byId("bench").dataset.url;
const viewer = viewerOf(byId("case"));
const viewerElement = byId("case").querySelector("[data-viewer]");

let isAsking = false;
let onChoose = () => {};

/** Resolves to the `data-choose` of the next button that is pressed. */
const nextChoice = () =>
  new Promise((resolve) => {
    onChoose = resolve;
  });

function showScreen(name) {
  for (const part of document.querySelectorAll("[data-screen]"))
    part.hidden = part.dataset.screen !== name;
  if (name === "case") return;
  viewer.load();
  document.querySelector(`[data-screen=${name}] h1`).focus();
  holdRepeat();
}

function showStatus(text = "") {
  byId("status").textContent = text;
}

/** Resolves to the reader's place, or to null if the link is dead. */
async function fetchPlace() {
  const { status, text } = await fetchWithRetry(placeUrl, {}, { holdOn: [400, 403, 409] });
  return status === 200 ? JSON.parse(text) : null;
}

async function send(method, { item }, answer) {
  const reply = await fetchWithRetry(
    `${placeUrl}items/${item}/answer/`,
    { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(answer) },
    { note: "Your last answer is not saved yet, so keep this page open." },
  );
  if (reply.status === 200) return JSON.parse(reply.text);
  showStatus(`That answer was not saved. ${describeFailure(reply)}`);
  return fetchPlace();
}

// "Cannot tell" also leads past a case that this browser cannot show.
function syncButtons() {
  const { state } = viewerElement.dataset;
  const cannotTell = byId("cannot-tell");
  const wasDisabled = cannotTell.disabled;
  cannotTell.disabled = !isAsking || !["ready", "failed"].includes(state);
  if (wasDisabled && !cannotTell.disabled) holdRepeat(byId("question"));
}
new MutationObserver(syncButtons).observe(viewerElement, { attributeFilter: ["data-state"] });

/** Show a case. Resolves to an answer, or to the name of what was chosen in its place. */
async function present(place, shown, upcoming) {
  const isCorrection = shown === place.last;
  const position = place.answered + (isCorrection ? 0 : 1);
  byId("position").textContent = `Case ${position} of ${place.length}`;
  Object.assign(byId("progress"), { max: place.length, value: place.answered });
  Object.assign(byId("back"), { hidden: isCorrection, disabled: !place.last });
  Object.assign(byId("keep"), { hidden: !isCorrection, disabled: false });
  byId("case").dataset.item = shown.item;
  showScreen("case");
  viewer.load(shown).then((isShown) => isShown && upcoming && preload(upcoming.media[0]));
  isAsking = true;
  syncButtons();
  const subtypes = Object.fromEntries(place.choices.map((choice) => [choice, []]));
  const outcome = await Promise.race([
    ask({ choices: place.choices, subtypes, history: shown.history }),
    nextChoice(),
  ]);
  isAsking = false;
  for (const button of byId("question").querySelectorAll("button")) button.disabled = true;
  showStatus();
  return outcome === "cannot-tell" ? { choice: null } : outcome;
}

async function correctLast(place) {
  const { choice, confidence } = place.last;
  const sureness = confidence ? `, with ${confidence} confidence` : "";
  showStatus(`You answered ${choice ?? "Cannot tell"}${sureness}. Choose again, or keep it.`);
  const outcome = await present(place, place.last);
  return typeof outcome === "string" ? follow(outcome, place) : send("PUT", place.last, outcome);
}

async function askNext(place) {
  const [now, upcoming] = place.waiting;
  const outcome = await present(place, now, upcoming);
  return typeof outcome === "string" ? follow(outcome, place) : send("POST", now, outcome);
}

async function welcome({ answered, length }) {
  byId("begin").textContent = answered ? "Go on" : "Begin";
  byId("standing").textContent = answered
    ? `${answered} of ${length} answered`
    : `${length} case${length === 1 ? "" : "s"}`;
  showScreen("welcome");
  await nextChoice();
  return fetchPlace(); // another device may have gone on meanwhile
}

async function thank(place) {
  byId("back-from-end").hidden = !place.last;
  showScreen(place.answered ? "finished" : "nothing");
  await nextChoice();
  const now = await fetchPlace();
  if (now?.last) return correctLast(now);
  showStatus("That answer can no longer be changed.");
  return now;
}

/** Do what was chosen in place of an answer. Resolves to the place after that. */
function follow(choice, place) {
  if (choice === "back") return correctLast(place);
  if (choice === "pause" && place.waiting.length) return welcome(place);
  return fetchPlace();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-choose]");
  if (button) onChoose(button.dataset.choose);
});

document.addEventListener("keydown", (event) => {
  const key = shortcutKey(event);
  if (!key || (key === "enter" && event.target.closest("button"))) return;
  const buttons = [...document.querySelectorAll("[data-choose][data-key]")];
  buttons.find((button) => button.dataset.key === key && button.offsetParent)?.click();
});

// The case may have been erased, or answered in another tab, or the link withdrawn.
async function leaveIfStale() {
  const awaited = onChoose;
  if (!isAsking) return;
  const now = await fetchPlace();
  const current = byId("keep").hidden ? now?.waiting[0] : now?.last;
  if (awaited === onChoose && current?.item !== byId("case").dataset.item) onChoose("stale");
}
byId("case").addEventListener("viewer:refused", leaveIfStale);
document.addEventListener("visibilitychange", () => document.hidden || leaveIfStale());

async function run() {
  let place = await fetchPlace();
  if (place?.waiting.length) place = await welcome(place);
  while (place) place = await (place.waiting.length ? askNext(place) : thank(place));
  showScreen("gone");
}

run();
