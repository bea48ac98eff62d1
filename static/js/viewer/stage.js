// The viewing area: zoom and pan by wheel, drag and pinch, and a scale bar that follows them.

const MAX_ZOOM = 8;
const TAP_PIXELS = 6;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Stage {
  #element;
  #parts;
  #media = null;
  #size = null;
  #micronsPerPixel = null;
  #zoom = 1;
  #pan = { x: 0, y: 0 };
  #pointers = new Map();
  #travelled = 0;

  #onDraw;
  /** Where the picture lies, in pixels from the stage's corner. Null until it is measured. */
  box = null;

  constructor(parts, onTap, onDraw) {
    this.#onDraw = onDraw;
    const element = parts.stage;
    this.#element = element;
    this.#parts = parts;
    new ResizeObserver(() => this.#draw()).observe(element);
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || event.target.closest("button")) return;
      this.#travelled = this.#pointers.size ? Infinity : 0;
      this.#pointers.set(event.pointerId, this.#fromCentre(event));
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", (event) => this.#drag(event));
    element.addEventListener("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    element.addEventListener("pointerup", (event) => {
      if (this.#pointers.delete(event.pointerId) && this.#travelled < TAP_PIXELS) onTap();
    });
    // One finger scrolls the page until the picture is zoomed; two fingers always pinch.
    element.addEventListener(
      "touchmove",
      (event) => {
        if (event.touches.length > 1 && event.cancelable) event.preventDefault();
      },
      { passive: false },
    );
  }

  show(media) {
    this.#media?.remove();
    this.#media = media;
    this.#size = null;
    if (media) this.#element.prepend(media);
    this.reset();
  }

  measure(width, height, micronsPerPixel) {
    this.#size = { width, height };
    this.#micronsPerPixel = micronsPerPixel;
    this.#draw();
  }

  reset() {
    this.#zoom = 1;
    this.#pan = { x: 0, y: 0 };
    this.#draw();
  }

  // The point `around`, measured from the stage's centre, stays where it is.
  zoomBy(factor, around = { x: 0, y: 0 }) {
    const zoom = clamp(this.#zoom * factor, 1, MAX_ZOOM);
    const growth = zoom / this.#zoom - 1;
    this.#zoom = zoom;
    this.panBy((this.#pan.x - around.x) * growth, (this.#pan.y - around.y) * growth);
  }

  panBy(x, y) {
    this.#pan = { x: this.#pan.x + x, y: this.#pan.y + y };
    this.#draw();
  }

  #fromCentre(event) {
    const box = this.#element.getBoundingClientRect();
    return { x: event.clientX - box.x - box.width / 2, y: event.clientY - box.y - box.height / 2 };
  }

  #wheel(event) {
    // With nothing left to zoom out of, the wheel scrolls the page.
    if (this.#zoom === 1 && event.deltaY >= 0 && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    const perPixel = event.ctrlKey ? 0.01 : 0.002; // A pinch on a trackpad arrives with Ctrl.
    this.zoomBy(Math.exp(clamp(-pixels * perPixel, -0.4, 0.4)), this.#fromCentre(event));
  }

  #drag(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to = this.#fromCentre(event);
    this.#pointers.set(event.pointerId, to);
    this.#travelled += Math.hypot(to.x - from.x, to.y - from.y);
    const other = [...this.#pointers.values()].find((point) => point !== to);
    if (!other) return this.panBy(to.x - from.x, to.y - from.y);
    const span = (point) => Math.hypot(point.x - other.x, point.y - other.y) || 1;
    this.zoomBy(span(to) / span(from), { x: (from.x + other.x) / 2, y: (from.y + other.y) / 2 });
    this.panBy((to.x - from.x) / 2, (to.y - from.y) / 2);
  }

  #draw() {
    const { width, height } = this.#element.getBoundingClientRect();
    this.#element.classList.toggle("is-zoomed", this.#zoom > 1);
    this.#parts.scale.hidden = true;
    this.box = null;
    if (!this.#size || !width) return this.#onDraw();
    const scale = this.#zoom * Math.min(width / this.#size.width, height / this.#size.height);
    const spareX = Math.max(0, (scale * this.#size.width - width) / 2);
    const spareY = Math.max(0, (scale * this.#size.height - height) / 2);
    const x = clamp(this.#pan.x, -spareX, spareX);
    const y = clamp(this.#pan.y, -spareY, spareY);
    this.#pan = { x, y };
    this.#media.style.transform = `translate(${x}px, ${y}px) scale(${this.#zoom})`;
    if (this.#micronsPerPixel) this.#drawScaleBar(this.#micronsPerPixel / scale, width / 5);
    const [across, down] = [scale * this.#size.width, scale * this.#size.height];
    this.box = {
      x: x + (width - across) / 2,
      y: y + (height - down) / 2,
      width: across,
      height: down,
    };
    this.#onDraw();
  }

  #drawScaleBar(micronsPerScreenPixel, longest) {
    const most = longest * micronsPerScreenPixel;
    const decade = 10 ** Math.floor(Math.log10(most));
    const microns = decade * ([5, 2].find((digit) => digit * decade <= most) ?? 1);
    const [amount, unit] = microns < 1000 ? [microns, "µm"] : [microns / 1000, "mm"];
    this.#parts.scaleText.textContent = `${Number(amount.toPrecision(1))} ${unit}`;
    this.#parts.scaleBar.style.width = `${microns / micronsPerScreenPixel}px`;
    this.#parts.scale.hidden = false;
  }
}
