// What a failed request means to the user, and whether repeating it can help.
// A reply is { status, type, text }. Its status is 0 if the server never answered.

const NO_REPLY = [0, 502, 504]; // the last two are a proxy's
const TRANSIENT = [...NO_REPLY, 408, 429, 503];

/** Whether the same request may succeed shortly, without anyone doing anything. */
export const isTransient = ({ status }) => TRANSIENT.includes(status);

/** Whether the server may have done what was asked all the same. */
export const isUncertain = ({ status }) => NO_REPLY.includes(status) || status === 500;

// Every sign-in changes the CSRF token, so a page from an earlier one is refused.
export const isSignedOut = (reply) =>
  reply.status === 401 || (reply.status === 403 && serverMessage(reply).startsWith("CSRF Failed"));

/** The cause, in the server's own words where it gave any. */
export function describeFailure(reply) {
  if (isSignedOut(reply)) return "You have been signed out.";
  if (reply.status === 0) return "No connection.";
  if (NO_REPLY.includes(reply.status)) return "The server is not answering.";
  return serverMessage(reply) || `The server replied with error ${reply.status}.`;
}

function serverMessage({ type, text }) {
  if (type?.startsWith("text/html")) {
    const page = new DOMParser().parseFromString(text, "text/html");
    return page.querySelector("main [role=alert], .errorlist")?.textContent.trim() ?? "";
  }
  try {
    // Either { detail } or the errors of each field.
    const body = JSON.parse(text);
    return String(body.detail ?? Object.values(body).flat().join(" "));
  } catch {
    return "";
  }
}
