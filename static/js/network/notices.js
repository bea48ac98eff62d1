// The notices at the top of every page, which stay in view. Each has a key, by which it is replaced.

import { element } from "../elements.js";

const region = document.getElementById("notices");
const notices = new Map();
const CARRIED_KEY = `endoquiz:notices:${document.body.dataset.person}`;

/** Show a notice, with a button for each of `actions`: functions by label. */
export function showNotice(key, text, { tone = "warning", actions = {} } = {}) {
  const notice = notices.get(key) ?? document.createElement("div");
  notices.set(key, notice);
  // A request that keeps failing is announced to a screen reader only once.
  if (notice.firstChild?.textContent === text) return;
  const buttons = Object.entries(actions).map(([label, onclick]) =>
    element("button", { type: "button", className: "button small", textContent: label, onclick }),
  );
  notice.className = `notice row ${tone}`;
  notice.replaceChildren(element("span", { textContent: text }), ...buttons);
  region.append(notice);
  hideRepeats();
}

/** Show a notice until the user closes it. */
export function showDismissible(key, text, tone = "danger") {
  showNotice(key, text, { tone, actions: { Close: () => clearNotice(key) } });
}

export function clearNotice(key) {
  notices.get(key)?.remove();
  notices.delete(key);
  hideRepeats();
}

/** Show a notice on the next page of this tab, as this one is about to be left. */
export function showOnNextPage(text) {
  sessionStorage.setItem(CARRIED_KEY, JSON.stringify([...carried(), text]));
}

const carried = () => JSON.parse(sessionStorage.getItem(CARRIED_KEY)) ?? [];

// One outage fails every request of a page.
function hideRepeats() {
  const seen = new Set();
  for (const notice of region.children) {
    notice.hidden = seen.has(notice.textContent);
    seen.add(notice.textContent);
  }
}

for (const text of carried()) showDismissible(text, text);
sessionStorage.removeItem(CARRIED_KEY);
