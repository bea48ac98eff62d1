// What a viewer shows until its picture is there: a notice, and the buttons to play and to retry.

const SLOW_LOAD_MS = 10_000;

export class LoadNotice {
  hasStarted = false; // whether the clip has played, or been moved to a frame
  #root;
  #parts;
  #buttons;
  #slowLoad = 0;

  constructor(root, parts, buttons) {
    [this.#root, this.#parts, this.#buttons] = [root, parts, buttons];
  }

  show(state, notice) {
    this.#root.dataset.state = state;
    this.#parts.notice.hidden = !notice;
    this.#parts.noticeText.textContent = notice;
    this.#buttons.retry.hidden = state !== "failed";
    this.#stopTimer();
  }

  // A phone that saves power loads nothing until asked, so Play is offered without waiting.
  offerPlay(isPaused) {
    const { state } = this.#root.dataset;
    this.hasStarted ||= state === "ready" && !isPaused;
    this.#buttons.start.hidden = !isPaused || this.hasStarted || state === "failed";
    if (state !== "loading") return;
    this.#parts.notice.hidden = isPaused;
    if (isPaused) this.#stopTimer();
    else
      this.#slowLoad ||= setTimeout(() => {
        this.#buttons.retry.hidden = false;
      }, SLOW_LOAD_MS);
  }

  #stopTimer() {
    clearTimeout(this.#slowLoad);
    this.#slowLoad = 0;
  }
}
