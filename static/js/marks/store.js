// The marks being edited. Every change is saved by itself, and outlasts a lost connection.

import { describeFailure } from "../network/failures.js";
import { clearNotice, showDismissible } from "../network/notices.js";
import { backOff, fetchOnce, fetchWithRetry } from "../network/requests.js";

const stored = ({ shape, label, time, points }) => ({ shape, label, time, points });
const geometry = ({ shape, time, points }) => JSON.stringify([shape, time, points]);
const identity = (mark) => geometry(mark) + mark.label;
const areSame = (a, b) => a.map(identity).join() === b.map(identity).join();

function without(marks, others) {
  const known = new Set(others.map(identity));
  return marks.filter((mark) => !known.has(identity(mark)));
}

/** Repeat on `theirs` the changes that led from `base` to `mine`. Of two labels, mine wins. */
function merge(base, mine, theirs) {
  const added = without(mine, base);
  const replaced = new Set(added.map(geometry));
  const kept = without(theirs, without(base, mine));
  return [...kept.filter((mark) => !replaced.has(geometry(mark))), ...added];
}

export class Store extends EventTarget {
  /** What the server last said: see `editor_state` in cases/marks/views.py. */
  server;
  marks;
  refusal = "";
  #form;
  #base; // the marks as they were last saved, in this page's own spelling
  #history = [];
  #isSaving = false;
  #watching = null;

  constructor(form, state) {
    super();
    this.#form = form;
    this.server = state;
    this.marks = this.#base = state.marks.map(stored);
    // unsaved-edits.js puts back what a reload or a lapsed sign-in interrupted.
    addEventListener("pageshow", () => {
      if (!form.unsaved.value) return;
      const { base, marks } = JSON.parse(form.unsaved.value);
      this.change(merge(base, marks, this.marks));
    });
    this.#watch();
  }

  get isSaved() {
    return areSame(this.marks, this.#base);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** The server's account of a mark, with its path, if it has heard of it. */
  placed(mark) {
    return this.server.marks.find((each) => geometry(each) === geometry(mark));
  }

  change(marks, { undoable = true } = {}) {
    if (undoable) this.#history.push(this.marks);
    this.marks = marks.map(stored);
    this.#save();
  }

  undo() {
    if (this.canUndo) this.change(this.#history.pop(), { undoable: false });
  }

  #changed() {
    const { unsaved } = this.#form;
    unsaved.value = this.isSaved ? "" : JSON.stringify({ base: this.#base, marks: this.marks });
    unsaved.dispatchEvent(new Event("input", { bubbles: true }));
    this.dispatchEvent(new Event("change"));
  }

  async #save() {
    this.refusal = "";
    this.#changed();
    if (this.#isSaving) return;
    [this.#isSaving, this.#watching] = [true, null];
    clearNotice(this);
    while (!this.isSaved && !this.refusal) {
      await this.#send(this.marks);
      this.#changed();
    }
    this.#isSaving = false;
    if (this.refusal) showDismissible(this, `The marks are not saved. ${this.refusal}`);
    else this.#watch();
  }

  async #send(marks) {
    const body = new URLSearchParams({
      csrfmiddlewaretoken: this.#form.csrfmiddlewaretoken.value,
      revision: this.server.revision,
      marks: JSON.stringify(marks),
    });
    const note = "The marks are not saved yet.";
    let reply = await fetchWithRetry(this.#form.action, { method: "POST", body }, { note });
    const isStale = reply.status === 409;
    if (isStale) reply = await fetchWithRetry(this.#form.action, {}, { note });
    if (reply.status !== 200)
      this.refusal = reply.status === 404 ? "This file has been removed." : describeFailure(reply);
    else if (isStale) this.#takeIn(JSON.parse(reply.text));
    else [this.server, this.#base] = [JSON.parse(reply.text), marks];
  }

  /** Take in what another tab or person has changed. */
  #takeIn(state) {
    const theirs = state.marks.map(stored);
    const isRecut = ["first_frame", "frame_rate"].some((key) => state[key] !== this.server[key]);
    this.marks = merge(this.#base, this.marks, theirs);
    [this.server, this.#base, this.#history] = [state, theirs, []];
    const text = isRecut
      ? "The clip was trimmed or converted elsewhere. Check that your marks are on their tissue."
      : "These marks were also changed elsewhere. Those changes and yours are both here.";
    showDismissible("elsewhere", text, "warning");
    if (isRecut) this.dispatchEvent(new Event("recut"));
  }

  /** Ask for the paths until the server has worked them out. */
  async #watch() {
    const turn = Symbol();
    this.#watching = turn;
    for (let asked = 0; this.server.following; asked++) {
      await backOff(asked / 3);
      const reply = this.#watching === turn && (await fetchOnce(this.#form.action));
      if (this.#watching !== turn || [401, 403, 404].includes(reply.status)) return;
      if (reply.status !== 200) continue;
      const state = JSON.parse(reply.text);
      if (state.revision === this.server.revision) this.server = state;
      else this.#takeIn(state);
      this.#changed();
    }
  }
}
