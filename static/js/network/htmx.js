// Reports every failed htmx request, and keeps polls going. A poll is an element that replaces
// itself: hx-get with hx-trigger="load delay:…".

import { describeFailure, isSignedOut, isUncertain } from "./failures.js";
import { clearNotice, showDismissible, showNotice } from "./notices.js";
import { SIGN_IN, TIMEOUT_MS, waitToRetry } from "./requests.js";

const failuresOf = new WeakMap();

// A request that hangs would stop a poll just as a failure did. An upload may take any time.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "get") detail.timeout = TIMEOUT_MS;
});

for (const type of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(type, ({ detail: { xhr, target, requestConfig: request } }) => {
    const { status, responseText: text } = xhr;
    const reply = { status, text, type: xhr.getResponseHeader("Content-Type") };
    if (request.verb === "get") reportFailedRead(request, reply);
    else reportFailedWrite(request, reply, target);
  });
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.isError) clearNotice(detail.requestConfig.elt);
});

async function reportFailedRead({ elt: source, path }, reply) {
  const text = `This page is not up to date. ${describeFailure(reply)}`;
  if (!source.matches("[hx-trigger^=load]")) return report(source, text, reply);
  const failures = failuresOf.get(source) ?? 0;
  failuresOf.set(source, failures + 1);
  await waitToRetry(source, text, reply, failures);
  if (!source.isConnected) return clearNotice(source);
  htmx.ajax("get", path, { source }).catch(() => {}); // another failure comes here as an event
}

function reportFailedWrite({ elt: source }, reply, target) {
  const outcome = isUncertain(reply) ? "May not be saved" : "Not saved";
  // It may still hold the confirmation of an earlier change.
  if (target instanceof HTMLOutputElement) target.value = outcome;
  report(source, `${outcome}. ${describeFailure(reply)}`, reply);
}

function report(source, text, reply) {
  if (isSignedOut(reply)) showNotice(source, text, { tone: "danger", actions: SIGN_IN });
  else showDismissible(source, text);
}
