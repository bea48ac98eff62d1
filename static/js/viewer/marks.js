// A viewer's marks: on the picture, on the timeline, and the buttons that hide and visit them.

import { element } from "../elements.js";
import { MarkLayer } from "./mark-layer.js";

/** The runs of frames, as [first, last], in which any of the marks shows. */
function spansOf(marks) {
  const spans = [];
  for (const [first, last] of marks.flatMap(({ path }) => path).sort((a, b) => a[0] - b[0])) {
    const open = spans.at(-1);
    if (open && first <= open[1] + 1) open[1] = Math.max(open[1], last);
    else spans.push([first, last]);
  }
  return spans;
}

export class Marks {
  #root;
  #parts;
  #buttons;
  #layer;
  #stops = []; // the frames to visit, of all the case's files, in order
  #file = 0;

  constructor(root, parts, buttons) {
    [this.#root, this.#parts, this.#buttons] = [root, parts, buttons];
    this.#layer = new MarkLayer(parts.marks);
  }

  /** Take the marks of a case's files, of which number `current` is on show. */
  set(files, current) {
    const { annotations: marks = [], kind } = files[current] ?? {};
    this.#file = current;
    this.#stops = files.flatMap(({ annotations = [] }, file) =>
      annotations
        .filter(({ path }) => path.length)
        .map(({ frame, label }) => ({ file, frame, label }))
        .sort((a, b) => a.frame - b.frame),
    );
    this.#layer.set(marks);
    this.#parts.markTools.hidden = !this.exist;
    this.#buttons.nextMark.hidden =
      kind === "image" && this.#stops.every(({ file }) => file === current);
    this.#parts.markStatus.textContent = "";
    this.#parts.markSpans.replaceChildren(
      ...spansOf(marks).map(([first, last]) => {
        const span = element("span");
        span.style.setProperty("--first", first);
        span.style.setProperty("--last", last);
        return span;
      }),
    );
  }

  draw(box, frame) {
    this.#layer.draw(box, frame);
  }

  get exist() {
    return this.#stops.length > 0;
  }

  get areShown() {
    return !this.#root.classList.contains("hides-marks");
  }

  set areShown(shown) {
    this.#root.classList.toggle("hides-marks", !shown);
    this.#buttons.marks.setAttribute("aria-pressed", shown);
  }

  /** The first marked { file, frame } after this frame of the file on show, going round. */
  after(frame) {
    const isLater = (stop) => (stop.file - this.#file || stop.frame - frame) > 0;
    return this.#stops.find(isLater) ?? this.#stops[0];
  }

  /** Tell a screen reader what is marked in a frame. */
  announce({ file, frame }) {
    const here = this.#stops.filter((stop) => stop.file === file && stop.frame === frame);
    this.#parts.markStatus.textContent = here.map(({ label }) => label || "A mark").join(", ");
  }
}
