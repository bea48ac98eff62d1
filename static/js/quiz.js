// The quiz page: ask, send, show the feedback while the next clip loads, and again.

import { caseViewer, clearFeedback, shortcut, showFeedback } from "./quiz-feedback.js";
import { insist, post } from "./quiz-network.js";
import { ask, hideQuestion, onPress } from "./quiz-question.js";
import { preload } from "./viewer.js";

const bench = document.getElementById("bench");
const status = document.getElementById("status");
const progress = document.getElementById("progress");
const isExam = "exam" in bench.dataset;

// An answer stays in the browser until the server has it, and so outlives a reload or a restart.
const UNSENT = `endoquiz:unsent:${bench.dataset.quiz}`;
// The item whose feedback is open, to come back to after a reload.
const READING = `endoquiz:reading:${bench.dataset.quiz}`;

const say = (text) => { status.textContent = text; };
const sayOffline = () => say("No connection. Trying again…");

function showPosition(position, length, answered) {
  document.getElementById("position").textContent = `Case ${position} of ${length}`;
  Object.assign(progress, { max: length, value: answered });
}

/** Like `insist`, but stops the page for good if the user has been signed out. */
async function request(url, options, onDelay) {
  const reply = await insist(url, options, onDelay);
  if (reply.status !== 401) return reply;
  const link = Object.assign(document.createElement("a"), { href: location.href, textContent: "Sign in again" });
  status.replaceChildren("You have been signed out. No answer is lost. ", link);
  return new Promise(() => {});
}

async function fetchQuestion(onDelay) {
  const { status, text } = await request(bench.dataset.nextUrl, {}, onDelay);
  if (status !== 200) return null;
  const question = JSON.parse(text);
  preload(question);
  return question;
}

async function answer(question) {
  showPosition(question.position, question.length, question.position - 1);
  caseViewer.load(question);
  const unsent = { item: question.item, body: await ask(question) };
  localStorage.setItem(UNSENT, JSON.stringify(unsent));
  return send(unsent);
}

/** Resolves to the item if the server took the answer. */
async function send({ item, body }) {
  const { status, text } = await request(`/api/v1/items/${item}/answer/`, post(body), () => {
    say("No connection. Your answer is kept on this device and will be sent when it returns.");
  });
  localStorage.removeItem(UNSENT);
  if (status === 200) say("");
  else if (status === 404) say("That case was withdrawn, so here is another.");
  else say(status === 409 ? JSON.parse(text).detail : "That answer was not accepted. Please give it again.");
  return status === 200 ? item : null;
}

async function read(item, playing) {
  sessionStorage.setItem(READING, item);
  const { status, text } = await request(`/items/${item}/feedback/`, {}, sayOffline);
  if (status === 200) {
    say("");
    if (document.fullscreenElement) document.exitFullscreen();
    hideQuestion();
    const verdict = showFeedback(document.createRange().createContextualFragment(text), playing);
    const { position, length } = verdict.dataset;
    showPosition(position, length, position);
    verdict.querySelector("h2").focus({ preventScroll: true });
    const next = verdict.querySelector("[data-next]");
    await new Promise((resolve) => onPress(next, resolve));
    next.disabled = true;
  }
  sessionStorage.removeItem(READING);
}

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  // Enter stays with a focused control, though not with one that a tap or click left focused.
  const isNext = key === "n" || (key === "enter" && !event.target.closest("a, summary, button:not([data-example])"));
  if (isNext) bench.querySelector("[data-next]")?.click();
});

async function run() {
  const unsent = JSON.parse(localStorage.getItem(UNSENT));
  let answered = unsent ? await send(unsent) : sessionStorage.getItem(READING);
  for (let playing = false; ; playing = true) {
    let waiting = !answered || isExam;
    let delayed = false;
    const coming = fetchQuestion(() => {
      delayed = true;
      if (waiting) sayOffline();
    });
    if (!waiting) await read(answered, playing);
    waiting = true;
    if (delayed) sayOffline();
    const question = await coming;
    if (!question) break;
    if (delayed) say("");
    clearFeedback();
    scrollTo(0, 0);
    answered = await answer(question);
  }
  location.reload();
}

run();
