// The quiz page: ask, send, show the feedback while the next clip loads, and again.

import { describeFailure } from "../network/failures.js";
import { showOnNextPage } from "../network/notices.js";
import { fetchWithRetry } from "../network/requests.js";
import { preload } from "../viewer/media-elements.js";
import { caseViewer, clearFeedback, showFeedback } from "./feedback.js";
import { answersSent, send } from "./outbox.js";
import { holdRepeat, shortcutKey } from "./presses.js";
import { ask, hideQuestion } from "./question.js";

const bench = document.getElementById("bench");
const status = document.getElementById("status");
const progress = document.getElementById("progress");
const { quiz, nextUrl } = bench.dataset;
const isExam = "exam" in bench.dataset;

// The item whose feedback is open, to come back to after a reload.
const OPEN_FEEDBACK_KEY = `endoquiz:reading:${quiz}`;

const showStatus = (text) => {
  status.textContent = text;
};

function showPosition(position, length, answered) {
  document.getElementById("position").textContent = `Case ${position} of ${length}`;
  Object.assign(progress, { max: length, value: answered });
}

/** Resolves to { question }, to { gone: true }, or to neither once the quiz is over. */
async function fetchNext() {
  const { status, text } = await fetchWithRetry(nextUrl, {}, { holdOn: [400, 403, 409] });
  if (status !== 200) return { gone: status === 404 };
  return { question: JSON.parse(text) };
}

async function preloadNext() {
  const next = await fetchNext();
  if (next.question) preload(next.question);
  return next;
}

/** Resolves to { item, feedback } if the server took an answer to it. */
async function askAndSend(question) {
  showPosition(question.position, question.length, question.position - 1);
  caseViewer.load(question);
  const asking = new AbortController();
  const body = await Promise.race([ask(question), whenWithdrawn(question, asking.signal)]);
  asking.abort();
  if (!body) {
    showStatus("That case is no longer being asked.");
    return null;
  }
  const outcome = await send({ kind: "answer", quiz, item: question.item, body });
  showStatus(outcome.refusal);
  return outcome.sent ? outcome : null;
}

// A case that cannot be shown cannot be answered, so the quiz must find out by itself that it went.
function whenWithdrawn({ item }, signal) {
  return new Promise((resolve) => {
    const check = async () => {
      if ((await fetchNext()).question?.item !== item) resolve(null);
    };
    document.getElementById("case").addEventListener("viewer:refused", check, { signal });
  });
}

async function showFeedbackUntilNext({ item, feedback }, playing) {
  sessionStorage.setItem(OPEN_FEEDBACK_KEY, item);
  const reply = feedback
    ? { status: 200, text: feedback }
    : await fetchWithRetry(`/items/${item}/feedback/`);
  if (reply.status === 200) {
    hideQuestion();
    const fragment = document.createRange().createContextualFragment(reply.text);
    const verdict = showFeedback(fragment, playing);
    const { position, length } = verdict.dataset;
    showPosition(position, length, position);
    verdict.querySelector("h2").focus({ preventScroll: true });
    const next = verdict.querySelector("[data-next]");
    scrollTo(0, 0);
    holdRepeat();
    await new Promise((resolve) => next.addEventListener("click", resolve));
    next.disabled = true;
  } else {
    const cause = reply.status === 404 ? "Its case has been withdrawn." : describeFailure(reply);
    showStatus(`There is no feedback on your last answer. ${cause}`);
  }
  sessionStorage.removeItem(OPEN_FEEDBACK_KEY);
}

function showGone() {
  clearFeedback();
  caseViewer.load();
  for (const part of [bench, progress, document.querySelector("form[data-quiz]")])
    part.hidden = true;
  const gone = document.getElementById("gone");
  gone.hidden = false;
  gone.querySelector("h2").focus();
}

document.addEventListener("keydown", (event) => {
  const key = shortcutKey(event);
  // Enter stays with a focused control, though not with one that a tap or click left focused.
  const isNext =
    key === "n" ||
    (key === "enter" && !event.target.closest("a, summary, button:not([data-example])"));
  if (isNext) document.querySelector("[data-next]")?.click();
});

async function run() {
  const leftovers = await answersSent(quiz);
  let refusal = leftovers.at(-1)?.refusal; // which the outbox shows on this page
  const reading = sessionStorage.getItem(OPEN_FEEDBACK_KEY);
  let answered = leftovers.findLast(({ sent }) => sent) ?? (reading && { item: reading });
  for (let playing = false; ; playing = true) {
    const next = preloadNext();
    if (answered && !isExam) await showFeedbackUntilNext(answered, playing);
    const { question, gone } = await next;
    if (gone) return showGone();
    if (!question) break;
    clearFeedback();
    scrollTo(0, 0);
    answered = await askAndSend(question);
    refusal = "";
  }
  const lastWord = status.textContent || refusal;
  if (lastWord) showOnNextPage(lastWord);
  scrollTo(0, 0); // or the summary would open where the feedback was left
  location.reload();
}

run();
