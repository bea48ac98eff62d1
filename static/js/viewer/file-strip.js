// The buttons that switch between a case's files. One not yet looked at carries a dot.

const NOTES = { context: "context", feedback: "with the answer" };

export class FileStrip {
  #element;
  #seen = new Set();

  constructor(element, onChoice) {
    this.#element = element;
    element.addEventListener("click", ({ target, detail }) => {
      const button = target.closest("button");
      if (!button) return;
      onChoice([...element.children].indexOf(button));
      // After a click by pointer, Space and Enter belong to the page again.
      if (detail) button.blur();
    });
  }

  clear() {
    this.#seen.clear();
    this.#element.replaceChildren();
  }

  show(files, current) {
    const strip = this.#element;
    this.#seen.add(current);
    strip.hidden = files.length < 2;
    if (strip.hidden) return;
    if (strip.children.length !== files.length) strip.replaceChildren(...files.map(createButton));
    for (const [index, button] of [...strip.children].entries()) {
      button.setAttribute("aria-pressed", index === current);
      button.classList.toggle("is-unseen", !this.#seen.has(index));
    }
    const { offsetLeft, offsetWidth } = strip.children[current];
    strip.scrollLeft = offsetLeft - (strip.clientWidth - offsetWidth) / 2;
  }
}

function createButton({ kind, shown }, index) {
  const button = Object.assign(document.createElement("button"), { type: "button" });
  button.append(`${kind === "video" ? "Clip" : "Picture"} ${index + 1}`);
  const note = Object.assign(document.createElement("small"), { textContent: NOTES[shown] });
  if (shown in NOTES) button.append(" ", note);
  return button;
}
