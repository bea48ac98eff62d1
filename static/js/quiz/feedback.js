// Shows the feedback on an answer beside the case.

import { showDismissible } from "../network/notices.js";
import { readClip, viewerOf } from "../viewer/viewer.js";
import { send } from "./outbox.js";

const bench = document.getElementById("bench");
const verdictSlot = document.getElementById("verdict");
const truth = document.getElementById("truth");
export const caseViewer = viewerOf(document.getElementById("case"));

/** Returns the verdict. A case that is already `playing` carries on undisturbed. */
export function showFeedback(fragment, playing = false) {
  const verdict = fragment.querySelector("[data-verdict]");
  const clip = readClip(verdict);
  verdictSlot.append(verdict);
  bench.append(fragment);
  truth.replaceChildren(verdict.querySelector("[data-truth] > *").cloneNode(true));
  if (playing) caseViewer.update(clip);
  else caseViewer.load(clip);
  showInViewerOnClick(verdict, "[data-key-frame]", () => caseViewer.act("key"));
  showInViewerOnClick(verdict, "[data-show-file]", ({ showFile }) =>
    caseViewer.showFile(showFile - 1),
  );
  verdict.querySelector("[data-flag]").addEventListener("submit", submitFlag);
  for (const tile of exampleTiles()) tile.addEventListener("click", () => compareWith(tile));
  exampleTiles()[0]?.click();
  return verdict;
}

// On a phone the viewer lies below the verdict.
function showInViewerOnClick(verdict, selector, show) {
  for (const button of verdict.querySelectorAll(selector)) {
    button.addEventListener("click", (event) => {
      show(button.dataset);
      document.getElementById("case").scrollIntoView({ block: "nearest" });
      if (event.detail) button.blur(); // so that Enter goes on to the next case
    });
  }
}

export function clearFeedback() {
  const comparison = bench.querySelector("[data-compare]");
  if (comparison) viewerOf(comparison).load();
  for (const part of bench.querySelectorAll(".bench-compare, .bench-examples, .verdict"))
    part.remove();
  truth.replaceChildren();
}

/** The key, unless it is meant for the browser or a text field, or is being held down. */
export function shortcutKey(event) {
  const taken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("textarea");
  // By position, since some layouts need Shift for digits.
  return taken || event.repeat
    ? ""
    : (event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.toLowerCase());
}

const exampleTiles = () => [...bench.querySelectorAll("[data-example]")];

function compareWith(chosen) {
  for (const tile of exampleTiles()) tile.setAttribute("aria-pressed", tile === chosen);
  const title = Object.assign(document.createElement("strong"), {
    textContent: chosen.dataset.title,
  });
  const label = chosen.querySelector(".badge").cloneNode(true);
  bench.querySelector("[data-compare-caption]").replaceChildren(title, label);
  viewerOf(bench.querySelector("[data-compare]")).load(readClip(chosen));
}

async function submitFlag(event) {
  event.preventDefault();
  const form = event.target;
  const output = form.querySelector("output");
  output.value = "Not sent yet…";
  // The API refuses NUL and halves of surrogate pairs, which pasted text can hold unseen.
  const body = { comment: form.comment.value.replace(/[\0\p{Cs}]/gu, "") };
  const { sent, refusal } = await send({ kind: "flag", item: form.dataset.flag, body });
  output.value = sent ? "Sent. Thank you." : refusal || "Not sent.";
  // The trainee may have gone on to the next case.
  if (refusal && !form.isConnected) showDismissible(form, refusal);
}

addEventListener("online", () => {
  for (const poster of bench.querySelectorAll("[data-example] img"))
    if (!poster.naturalWidth) poster.replaceWith(poster.cloneNode());
});

document.addEventListener("keydown", (event) => exampleTiles()[shortcutKey(event) - 1]?.click());
