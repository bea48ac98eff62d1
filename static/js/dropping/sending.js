// Sending files one by one, a few at a time, until each has arrived or been refused.

import { describeFailure, isSignedOut, isTransient } from "../network/failures.js";
import { clearNotice, showDismissible } from "../network/notices.js";
import { fetchWithRetry, waitToRetry } from "../network/requests.js";

const AT_ONCE = 3;
const STALLED_MS = 60_000;
const HEADERS = {
  "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value,
  "HX-Request": "true", // a lapsed sign-in then gives 401, not a redirect
};

/** Post fields, or with none only read. Resolves to the JSON reply, or shows why there is none. */
export async function request(url, fields, note = "") {
  const body = fields && new URLSearchParams(fields);
  const reply = await fetchWithRetry(
    url,
    { method: body ? "POST" : "GET", body, headers: HEADERS },
    { note },
  );
  if (reply.status === 200) return JSON.parse(reply.text);
  const gone = reply.status === 404 && "These files have been discarded, or have expired.";
  showDismissible("refused", gone || describeFailure(reply));
  return null;
}

let queue = Promise.resolve();

/** Send those of `found` that the server lacks. Resolves to { page, refusal }, or to null. */
export function sendFiles(zone, found) {
  queue = queue.then(async () => {
    const panel = zone.querySelector("[data-sending]");
    const hold = (event) => event.preventDefault();
    addEventListener("beforeunload", hold);
    try {
      return await send(zone, found.filter(isVisible), panel);
    } finally {
      removeEventListener("beforeunload", hold);
      panel.hidden = true;
    }
  });
  return queue;
}

const isVisible = ({ path }) => !/(^|\/)\./.test(path);

async function send(zone, found, panel) {
  clearNotice("refused");
  const limit = Number(zone.dataset.maxFiles);
  if (found.length > limit) {
    const [count, most] = [found.length, limit].map((number) => number.toLocaleString("en"));
    showDismissible(
      "refused",
      `That is ${count} files, and the limit is ${most}. Drop it in parts.`,
    );
    return null;
  }
  const [bar, status] = panel.children;
  bar.removeAttribute("value");
  status.textContent = "Asking which files are needed…";
  panel.hidden = false;
  const lines = found.map(({ path, file }) => `${file.size} ${path.replaceAll("\n", " ")}`);
  const drop = await request(zone.dataset.url, { files: lines.join("\n") });
  if (!drop) return null;

  const wanted = Object.entries(drop.wanted).map(([at, url]) => ({ ...found[at], url, sent: 0 }));
  const waiting = [...wanted];
  const refusals = [];
  let done = 0;
  bar.max = wanted.reduce((sum, { file }) => sum + file.size, 0) || 1;
  const show = () => {
    bar.value = wanted.reduce((sum, { sent }) => sum + sent, 0);
    const doing = bar.value < bar.max ? "Keep this page open." : "The server is unpacking them.";
    status.textContent = `${done} of ${wanted.length} files sent. ${doing}`;
  };
  const work = async () => {
    while (waiting.length) {
      const item = waiting.shift();
      const refusal = await sendOne(item, show, () => waiting.splice(0));
      if (refusal) refusals.push(`${item.path}: ${refusal}`);
      item.sent = item.file.size;
      done++;
      show();
    }
  };
  show();
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return { page: drop.page, refusal: refusals[0] };
}

/** Resolves to nothing once the file has arrived, or else to why it cannot. */
async function sendOne(item, show, giveUpAll) {
  try {
    for (let failures = 0; ; failures++) {
      const reply = await upload(item, show);
      if (reply.status === 204) return null;
      // A file that was moved or changed fails just as a lost connection does.
      if (reply.status === 0 && !(await isReadable(item.file))) return "It can no longer be read.";
      if (reply.status === 409) giveUpAll();
      const mayPass = isTransient(reply) || isSignedOut(reply) || reply.status >= 500;
      if (!mayPass) return describeFailure(reply);
      const text = `${describeFailure(reply)} The files that have arrived are kept.`;
      if (!(await waitToRetry(item, text, reply, failures, true))) return describeFailure(reply);
    }
  } finally {
    clearNotice(item);
  }
}

const isReadable = (file) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(Boolean, () => false);

// Only XMLHttpRequest reports an upload's progress.
function upload(item, show) {
  return new Promise((resolve) => {
    const xhr = new XMLHttpRequest();
    let stalled = setTimeout(() => xhr.abort(), STALLED_MS);
    xhr.upload.onprogress = ({ loaded, total }) => {
      clearTimeout(stalled);
      // Once it has everything, the server may take minutes over a zip.
      stalled = setTimeout(() => xhr.abort(), loaded < total ? STALLED_MS : 15 * STALLED_MS);
      item.sent = loaded;
      show();
    };
    xhr.onloadend = () => {
      clearTimeout(stalled);
      const type = xhr.getResponseHeader("Content-Type");
      resolve({ status: xhr.status, type, text: xhr.responseText });
    };
    xhr.open("POST", item.url);
    const headers = { ...HEADERS, "Content-Type": "application/octet-stream" };
    for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
    xhr.send(item.file);
  });
}
