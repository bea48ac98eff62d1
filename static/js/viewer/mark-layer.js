// Draws marks over a picture: shapes in SVG, labels as text. Both are laid out in screen pixels,
// so that zooming thickens no line and blurs no label.

import { element } from "../elements.js";

const HEAD = 13; // the length of an arrow's head
const GAP = 4; // around a label

export const clamp = (value, low, high) => Math.max(Math.min(value, high), low);

export function svgElement(tag, attributes = {}) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** A mark's points in a frame, or null if it does not show there. */
export function pointsAt({ points, path }, frame) {
  const row = path.find(([first, last]) => first <= frame && frame <= last);
  return row ? points.map(([x, y]) => [x + row[2], y + row[3]]) : null;
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const topmost = (points) => points.reduce((a, b) => (b[1] < a[1] ? b : a));

// Each gives its path, the spot that its label touches, and the direction in which the label lies.
const SHAPES = {
  arrow([tail, tip]) {
    const angle = Math.atan2(tail[1] - tip[1], tail[0] - tip[0]);
    const barb = (turn) => [
      tip[0] + HEAD * Math.cos(angle + turn),
      tip[1] + HEAD * Math.sin(angle + turn),
    ];
    const d = `M${tip}L${tail}M${barb(0.45)}L${tip}L${barb(-0.45)}`;
    return { d, spot: tail, away: [Math.cos(angle), Math.sin(angle)] };
  },
  circle([centre, rim]) {
    const r = distance(centre, rim);
    const d = `M${centre}m0,${-r}a${r},${r} 0 1 0 0,${2 * r}a${r},${r} 0 1 0 0,${-2 * r}`;
    return { d, spot: [centre[0], centre[1] - r], away: [0, -1] };
  },
  outline: (points) => ({ d: `M${points.join("L")}Z`, spot: topmost(points), away: [0, -1] }),
};

export class MarkLayer {
  #element;
  #svg = svgElement("svg", { "aria-hidden": true });
  #drawn = [];

  constructor(container) {
    this.#element = container;
    container.append(this.#svg);
  }

  /** Replace the marks. One that `isSelected` gets handles. */
  set(marks) {
    for (const { label } of this.#drawn) label.remove();
    this.#drawn = marks.map((mark, index) => {
      const group = svgElement("g", { "data-mark": index });
      const paths = ["reach", "halo", "line"].map((name) =>
        svgElement("path", { class: `mark-${name}` }),
      );
      const handles = (mark.isSelected && mark.shape !== "outline" ? mark.points : []).map(
        (_, point) => svgElement("circle", { class: "mark-handle", r: 6, "data-point": point }),
      );
      const label = element("span", { className: "mark-label", textContent: mark.label });
      label.dataset.mark = index;
      group.classList.toggle("is-selected", Boolean(mark.isSelected));
      group.append(...paths, ...handles);
      return { mark, group, paths, handles, label };
    });
    this.#svg.replaceChildren(...this.#drawn.map(({ group }) => group));
    this.#element.append(...this.#drawn.map(({ label }) => label));
  }

  /** Draw the marks of a frame on a picture that covers `box` of the layer. Without one, none. */
  draw(box, frame = 0) {
    if (!this.#drawn.length) return;
    const { clientWidth: width, clientHeight: height } = this.#element;
    const labels = [];
    for (const { mark, group, paths, handles, label } of this.#drawn) {
      const points = (box && pointsAt(mark, frame))?.map(([x, y]) => [
        box.x + x * box.width,
        box.y + y * box.height,
      ]);
      group.style.display = points ? "" : "none";
      label.hidden = !(points && mark.label && reachesInto(mark.shape, points, width, height));
      if (!points) continue;
      const { d, ...place } = SHAPES[mark.shape](points);
      for (const path of paths) path.setAttribute("d", d);
      for (const [index, handle] of handles.entries()) {
        handle.setAttribute("cx", points[index][0]);
        handle.setAttribute("cy", points[index][1]);
      }
      if (!label.hidden) labels.push({ label, ...place });
    }
    placeLabels(labels, width, height);
  }
}

// Zooming can push a mark off the screen, and its label must not stay behind.
function reachesInto(shape, points, width, height) {
  const r = shape === "circle" ? distance(...points) : 0;
  const corners = r ? [-r, r].map((d) => [points[0][0] + d, points[0][1] + d]) : points;
  return [width, height].every(
    (side, axis) => corners.some((p) => p[axis] > 0) && corners.some((p) => p[axis] < side),
  );
}

/** Put each label beside its spot, inside the layer, and clear of those before it. */
function placeLabels(labels, width, height) {
  const sizes = labels.map(({ label }) => [label.offsetWidth, label.offsetHeight]);
  const taken = [];
  for (const [index, { label, spot, away }] of labels.entries()) {
    const [w, h] = sizes[index];
    const reach = GAP + Math.min(w / 2 / Math.abs(away[0]), h / 2 / Math.abs(away[1]));
    const x = clamp(spot[0] + away[0] * reach - w / 2, GAP, width - w - GAP);
    const wanted = clamp(spot[1] + away[1] * reach - h / 2, GAP, height - h - GAP);
    const beside = taken.filter((other) => x < other.x + other.w && other.x < x + w);
    const isFree = (y) =>
      y >= 0 &&
      y + h <= height &&
      beside.every((other) => y >= other.y + other.h || other.y >= y + h);
    const [y = wanted] = [wanted, ...beside.flatMap((o) => [o.y - h - 2, o.y + o.h + 2])]
      .filter(isFree)
      .sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted));
    taken.push({ x, y, w, h });
    label.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
  }
}
