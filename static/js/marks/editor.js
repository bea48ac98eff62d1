// The page on which an instructor draws, moves, labels and deletes a file's marks.

import { clamp, pointsAt } from "../viewer/mark-layer.js";
import { readClip, viewerOf } from "../viewer/viewer.js";
import { Store } from "./store.js";

const SHORTEST_DRAG = 8; // screen pixels
const OUTLINE_STEP = 5;
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NAMES = { arrow: "Arrow", circle: "Circle", outline: "Outline" };

const page = document.getElementById("mark-editor");
const [root, stage] = [".viewer", ".viewer-stage"].map((name) => page.querySelector(name));
const [list, status, hint, undo] = ["list", "status", "hint", "undo"].map((name) =>
  document.getElementById(`mark-${name}`),
);
const tools = [...page.querySelectorAll("[data-tool]")];
const [maxMarks, maxPoints] = [page.dataset.maxMarks, page.dataset.maxPoints].map(Number);
const viewer = viewerOf(root);
const clip = readClip(root);
const store = new Store(
  document.getElementById("mark-form"),
  JSON.parse(document.getElementById("mark-state").textContent),
);

let tool = "move";
let selected = -1;
let drag = null; // { pointer, index, mark, from, point, hasMoved }

const rounded = (value, digits) => Number(value.toFixed(digits));
const moved = (points, [dx, dy]) => points.map(([x, y]) => [x + dx, y + dy]);

/** A mark with its path. Until the server has followed it, that is its own frame. */
function withPath(mark) {
  const { frame_rate: rate, first_frame: first } = store.server;
  const own = Math.floor((mark.time + 0.001) * rate) - first;
  const { frame = own, path = [[own, own, 0, 0]], followed } = store.placed(mark) ?? {};
  return { ...mark, frame, path, followed };
}

/** The mark with these points in the frame on show, from which it will be followed. */
function drawnHere(mark, points) {
  const { frame_rate: rate, first_frame: first } = store.server;
  return {
    ...mark,
    time: rate ? rounded((first + viewer.shownFrame) / rate, 6) : 0,
    points: points.map((point) => point.map((value) => rounded(clamp(value, -1, 2), 5))),
  };
}

const replacing = (index, mark) => Object.assign([...store.marks], { [index]: mark });

function render() {
  const marks = (drag ? replacing(drag.index, drag.mark) : store.marks).map(withPath);
  viewer.setMarks(marks.map((mark, index) => ({ ...mark, isSelected: index === selected })));
  if (drag) return;
  // Rows stay in place, so that a reply does not disturb typing.
  while (list.children.length > marks.length) list.lastElementChild.remove();
  while (list.children.length < marks.length)
    list.append(document.getElementById("mark-row").content.firstElementChild.cloneNode(true));
  for (const [index, mark] of marks.entries()) {
    const row = list.children[index];
    const [show, input, remove] = row.querySelectorAll("button, input");
    const name = `${NAMES[mark.shape]} ${index + 1}`;
    show.textContent = name;
    show.setAttribute("aria-pressed", index === selected);
    input.setAttribute("aria-label", `Label of ${name.toLowerCase()}`);
    remove.setAttribute("aria-label", `Delete ${name.toLowerCase()}`);
    if (input.value !== mark.label) input.value = mark.label;
    row.querySelector("small").textContent = clip.kind === "video" ? describePath(mark) : "";
  }
  const isFull = marks.length >= maxMarks;
  for (const button of tools) {
    button.setAttribute("aria-pressed", button.dataset.tool === tool);
    button.disabled = isFull && button.dataset.tool !== "move";
    if (button.dataset.tool === tool) hint.textContent = button.title;
  }
  if (isFull) hint.textContent = `A file can have at most ${maxMarks} marks.`;
  page.dataset.using = tool;
  undo.disabled = !store.canUndo;
  status.value = store.refusal ? "Not saved." : store.isSaved ? "Saved." : "Saving…";
}

function describePath({ path, followed }) {
  const seconds = (frame) => (frame / store.server.frame_rate).toFixed(1);
  if (!followed && (store.server.following || !store.isSaved)) return "Following its tissue…";
  if (!path.length) return "Not shown: its tissue is outside the trim.";
  const [first, last] = [path[0][0], path.at(-1)[1]];
  if (!followed)
    return `Only at ${seconds(first)} s: it could not be followed. The list of jobs says why.`;
  return path.length > 1 || last - first >= store.server.frame_rate
    ? `Follows its tissue from ${seconds(first)} to ${seconds(last + 1)} s.`
    : `Only at ${seconds(first)} s: the picture is unsteady there, or the mark is outside the field.`;
}

function use(name) {
  tool = name;
  if (name !== "move") holdFrame();
  render();
}

function holdFrame() {
  viewer.showMarks(true);
  viewer.holdFrame();
}

function select(index) {
  const mark = withPath(store.marks[index]);
  selected = index;
  viewer.showMarks(true);
  if (pointsAt(mark, viewer.shownFrame)) viewer.holdFrame();
  else if (mark.path.length) viewer.showFrame(mark.frame);
  render();
}

function remove(index) {
  selected = -1;
  store.change(store.marks.filter((_, other) => other !== index));
}

/** Where a pointer is, from 0 to 1 across the picture. */
function pointOf({ clientX, clientY }) {
  const [box, room] = [viewer.pictureBox, stage.getBoundingClientRect()];
  const [x, y] = [clientX - room.x - box.x, clientY - room.y - box.y];
  return [clamp(x / box.width, 0, 1), clamp(y / box.height, 0, 1)];
}

function onScreen([x, y], [u, v]) {
  const { width, height } = viewer.pictureBox;
  return Math.hypot((x - u) * width, (y - v) * height);
}

function beginDrag(event) {
  if (drag) return endDrag(false); // a second finger
  const { target, pointerId: pointer } = event;
  if (event.button || !stage.contains(target) || target.closest("button")) return;
  const grabbed = tool === "move" && target.closest("[data-mark]");
  if (!viewer.pictureBox || (tool === "move" && !grabbed)) return; // the viewer pans and plays
  event.stopPropagation();
  document.activeElement.blur();
  holdFrame();
  const from = pointOf(event);
  selected = grabbed ? Number(grabbed.dataset.mark) : store.marks.length;
  const mark = grabbed ? store.marks[selected] : { shape: tool, label: "" };
  const start = grabbed ? pointsAt(withPath(mark), viewer.shownFrame) : [from, from];
  const point = grabbed ? Number(target.dataset.point ?? -1) : 1;
  drag = { pointer, index: selected, mark: drawnHere(mark, start), start, from, point };
  stage.setPointerCapture(pointer);
}

function continueDrag(event) {
  if (event.pointerId !== drag?.pointer) return;
  const { mark, start, from, point } = drag;
  const to = pointOf(event);
  drag.hasMoved ||= onScreen(from, to) >= (tool === "move" ? 3 : SHORTEST_DRAG);
  if (!drag.hasMoved) return;
  let points = moved(start, [to[0] - from[0], to[1] - from[1]]);
  if (tool === "outline") {
    if (onScreen(mark.points.at(-1), to) < OUTLINE_STEP) return;
    points = [...mark.points, to];
  } else if (point === 1 || (point === 0 && mark.shape === "arrow"))
    points = start.map((each, index) => (index === point ? points[index] : each));
  drag.mark = drawnHere(mark, points);
  render();
}

function endDrag(keep) {
  const { index, mark, hasMoved } = drag;
  const isNew = tool !== "move";
  drag = null;
  if (tool === "outline") {
    const every = Math.ceil(mark.points.length / maxPoints);
    mark.points = mark.points.slice(1).filter((_, at) => at % every === 0);
  }
  const distinct = new Set(mark.points.map(String)).size;
  if (!keep || !hasMoved || distinct < (mark.shape === "outline" ? 3 : 2)) return render();
  tool = "move";
  store.change(replacing(index, mark));
  // In full screen the list is out of sight.
  if (isNew && !document.fullscreenElement) list.children[index].querySelector("input").focus();
}

root.addEventListener("pointerdown", beginDrag, { capture: true });
stage.addEventListener("pointermove", continueDrag);
for (const type of ["pointerup", "pointercancel"])
  stage.addEventListener(type, ({ pointerId }) => {
    if (pointerId === drag?.pointer) endDrag(type === "pointerup");
  });

for (const button of tools) button.addEventListener("click", () => use(button.dataset.tool));
undo.addEventListener("click", () => store.undo());

const indexOf = (control) => [...list.children].indexOf(control.closest("li"));
let isTyping = false; // so that one Undo takes back a whole label

list.addEventListener("focusin", ({ target }) => {
  isTyping = false;
  if (target.matches("input")) select(indexOf(target));
});
list.addEventListener("click", ({ target }) => {
  if (target.matches("[data-show]")) select(indexOf(target));
  if (target.matches("[data-delete]")) remove(indexOf(target));
});
list.addEventListener("input", ({ target }) => {
  const index = indexOf(target);
  const mark = { ...store.marks[index], label: target.value };
  store.change(replacing(index, mark), { undoable: !isTyping });
  isTyping = true;
});
list.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && target.matches("input")) target.blur();
  if (!(key in NUDGES && target.matches("[data-show]"))) return;
  const index = indexOf(target);
  const points = pointsAt(withPath(store.marks[index]), viewer.shownFrame);
  if (!points) return;
  event.preventDefault();
  const step = [NUDGES[key][0] / clip.width, NUDGES[key][1] / clip.height].map((d) => 2 * d);
  store.change(replacing(index, drawnHere(store.marks[index], moved(points, step))));
});

document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  if (key === "Escape") return drag ? endDrag(false) : use("move");
  if (drag || target.matches("input[type=text]")) return;
  if (key === "z" && (ctrlKey || metaKey)) store.undo();
  if (["Delete", "Backspace"].includes(key) && store.marks[selected]) remove(selected);
});

store.addEventListener("change", render);
store.addEventListener("recut", () => {
  const media_url = `${clip.media_url}&revision=${store.server.revision}`;
  viewer.load({ ...clip, media_url, frame_rate: store.server.frame_rate, key_time: null });
});
render();
