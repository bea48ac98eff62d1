// Shows the feedback on an answer beside the case.

import { showDismissible } from "../network/notices.js";
import { readClip, viewerOf } from "../viewer/viewer.js";
import { send } from "./outbox.js";
import { shortcutKey } from "./presses.js";

const bench = document.getElementById("bench");
const verdictSlot = document.getElementById("verdict");
const caseSlot = document.getElementById("case");
export const caseViewer = viewerOf(caseSlot);

let shownParts = [];

/** Returns the verdict. A case that is already `playing` carries on undisturbed. */
export function showFeedback(fragment, playing = false) {
  shownParts = [...fragment.children];
  const verdict = fragment.querySelector("[data-verdict]");
  const clip = readClip(verdict);
  verdictSlot.append(verdict);
  caseSlot.prepend(fragment.querySelector(".case-caption"));
  bench.append(fragment);
  if (playing) caseViewer.update(clip);
  else caseViewer.load(clip);
  showOnClick("[data-key-frame]", "#case", () => caseViewer.act("key"));
  showOnClick("[data-show-file]", "#case", (button) =>
    caseViewer.showFile(button.dataset.showFile - 1),
  );
  showOnClick("[data-example]", "[data-compare]", compareWith);
  bench.querySelector("[data-flag]").addEventListener("submit", submitFlag);
  // The case itself shows the truth, so begin with what it was, or could be, taken for.
  const first = bench.querySelector("[data-example=other]") ?? exampleTiles()[0];
  if (first) compareWith(first);
  return verdict;
}

// On a phone the viewer may be off the screen.
function showOnClick(selector, viewer, show) {
  for (const button of bench.querySelectorAll(selector)) {
    button.addEventListener("click", (event) => {
      show(button);
      bench.querySelector(viewer).scrollIntoView({ block: "nearest" });
      if (event.detail) button.blur(); // so that Enter goes on to the next case
    });
  }
}

export function clearFeedback() {
  const comparison = bench.querySelector("[data-compare]");
  if (comparison) viewerOf(comparison).load();
  for (const part of shownParts.splice(0)) part.remove();
}

const exampleTiles = () => [...bench.querySelectorAll("[data-example]")];

function compareWith(chosen) {
  for (const tile of exampleTiles()) tile.setAttribute("aria-pressed", tile === chosen);
  const caption = chosen.querySelectorAll("[data-title], [data-diagnosis] > *");
  bench
    .querySelector("[data-compare-caption]")
    .replaceChildren(...[...caption].map((part) => part.cloneNode(true)));
  bench
    .querySelector("[data-compare-note]")
    .replaceChildren(chosen.nextElementSibling.content.cloneNode(true));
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
