// The grid of dropped files. Only some are drawn, but a selection covers all that are found.

import { element } from "../elements.js";

const PAGE = 60;
const OTHER = "\n"; // no diagnosis can be this
const byId = (id) => document.getElementById(id);
const [grid, search, filter, bulk] = ["grid", "search", "filter", "bulk"].map(byId);
const FILTERS = {
  all: () => true,
  problems: (file) => file.problem,
  overruled: (file) => file.overruled,
  skipped: (file) => file.skipped,
};

const tiles = new Map();
const selected = new Set();
let files = [];
let diagnoses = [];
let drawn = PAGE;
let lastTicked = null;
let save = null;

/** `saveChange` is called with the fields of each change. */
export function startGrid(saveChange) {
  save = saveChange;
}

export function showFiles(plan) {
  ({ files, diagnoses } = plan);
  byId("diagnoses").replaceChildren(...diagnoses.map((value) => element("option", { value })));
  byId("files").hidden = !files.length;
  draw();
}

export function showOnly(kind) {
  [filter.value, search.value] = [kind, ""];
  narrow();
}

function found() {
  const terms = search.value.toLowerCase().split(/\s+/);
  return files.filter(FILTERS[filter.value]).filter((file) => {
    const said = [file.path, file.diagnosis, file.class, file.subtype, file.patient, file.case];
    const text = said.join(" ").toLowerCase();
    return terms.every((term) => text.includes(term));
  });
}

function draw() {
  const shown = found();
  // A change never reaches a file that is out of sight.
  const ids = new Set(shown.map(({ id }) => id));
  for (const id of selected) if (!ids.has(id)) selected.delete(id);
  // Tiles stay in place where they can, so that the focus and the thumbnails stay too.
  const wanted = new Set(shown.slice(0, drawn).map(tileOf));
  for (const tile of [...grid.children]) if (!wanted.has(tile)) tile.remove();
  let next = grid.firstElementChild;
  for (const tile of wanted) {
    if (tile === next) next = next.nextElementSibling;
    else grid.insertBefore(tile, next);
  }
  byId("more").hidden = shown.length <= drawn;
  byId("none").hidden = shown.length > 0;
  byId("select-all").textContent = `Select all ${shown.length.toLocaleString("en")}`;
  byId("selected").textContent = `${selected.size.toLocaleString("en")} selected`;
  bulk.hidden = !selected.size;
}

function tileOf(file) {
  if (!tiles.has(file.id))
    tiles.set(file.id, byId("tile").content.firstElementChild.cloneNode(true));
  const tile = tiles.get(file.id);
  tile.classList.toggle("selected", selected.has(file.id));
  tile.querySelector("[type=checkbox]").checked = selected.has(file.id);
  const state = JSON.stringify([file, diagnoses]);
  if (tile.state !== state) fill(tile, file);
  tile.state = state;
  return tile;
}

function fill(tile, file) {
  const part = (selector) => tile.querySelector(selector);
  tile.dataset.id = file.id;
  tile.classList.toggle("problem", Boolean(file.problem));
  tile.classList.toggle("skipped", Boolean(file.skipped));
  part(".path").textContent = file.path;
  const mapped = file.class && file.class !== file.diagnosis ? `Class: ${file.class}.` : "";
  part(".remark").textContent =
    file.skipped || file.problem || `${file.place} ${mapped} ${file.note}`.trim();
  if (file.state === "ready" && part("img").hidden)
    Object.assign(part("img"), { src: `${byId("drop").dataset.files}${file.id}/`, hidden: false });
  part(".values").hidden = part("button").hidden = file.state === "unreadable";
  part("button").textContent = file.leftOut ? "Put back" : "Leave out";
  const names = [...new Set([file.diagnosis, ...diagnoses])].sort();
  const options = names.map((name) => new Option(name || "Choose…", name));
  part("[name=diagnosis]").replaceChildren(...options, new Option("Another…", OTHER));
  for (const control of tile.querySelectorAll("[name]")) {
    const isTyped = control === document.activeElement && control.value !== control.saved;
    control.saved = file[control.name];
    control.title = control.options ? "" : control.saved; // a long name is cut off
    if (control.options || !isTyped) control.value = control.saved;
  }
}

const idOf = (target) => Number(target.closest(".dropped").dataset.id);
const set = (ids, key, value) => save({ action: "set", key, value, files: ids.join(" ") });
const leaveOut = (ids, value) => save({ action: "leave_out", value, files: ids.join(" ") });

grid.addEventListener("change", ({ target }) => {
  if (!target.name) return;
  const value = target.value === OTHER ? prompt("Diagnosis") : target.value;
  if (target.value === OTHER) target.value = target.saved;
  if (value === null) return;
  target.saved = target.value;
  target.closest(".dropped").state = null; // drawn again, even if the server changes nothing
  set([idOf(target)], target.name, value);
});

grid.addEventListener("click", (event) => {
  const { target, shiftKey } = event;
  if (target.matches("button")) {
    const { id, leftOut } = files.find(({ id }) => id === idOf(target));
    leaveOut([id], leftOut ? "" : "yes");
  } else if (target.closest(".picture")) {
    // Browsers differ in whether a label passes on a click with Shift.
    if (!target.matches("input")) event.preventDefault();
    tick(idOf(target), shiftKey);
  }
});

function tick(id, isRange) {
  const ids = found().map((file) => file.id);
  const from = isRange && ids.includes(lastTicked) ? lastTicked : id;
  const [first, last] = [from, id].map((end) => ids.indexOf(end)).sort((a, b) => a - b);
  const change = selected.has(id) ? "delete" : "add";
  for (const each of ids.slice(first, last + 1)) selected[change](each);
  lastTicked = id;
  draw();
}

function narrow() {
  drawn = PAGE;
  draw();
}

function drawMore() {
  drawn += PAGE;
  draw();
}

search.addEventListener("input", narrow);
filter.addEventListener("change", narrow);
byId("more").addEventListener("click", drawMore);
new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && drawMore(), {
  rootMargin: "400px",
}).observe(byId("more"));
byId("select-all").addEventListener("click", () => {
  for (const { id } of found()) selected.add(id);
  draw();
});
byId("select-none").addEventListener("click", () => {
  selected.clear();
  draw();
});

const { field, text, shown } = bulk.elements;
field.addEventListener("change", () => {
  text.hidden = field.value === "shown";
  shown.hidden = !text.hidden;
  text.value = "";
  text.setAttribute("list", field.value === "diagnosis" ? "diagnoses" : "");
});
bulk.addEventListener("submit", (event) => {
  event.preventDefault();
  set([...selected], field.value, (text.hidden ? shown : text).value);
});
for (const button of bulk.querySelectorAll("[data-leave-out]"))
  button.addEventListener("click", () => leaveOut([...selected], button.dataset.leaveOut));
