// A mask's geometry. A box is [left, top, right, bottom] and a polygon a list of [x, y], from 0 to
// 1 across the picture.

const SMALLEST = 0.005;
const OCTAGON_CORNER = 0.17; // of the height

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const rounded = (numbers) => numbers.map((value) => Number(value.toFixed(5)));

export function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** Stretch a polygon so that it fills a box. */
export function fitted(points, box) {
  const from = boundsOf(points);
  const along = (value, axis) => (value - from[axis]) / (from[axis + 2] - from[axis]);
  const place = (value, axis) => box[axis] + along(value, axis) * (box[axis + 2] - box[axis]);
  return points.map((point) => rounded(point.map(place)));
}

/** A disc, an octagon or a rectangle in a box. `aspect` is the picture's width over its height. */
export function polygon(shape, box, aspect) {
  if (shape === "disc") {
    const angles = Array.from({ length: 96 }, (_, n) => (n * Math.PI) / 48);
    const circle = angles.map((angle) => [Math.cos(angle), Math.sin(angle)]);
    return fitted(circle, box);
  }
  const y = shape === "octagon" ? OCTAGON_CORNER : 0;
  const x = Math.min(0.45, (y * (box[3] - box[1])) / ((box[2] - box[0]) * aspect));
  const xs = [x, 1 - x, 1, 1, 1 - x, x, 0, 0];
  const ys = [0, 0, y, 1 - y, 1, 1, 1 - y, y];
  const corners = xs.map((value, n) => [value, ys[n]]).filter((_, n) => y || n % 2);
  return fitted(corners, box);
}

/** Move the named sides of a box (0 to 3), or all of it, keeping it between `low` and `high`. */
export function moved(box, sides, shift, [low, high]) {
  const result = [...box];
  for (const axis of [0, 1]) {
    const [near, far] = [box[axis], box[axis + 2]];
    if (sides.length === 4) {
      const step = clamp(shift[axis], low - near, high - far);
      [result[axis], result[axis + 2]] = [near + step, far + step];
    } else if (sides.includes(axis)) result[axis] = clamp(near + shift[axis], low, far - SMALLEST);
    else if (sides.includes(axis + 2))
      result[axis + 2] = clamp(far + shift[axis], near + SMALLEST, high);
  }
  return rounded(result);
}
