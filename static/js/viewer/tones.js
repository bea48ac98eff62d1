// The sliders for the brightness and contrast of a viewer's picture.

export class Tones {
  #sliders;
  #button;
  #onChange;

  /** `onChange` is given the CSS filter for the picture. */
  constructor({ brightness, contrast }, button, onChange) {
    [this.#sliders, this.#button, this.#onChange] = [{ brightness, contrast }, button, onChange];
    for (const slider of [brightness, contrast])
      slider.addEventListener("input", () => this.#apply());
  }

  nudge(slider, step) {
    this.#sliders[slider].valueAsNumber += step;
    this.#apply();
  }

  reset() {
    this.#sliders.brightness.value = this.#sliders.contrast.value = 0;
    this.#apply();
  }

  // The sliders are in stops, so that equal moves look equal.
  #apply() {
    const brightness = 2 ** this.#sliders.brightness.valueAsNumber;
    const contrast = 2 ** this.#sliders.contrast.valueAsNumber;
    const changed = brightness !== 1 || contrast !== 1;
    this.#button.classList.toggle("is-on", changed);
    this.#onChange(changed ? `brightness(${brightness}) contrast(${contrast})` : "");
  }
}
