// The quiz page: ask, send, show the feedback while the next clip loads, and again.

import { preload } from "../viewer/viewer.js";
import { caseViewer, clearFeedback, shortcutKey, showFeedback } from "./feedback.js";
import { fetchWithRetry, jsonPost } from "./network.js";
import { ask, hideQuestion, onDebouncedClick } from "./question.js";

const bench = document.getElementById("bench");
const status = document.getElementById("status");
const progress = document.getElementById("progress");
const isExam = "exam" in bench.dataset;

// An answer stays in the browser until the server has it, and so outlives a reload or a restart.
const UNSENT_ANSWER_KEY = `endoquiz:unsent:${bench.dataset.quiz}`;
// The item whose feedback is open, to come back to after a reload.
const OPEN_FEEDBACK_KEY = `endoquiz:reading:${bench.dataset.quiz}`;

const showStatus = (text) => {
  status.textContent = text;
};
const showOffline = () => showStatus("No connection. Trying again…");

function showPosition(position, length, answered) {
  document.getElementById("position").textContent = `Case ${position} of ${length}`;
  Object.assign(progress, { max: length, value: answered });
}

/** Like `fetchWithRetry`, but stops the page for good if the user has been signed out. */
async function fetchSignedIn(url, options, onDelay) {
  const reply = await fetchWithRetry(url, options, onDelay);
  if (reply.status !== 401) return reply;
  const link = Object.assign(document.createElement("a"), {
    href: location.href,
    textContent: "Sign in again",
  });
  status.replaceChildren("You have been signed out. No answer is lost. ", link);
  return new Promise(() => {});
}

async function fetchQuestion(onDelay) {
  const { status, text } = await fetchSignedIn(bench.dataset.nextUrl, {}, onDelay);
  if (status !== 200) return null;
  const question = JSON.parse(text);
  preload(question);
  return question;
}

async function askAndSend(question) {
  showPosition(question.position, question.length, question.position - 1);
  caseViewer.load(question);
  const unsent = { item: question.item, body: await ask(question) };
  localStorage.setItem(UNSENT_ANSWER_KEY, JSON.stringify(unsent));
  return sendAnswer(unsent);
}

/** Resolves to the item if the server took the answer. */
async function sendAnswer({ item, body }) {
  const { status, text } = await fetchSignedIn(
    `/api/v1/items/${item}/answer/`,
    jsonPost(body),
    () => {
      showStatus(
        "No connection. Your answer is kept on this device and will be sent when it returns.",
      );
    },
  );
  localStorage.removeItem(UNSENT_ANSWER_KEY);
  if (status === 200) showStatus("");
  else if (status === 404) showStatus("That case was withdrawn, so here is another.");
  else
    showStatus(
      status === 409
        ? JSON.parse(text).detail
        : "That answer was not accepted. Please give it again.",
    );
  return status === 200 ? item : null;
}

async function showFeedbackUntilNext(item, playing) {
  sessionStorage.setItem(OPEN_FEEDBACK_KEY, item);
  const { status, text } = await fetchSignedIn(`/items/${item}/feedback/`, {}, showOffline);
  if (status === 200) {
    showStatus("");
    if (document.fullscreenElement) document.exitFullscreen();
    hideQuestion();
    const verdict = showFeedback(document.createRange().createContextualFragment(text), playing);
    const { position, length } = verdict.dataset;
    showPosition(position, length, position);
    verdict.querySelector("h2").focus({ preventScroll: true });
    const next = verdict.querySelector("[data-next]");
    await new Promise((resolve) => onDebouncedClick(next, resolve));
    next.disabled = true;
  }
  sessionStorage.removeItem(OPEN_FEEDBACK_KEY);
}

document.addEventListener("keydown", (event) => {
  const key = shortcutKey(event);
  // Enter stays with a focused control, though not with one that a tap or click left focused.
  const isNext =
    key === "n" ||
    (key === "enter" && !event.target.closest("a, summary, button:not([data-example])"));
  if (isNext) bench.querySelector("[data-next]")?.click();
});

async function run() {
  const unsent = JSON.parse(localStorage.getItem(UNSENT_ANSWER_KEY));
  let answered = unsent ? await sendAnswer(unsent) : sessionStorage.getItem(OPEN_FEEDBACK_KEY);
  for (let playing = false; ; playing = true) {
    let waiting = !answered || isExam;
    let delayed = false;
    const nextQuestion = fetchQuestion(() => {
      delayed = true;
      if (waiting) showOffline();
    });
    if (!waiting) await showFeedbackUntilNext(answered, playing);
    waiting = true;
    if (delayed) showOffline();
    const question = await nextQuestion;
    if (!question) break;
    if (delayed) showStatus("");
    clearFeedback();
    scrollTo(0, 0);
    answered = await askAndSend(question);
  }
  location.reload();
}

run();
