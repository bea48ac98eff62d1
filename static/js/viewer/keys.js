// The viewer's keys, and which of a page's viewers gets them.

const KEYS = {
  " ": "play",
  ArrowLeft: "back",
  ArrowRight: "forward",
  s: "speed",
  k: "key",
  m: "marks",
  j: "nextMark",
  v: "nextFile",
  "+": "zoomIn",
  "=": "zoomIn",
  "-": "zoomOut",
  b: "brighter",
  c: "moreContrast",
  r: "reset",
  f: "fullScreen",
};
const SHIFT_KEYS = {
  ArrowLeft: "panLeft",
  ArrowRight: "panRight",
  ArrowUp: "panUp",
  ArrowDown: "panDown",
  b: "darker",
  v: "previousFile",
  c: "lessContrast",
  "+": "zoomIn",
  _: "zoomOut",
};

let lastUsed = null;

/** Call `act` with a viewer's root and the name of an action, whenever its key is pressed. */
export function listenForKeys(act) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = (event.shiftKey ? SHIFT_KEYS : KEYS)[key];
    const root = action && !controlUsesKey(event.target, key) && keyboardTarget();
    if (!root) return;
    event.preventDefault();
    act(root, action);
  });
}

export function takeKeysWhenUsed(root) {
  for (const type of ["pointerdown", "focusin"])
    root.addEventListener(type, () => {
      lastUsed = root;
    });
}

function keyboardTarget() {
  const isVisible = (root) => root?.getClientRects().length;
  return [lastUsed, ...document.querySelectorAll("[data-viewer]")].find(isVisible);
}

/** Whether the key means something to the focused control, and so stays with it. */
export function controlUsesKey(target, key) {
  if (target.matches("input[type=range], input[type=radio]")) {
    return key.startsWith("Arrow") || (key === " " && target.type === "radio");
  }
  if (target.matches("button, summary, input[type=checkbox], input[type=submit]"))
    return key === " ";
  return target.matches("input, textarea, select") || target.isContentEditable;
}
