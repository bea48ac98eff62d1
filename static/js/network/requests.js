// Requests that outlast a dropped connection or a restarting server.

import { keepEdits } from "../unsaved-edits.js";
import { describeFailure, isSignedOut, isTransient } from "./failures.js";
import { clearNotice, showNotice } from "./notices.js";

export const TIMEOUT_MS = 20_000;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 8_000;

/** Resolves to a reply, as failures.js describes it. Never rejects. */
export async function fetchOnce(url, options = {}) {
  try {
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
    // A page's address redirects to the sign-in form.
    const status = response.redirected ? 401 : response.status;
    return { status, type: response.headers.get("Content-Type"), text: await response.text() };
  } catch {
    return { status: 0 };
  }
}

/**
 * Repeat a request until the server has met or refused it, and resolve to that reply. Meanwhile a
 * notice gives the cause, followed by `note`. `holdOn` lists refusals that the user may try again.
 * With `discardable`, the user may give up, which resolves to null.
 */
export async function fetchWithRetry(url, options, { note, holdOn = [], discardable } = {}) {
  const key = Symbol(url);
  try {
    for (let failures = 0; ; failures++) {
      let reply = await fetchOnce(url, options);
      // An erasure under a request gives 409 once. The second reply says how things now stand.
      if (reply.status === 409) reply = await fetchOnce(url, options);
      const unsettled = isTransient(reply) || isSignedOut(reply) || reply.status >= 500;
      if (!unsettled && !holdOn.includes(reply.status)) return reply;
      const text = [describeFailure(reply), note].filter(Boolean).join(" ");
      if (!(await waitToRetry(key, text, reply, failures, discardable))) return null;
    }
  } finally {
    clearNotice(key);
  }
}

/**
 * Show a failure, and resolve to true when it is time to try again: after a pause if the failure is
 * transient, and otherwise when the user asks. Resolves to false if they discard the request.
 */
export async function waitToRetry(key, text, reply, failures, discardable = false) {
  if (isTransient(reply)) {
    showNotice(key, `${text} Trying again…`);
    await backOff(failures);
    return true;
  }
  const again = await new Promise((resolve) => {
    const actions = { "Try again": () => resolve(true) };
    if (discardable) actions.Discard = () => resolve(false);
    showNotice(key, text, { tone: "danger", actions: isSignedOut(reply) ? SIGN_IN : actions });
  });
  clearNotice(key);
  return again;
}

// Asking for the page again leads through the sign-in form, if that is still needed, and back.
export const SIGN_IN = {
  "Sign in again": () => {
    keepEdits();
    location.assign(location.pathname + location.search);
  },
};

/** Wait the longer the more `failures` came before, but not once the connection is back. */
export function backOff(failures) {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS));
    signal.addEventListener("abort", resolve);
    addEventListener("online", resolve, { signal });
  });
}
