// The mask editor: correct the field of view and draw boxes, by pointer or keyboard.

import { element } from "../elements.js";
import { boundsOf, clamp, fitted, moved, polygon, rounded } from "./shapes.js";

const FIELD = -1; // in place of a box's index
const ALL = [0, 1, 2, 3];
const PICTURE = [0, 0, 1, 1];
const KEY_STEP = 0.005;
const LEAST_DRAG = 4; // pixels
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// The sides that each handle moves.
const BOX_HANDLES = ["01", "21", "03", "23"];
const FIELD_HANDLES = ["0", "1", "2", "3", "0123"];
const HELP = {
  keep: "All outside the outline is black. Drag its handles to correct it.",
  bare: "This file's margin is not masked.",
  find: "The outline is found when you apply this. Check the result on the next page.",
  whole: "Only boxes are black, and all the rest is analysed.",
  none: "Only boxes are black, so a scale bar stays. Only the field is analysed.",
};

const form = document.getElementById("mask-editor");
const parts = Object.fromEntries(
  [...form.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]),
);
const { stored, edit } = JSON.parse(document.getElementById("mask-state").textContent);
const aspect = form.dataset.width / form.dataset.height || 1;
const storedField = Array.isArray(stored.field) ? stored.field : null;

// Never changed in place, so that `earlier` can hold it as it is.
let mask = { shape: "keep", field: storedField, boxes: stored.boxes };
if (edit) {
  const shape = Array.isArray(edit.field) ? "drawn" : (edit.field ?? "none");
  const field = { drawn: edit.field, keep: storedField }[shape] ?? null;
  mask = { shape, field, boxes: edit.boxes };
}
const earlier = [];
const shapes = new Map(); // elements, by index
let chosen = null;
let drag = null;
let isLeaving = false;

const percent = (share) => `${100 * share}%`;
const boxOf = (index) => (index === FIELD ? boundsOf(mask.field) : mask.boxes[index]);

function place({ style }, [left, top, right, bottom]) {
  [style.left, style.top] = [percent(left), percent(top)];
  [style.width, style.height] = [percent(right - left), percent(bottom - top)];
}

function makeShape(index) {
  const shape = element("div", { tabIndex: 0 });
  shape.className = `mask-shape ${index === FIELD ? "is-field" : "is-box"}`;
  shape.dataset.index = index;
  shape.setAttribute("role", "application"); // so that a screen reader passes the arrows on
  shape.setAttribute("aria-label", index === FIELD ? "Field of view" : `Box ${index + 1}`);
  shape.setAttribute("aria-describedby", "mask-keys");
  for (const sides of index === FIELD ? FIELD_HANDLES : BOX_HANDLES) {
    const handle = element("span", { className: "mask-handle" });
    const along = (near, far) => percent((1 - sides.includes(near) + sides.includes(far)) / 2);
    [handle.style.left, handle.style.top] = [along(0, 2), along(1, 3)];
    handle.dataset.sides = sides;
    shape.append(handle);
  }
  if (index === FIELD) parts.picture.querySelector("svg").after(shape);
  else parts.picture.append(shape);
  shapes.set(index, shape);
  return shape;
}

/** Fit the stage around the picture and the field, which reaches beyond it if it is clipped. */
function frame() {
  const [left, top, right, bottom] = boundsOf([[0, 0], [1, 1], ...(mask.field ?? [])]);
  const [width, height] = [(right - left) / 0.92, (bottom - top) / 0.92];
  const [x, y] = [0.04 - left / width, 0.04 - top / height];
  parts.stage.style.setProperty("--aspect", (aspect * width) / height);
  place(parts.picture, [x, y, x + 1 / width, y + 1 / height]);
}

function draw() {
  const indexes = [...(mask.field ? [FIELD] : []), ...mask.boxes.keys()];
  for (const [index, shape] of shapes) {
    if (indexes.includes(index)) continue;
    shapes.delete(index);
    shape.remove();
  }
  for (const index of indexes) {
    const shape = shapes.get(index) ?? makeShape(index);
    place(shape, boxOf(index));
    shape.classList.toggle("is-chosen", index === chosen);
  }
  const outline = mask.field ? `M${mask.field.join("L")}Z` : "";
  parts.outline.setAttribute("d", outline);
  parts.margin.setAttribute("d", outline && `M0,0H1V1H0Z${outline}`);
  if (!drag) frame();
  parts.shape.value = mask.shape;
  parts.help.textContent =
    HELP[mask.shape === "keep" && !mask.field ? "bare" : mask.shape] ?? HELP.keep;
  parts.remove.disabled = !mask.boxes[chosen];
  parts.undo.disabled = !earlier.length;
  form.elements.drawing.value = JSON.stringify({
    field: ["keep", "find"].includes(mask.shape) ? mask.shape : mask.field,
    boxes: mask.boxes,
    removed: stored.boxes.filter((box) => !mask.boxes.some((kept) => `${kept}` === `${box}`)),
  });
}

function change(changes) {
  earlier.push(mask);
  mask = { ...mask, ...changes };
  draw();
}

/** The changes that move some sides of a shape from where they are in `from`. */
function movedShape(from, index, sides, shift) {
  if (index !== FIELD) {
    const move = (box, n) => (n === index ? moved(box, sides, shift, [0, 1]) : box);
    return { boxes: from.boxes.map(move) };
  }
  const bounds = boundsOf(from.field);
  const limits = [Math.min(-1, ...bounds), Math.max(2, ...bounds)];
  return { shape: "drawn", field: fitted(from.field, moved(bounds, sides, shift, limits)) };
}

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = parts.picture.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height];
}

function removeChosen() {
  const boxes = mask.boxes.filter((_, index) => index !== chosen);
  chosen = null;
  change({ boxes });
  parts.add.focus({ preventScroll: true });
  parts.status.textContent = "Box removed.";
}

parts.stage.addEventListener("pointerdown", (event) => {
  if (drag || event.button) return;
  event.preventDefault();
  parts.stage.setPointerCapture(event.pointerId);
  const shape = event.target.closest(".mask-shape");
  const sides = [...(event.target.dataset.sides ?? ALL)].map(Number);
  chosen = shape && Number(shape.dataset.index);
  drag = { first: event, start: pointOf(event), from: mask, index: chosen, sides };
  shape?.focus({ preventScroll: true });
  draw();
});

parts.stage.addEventListener("pointermove", (event) => {
  if (event.pointerId !== drag?.first.pointerId) return;
  const { first, start, from, index, sides } = drag;
  const distance = Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY);
  if (mask === from && distance < LEAST_DRAG) return;
  const point = pointOf(event);
  if (index === null) {
    const box = rounded(boundsOf([start, point]).map((value) => clamp(value, 0, 1)));
    const hasArea = box[0] < box[2] && box[1] < box[3];
    mask = hasArea ? { ...from, boxes: [...from.boxes, box] } : from;
    chosen = hasArea ? from.boxes.length : null;
  } else {
    const shift = point.map((value, axis) => value - start[axis]);
    mask = { ...from, ...movedShape(from, index, sides, shift) };
  }
  draw();
});

for (const type of ["pointerup", "pointercancel"])
  parts.stage.addEventListener(type, ({ pointerId }) => {
    if (pointerId !== drag?.first.pointerId) return;
    if (type === "pointercancel") mask = drag.from;
    if (mask !== drag.from) earlier.push(drag.from);
    drag = null;
    draw();
    shapes.get(chosen)?.focus({ preventScroll: true });
  });

parts.stage.addEventListener("focusin", ({ target }) => {
  chosen = Number(target.dataset.index);
  draw();
});

parts.stage.addEventListener("keydown", (event) => {
  if (drag || chosen === null || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key in ARROWS) {
    const shift = ARROWS[event.key].map((way) => way * KEY_STEP * (event.repeat ? 2 : 1));
    change(movedShape(mask, chosen, event.shiftKey ? [2, 3] : ALL, shift));
    const [left, top, right, bottom] = boxOf(chosen).map((value) => Math.round(100 * value));
    parts.status.textContent = `${left} to ${right}% across, ${top} to ${bottom}% down.`;
  } else if (["Delete", "Backspace"].includes(event.key) && chosen !== FIELD) removeChosen();
  else return;
  event.preventDefault();
});

parts.shape.addEventListener("change", () => {
  const shape = parts.shape.value;
  const [x, y] = [Math.min(1, 1 / aspect), Math.min(1, aspect)].map((side) => 0.48 * side);
  const box = storedField ? boundsOf(storedField) : [0.5 - x, 0.5 - y, 0.5 + x, 0.5 + y];
  const fixed = { keep: storedField, find: null, none: null, drawn: mask.field };
  fixed.whole = polygon("rectangle", PICTURE, aspect);
  chosen = null;
  change({ shape, field: shape in fixed ? fixed[shape] : polygon(shape, box, aspect) });
});

parts.add.addEventListener("click", () => {
  const top = (mask.boxes.length % 10) / 10; // the first lies where a banner usually does
  chosen = mask.boxes.length;
  change({ boxes: [...mask.boxes, rounded([0, top, 0.5, top + 0.1])] });
  shapes.get(chosen).focus();
});

parts.remove.addEventListener("click", removeChosen);

parts.undo.addEventListener("click", () => {
  [mask, chosen] = [earlier.pop(), null];
  draw();
});

parts.preview.addEventListener("change", () =>
  parts.stage.classList.toggle("is-black", parts.preview.checked),
);

const image = parts.picture.querySelector("img");
image.decode().catch(() => {
  parts.failed.hidden = image.naturalWidth > 0;
});

const leave = () => {
  isLeaving = true;
};
form.addEventListener("submit", leave);
parts.cancel.addEventListener("click", leave);
window.addEventListener("beforeunload", (event) => {
  if (earlier.length && !isLeaving) event.preventDefault();
  isLeaving = false;
});

draw();
