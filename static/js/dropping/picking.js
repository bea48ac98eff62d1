// Getting files, each with its path, from a drag and drop or from the pickers.

import { showDismissible } from "../network/notices.js";

/** Call `take` with a list of { path, file } whenever the user brings files to the page. */
export function onFiles(zone, take) {
  for (const button of zone.querySelectorAll("[data-pick]")) {
    const input = document.getElementById(`pick-${button.dataset.pick}`);
    button.addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      const files = [...input.files];
      input.value = ""; // so that the same folder can be chosen again
      take(files.map((file) => ({ path: file.webkitRelativePath || file.name, file })));
    });
  }

  // The whole page takes them: a browser would leave it to show a file that missed the zone.
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  const highlight = (on) => document.body.classList.toggle("dragging", on);
  addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || highlight(false));
  addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    highlight(false);
    // The items can be read only during the event.
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? filesBelow(entry) : [{ path: file.name, file }];
    });
    Promise.all(found).then(
      (lists) => take(lists.flat()),
      () => showDismissible(zone, "Part of that could not be read. Use the buttons to choose it."),
    );
  });
}

async function filesBelow(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const files = [];
  // Each call gives up to a hundred entries.
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return files;
    files.push(...(await Promise.all(entries.map(filesBelow))).flat());
  }
}
