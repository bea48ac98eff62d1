// Requests that outlast a dropped connection or a restarting server.

const TIMEOUT_MS = 20_000;
const LONGEST_PAUSE_MS = 8_000;

export function jsonPost(body) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  return {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": token },
    body: JSON.stringify(body),
  };
}

/**
 * Repeat a request until the server has dealt with it, calling `onDelay` after each failure.
 * Resolves to its status and text; the status is 401 if the user has to sign in again.
 */
export async function fetchWithRetry(url, options = {}, onDelay = () => {}) {
  for (let pause = 500; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const reply = await fetchOnce(url, options);
    if (reply && reply.status < 500) return reply;
    onDelay();
    await sleepUnlessReconnected(pause);
  }
}

async function fetchOnce(url, options) {
  try {
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
    // A page redirects to the sign-in form, and a stale CSRF token gets 403.
    const signedOut = response.redirected || response.status === 403;
    return { status: signedOut ? 401 : response.status, text: await response.text() };
  } catch {
    return null;
  }
}

function sleepUnlessReconnected(milliseconds) {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(milliseconds);
    signal.addEventListener("abort", resolve);
    addEventListener("online", resolve, { signal });
  });
}
