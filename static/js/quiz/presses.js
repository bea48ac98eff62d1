// Keys and taps in a quiz. The second half of a double press must not act on the next screen.
//
// Only the controls that the same press would reach are held back, so nobody else has to wait.

const HOLD_MS = 800;
const DRIFT_PIXELS = 20; // between two taps that are meant for one place

let last = {};
let held = [];
let timer = 0;

/** The key, unless it is meant for the browser or a text field, or is being held down. */
export function shortcutKey(event) {
  const taken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("textarea");
  // By position, since some layouts need Shift for digits.
  return taken || event.repeat
    ? ""
    : (event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.toLowerCase());
}

/** For a moment, disable those controls in `root` that a repeat of the last press would reach. */
export function holdRepeat(root = document) {
  release();
  held = [...root.querySelectorAll("a, button, summary, [data-key]")].filter(isReached);
  for (const control of held) control.setAttribute("aria-disabled", "true");
  timer = setTimeout(release, HOLD_MS);
}

function isReached(control) {
  if (last.key) return control.dataset.key === last.key;
  const { left, right, top, bottom, width } = control.getBoundingClientRect();
  const away = Math.max(left - last.x, last.x - right, top - last.y, last.y - bottom);
  return width > 0 && away <= DRIFT_PIXELS;
}

function release() {
  clearTimeout(timer);
  for (const control of held.splice(0)) control.removeAttribute("aria-disabled");
}

function onKey(event) {
  const key = shortcutKey(event);
  if (!key) return;
  if (key !== last.key) release();
  last = { key };
}

function onPointer({ clientX: x, clientY: y }) {
  if (last.key) release();
  last = { x, y };
}

function onClick(event) {
  // A mouse's double click may be set to be slower. Taps count up even when each is meant.
  const isDouble = event.detail > 1 && event.pointerType === "mouse";
  const isHeld = held.some((control) => control.contains(event.target));
  if (!isHeld && !(isDouble && event.target.closest(".option, [data-next]"))) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("keydown", onKey, { capture: true });
addEventListener("pointerdown", onPointer, { capture: true });
addEventListener("click", onClick, { capture: true });
