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
const SIDES = [
  [0, -1],
  [0, 1],
  [1, 0],
  [-1, 0],
];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1];

// Each gives its path, and places for its label: a spot to touch, and the direction to lie in.
const SHAPES = {
  arrow([tail, tip]) {
    const angle = Math.atan2(tail[1] - tip[1], tail[0] - tip[0]);
    const barb = (turn) => [
      tip[0] + HEAD * Math.cos(angle + turn),
      tip[1] + HEAD * Math.sin(angle + turn),
    ];
    const d = `M${tip}L${tail}M${barb(0.45)}L${tip}L${barb(-0.45)}`;
    return { d, places: [{ spot: tail, away: [Math.cos(angle), Math.sin(angle)] }] };
  },
  circle([centre, rim]) {
    const r = distance(centre, rim);
    const d = `M${centre}m0,${-r}a${r},${r} 0 1 0 0,${2 * r}a${r},${r} 0 1 0 0,${-2 * r}`;
    const onRim = ([x, y]) => [centre[0] + r * x, centre[1] + r * y];
    return { d, places: SIDES.map((away) => ({ spot: onRim(away), away })) };
  },
  outline(points) {
    const furthest = (away) => points.reduce((a, b) => (dot(b, away) > dot(a, away) ? b : a));
    const places = SIDES.map((away) => ({ spot: furthest(away), away }));
    return { d: `M${points.join("L")}Z`, places };
  },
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
      const leader = svgElement("path", { class: "mark-leader" });
      group.append(leader, ...paths, ...handles);
      return { mark, group, paths, handles, label, leader, side: 0 };
    });
    this.#svg.replaceChildren(...this.#drawn.map(({ group }) => group));
    this.#element.append(...this.#drawn.map(({ label }) => label));
  }

  /** Draw the marks of a frame on a picture that covers `box` of the layer. Without one, none. */
  draw(box, frame = 0) {
    if (!this.#drawn.length) return;
    const { clientWidth: width, clientHeight: height } = this.#element;
    const labels = [];
    const tips = [];
    for (const drawn of this.#drawn) {
      const { mark, group, paths, handles, label, leader } = drawn;
      const points = (box && pointsAt(mark, frame))?.map(([x, y]) => [
        box.x + x * box.width,
        box.y + y * box.height,
      ]);
      group.style.display = points ? "" : "none";
      label.hidden = !(points && mark.label && reachesInto(mark.shape, points, width, height));
      if (!points) continue;
      const { d, places } = SHAPES[mark.shape](points);
      for (const path of paths) path.setAttribute("d", d);
      for (const [index, handle] of handles.entries()) {
        handle.setAttribute("cx", points[index][0]);
        handle.setAttribute("cy", points[index][1]);
      }
      leader.removeAttribute("d");
      if (mark.shape === "arrow") tips.push({ x: points[1][0], y: points[1][1], w: 1, h: 1 });
      if (!label.hidden) labels.push({ drawn, places });
    }
    placeLabels(labels, tips, width, height);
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

/** Put each label beside its mark, inside the layer, and clear of the others and of `obstacles`. */
function placeLabels(labels, obstacles, width, height) {
  labels.sort((a, b) => a.places.length - b.places.length); // an arrow's has no choice
  const sizes = labels.map(({ drawn: { label } }) => [label.offsetWidth, label.offsetHeight]);
  const taken = [...obstacles];
  for (const [index, { drawn, places }] of labels.entries()) {
    const [w, h] = sizes[index];
    const boxes = places.map(({ spot, away }, side) => {
      const reach = GAP + Math.min(w / 2 / Math.abs(away[0]), h / 2 / Math.abs(away[1]));
      const x = clamp(spot[0] + away[0] * reach - w / 2, GAP, width - w - GAP);
      const y = clamp(spot[1] + away[1] * reach - h / 2, GAP, height - h - GAP);
      return { x, y, w, h, spot, side };
    });
    const isFree = ({ x, y }) =>
      y >= 0 &&
      y + h <= height &&
      taken.every((o) => x >= o.x + o.w || o.x >= x + w || y >= o.y + o.h || o.y >= y + h);
    const usual = boxes[drawn.side]; // so that it does not hop about in play
    const shifted = taken
      .flatMap((other) => [other.y - h - 2, other.y + other.h + 2])
      .sort((a, b) => Math.abs(a - usual.y) - Math.abs(b - usual.y))
      .map((y) => ({ ...usual, y }));
    const box = [usual, ...boxes, ...shifted].find(isFree) ?? usual;
    taken.push(box);
    drawn.side = box.side;
    drawn.label.style.translate = `${Math.round(box.x)}px ${Math.round(box.y)}px`;
    if (shifted.includes(box))
      drawn.leader.setAttribute("d", `M${box.spot}L${box.x + w / 2},${box.y + h / 2}`);
  }
}
