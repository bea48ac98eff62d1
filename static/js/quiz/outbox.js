// Answers and flags stay in the browser until the server has dealt with them. Every page sends what
// its signed-in person has left here, and never anyone else's. The server takes both twice without
// harm, so tabs need not agree on which of them sends.

import { describeFailure } from "../network/failures.js";
import { clearNotice, showDismissible, showNotice, showOnNextPage } from "../network/notices.js";
import { fetchWithRetry } from "../network/requests.js";

const PREFIX = `endoquiz:outbox:${document.body.dataset.person}:`;
const CONFIRMATION_MS = 6_000;
const ROUTES = {
  answer: (item) => `/items/${item}/answer/`,
  flag: (item) => `/api/v1/items/${item}/dispute/`,
};

// What this page has begun to send, by storage key: each entry with the promise of its outcome.
const deliveries = new Map();

/**
 * Keep and send an entry: { kind: "answer" or "flag", item, body }, and for an answer its `quiz`.
 * Resolves to { item, sent, refusal, feedback }. One that the user discarded has no refusal.
 * The feedback is HTML, and comes only with a practice answer.
 */
export function send(entry) {
  const key = newKey();
  return deliver(key, entry, store(key, entry));
}

/** Resolves to the outcomes of a quiz's answers, once none is left to send. */
export function answersSent(quiz) {
  sendLeftovers();
  const answers = [...deliveries.values()].filter(({ entry }) => entry.quiz === quiz);
  return Promise.all(answers.map(({ outcome }) => outcome));
}

// Keys sort in the order given.
const newKey = () => `${PREFIX}${Date.now()}:${Math.random()}`;

function store(key, entry) {
  try {
    localStorage.setItem(key, JSON.stringify(entry));
    return true;
  } catch {
    return false; // the storage is full
  }
}

function deliver(key, entry, stored) {
  // Of two answers to a case the first must stand, and of two flags the last.
  const earlier = [...deliveries.values()].findLast((other) => other.entry.item === entry.item);
  const delivery = { entry, settled: false };
  delivery.outcome = (async () => {
    await earlier?.outcome;
    const reply = await post(entry, stored);
    localStorage.removeItem(key);
    delivery.settled = true;
    const sent = reply !== null && reply.status < 300;
    const refusal = reply && !sent ? explainRefusal(entry, reply) : "";
    return { item: entry.item, sent, refusal, feedback: sent ? reply.text : "" };
  })();
  deliveries.set(key, delivery);
  return delivery.outcome;
}

function post({ kind, item, body }, stored) {
  // The page's token and not the cookie's, so that nothing is sent in the name of a later sign-in.
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": token },
    body: JSON.stringify(body),
  };
  return fetchWithRetry(ROUTES[kind](item), request, {
    note: stored
      ? `Your ${kind} is kept on this device until it can be sent.`
      : `Your ${kind} is lost if you leave this page.`,
    holdOn: [403], // a flag, while another quiz closes its feedback
    discardable: true,
  });
}

function explainRefusal({ kind }, reply) {
  const cause = reply.status === 404 ? "Its case has been withdrawn." : describeFailure(reply);
  return `Your ${kind} was not saved. ${cause}`;
}

function sendLeftovers() {
  adoptReleaseOneAnswers();
  for (const key of Object.keys(localStorage).sort()) {
    const entry = key.startsWith(PREFIX) && JSON.parse(localStorage.getItem(key));
    if (!entry || deliveries.has(key)) continue;
    deliver(key, entry, true).then(({ sent, refusal }) => {
      if (refusal) showDismissible(key, refusal);
      if (!sent) return;
      showNotice(key, `Your earlier ${entry.kind} has now been sent.`, { tone: "success" });
      setTimeout(() => clearNotice(key), CONFIRMATION_MS);
    });
  }
}

// Release 1 filed an answer under its quiz alone. A page names only its own person's quizzes.
function adoptReleaseOneAnswers() {
  for (const element of document.querySelectorAll("[data-quiz]")) {
    const { quiz } = element.dataset;
    const oldKey = `endoquiz:unsent:${quiz}`;
    const answer = JSON.parse(localStorage.getItem(oldKey));
    if (answer && store(newKey(), { ...answer, kind: "answer", quiz }))
      localStorage.removeItem(oldKey);
  }
}

// A form that ends a quiz waits for that quiz's answers, which would be refused afterwards.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  const { quiz } = form.dataset;
  if (!quiz) return;
  sendLeftovers();
  const unsent = [...deliveries.values()].filter(
    ({ entry, settled }) => entry.quiz === quiz && !settled,
  );
  if (!unsent.length) return;
  event.preventDefault();
  showNotice(form, "The quiz will end once your answer has been sent, if you stay on this page.");
  for (const { refusal } of await Promise.all(unsent.map(({ outcome }) => outcome)))
    if (refusal) showOnNextPage(refusal);
  form.submit();
});

addEventListener("online", sendLeftovers); // of a tab that was closed meanwhile
sendLeftovers();
