// A lesson on a projector: one press shows the diagnosis, and the next turns the page.
// Pages are fetched in place, since loading another document would end full screen.

import { controlUsesKey } from "../viewer/keys.js";
import { readClip, viewerOf } from "../viewer/viewer.js";

// What presenters' remotes send. Space plays and pauses, as in every viewer.
const STEPS = {
  PageDown: "on",
  ArrowRight: "on",
  ArrowDown: "on",
  Enter: "on",
  PageUp: "back",
  ArrowLeft: "back",
  ArrowUp: "back",
};
// The arrows turn pages here, so these step a frame.
const FRAME_STEPS = { ",": "back", ".": "forward" };
// A bouncing button must not give away a page that nobody has seen yet.
const SETTLE_MS = 400;

const slide = () => document.querySelector("#slide");
const cases = () => [...slide().querySelectorAll("[data-answered]")];
let shownAt = -SETTLE_MS;
let hasOfferedFullScreen = false;

function setRevealed(isRevealed) {
  slide().classList.toggle("is-revealed", isRevealed);
  for (const each of cases()) {
    if (isRevealed) viewerOf(each).update(JSON.parse(each.dataset.answered));
    else viewerOf(each).load(readClip(each.querySelector("[data-viewer]")));
  }
}

function step(direction) {
  if (!hasOfferedFullScreen) setFullScreen(true);
  const isRevealed = slide().matches(".is-revealed");
  if (direction === "on" && !isRevealed) {
    if (performance.now() - shownAt >= SETTLE_MS) setRevealed(true);
  } else if (direction === "back" && isRevealed && cases().length) setRevealed(false);
  else slide().querySelector(`[data-turn=${direction}]`)?.dispatchEvent(new Event("turn"));
}

// A browser grants it only on a key or a tap, and an iPhone never does.
function setFullScreen(isWanted) {
  hasOfferedFullScreen = true;
  if (!document.fullscreenEnabled || isWanted === Boolean(document.fullscreenElement)) return;
  const change = isWanted
    ? document.documentElement.requestFullscreen()
    : document.exitFullscreen();
  change.catch(() => {});
}

function playOrPauseAll() {
  const action = slide().querySelector(".is-playing") ? "pause" : "play";
  for (const each of cases()) viewerOf(each)[action]();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  if (event.key === "Enter" && event.target.matches("a, button")) return;
  if (controlUsesKey(event.target, event.key)) return;
  if (event.key === "f") setFullScreen(!document.fullscreenElement);
  else if (event.key === " ") playOrPauseAll();
  else if (FRAME_STEPS[event.key])
    for (const each of cases()) viewerOf(each).act(FRAME_STEPS[event.key]);
  else if (!STEPS[event.key]) return;
  else if (!event.repeat) step(STEPS[event.key]);
  event.preventDefault();
}
window.addEventListener("keydown", onKey, { capture: true }); // before the viewer's

document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-step], [data-full-screen]");
  if (button?.dataset.step) step(button.dataset.step);
  else if (button) setFullScreen(!document.fullscreenElement);
  if (detail) button?.blur();
});

// Hand the decoders back before the next page's clips need them.
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  if (target.matches?.("[data-viewer]")) viewerOf(target).load();
});
document.addEventListener("htmx:afterSwap", () => {
  shownAt = performance.now();
  history.replaceState(null, "", slide().dataset.url);
});
document.body.classList.toggle("lacks-full-screen", !document.fullscreenEnabled);
