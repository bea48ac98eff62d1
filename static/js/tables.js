// Stacks the rows of a table that does not fit a small screen. See the top of components.css.
const SMALL_SCREEN = matchMedia("screen and (max-width: 56rem)");
const TABLES = ".table:not(.matrix) > table";
const MAX_SQUEEZE = 1.7; // a table that wraps more than this is hard to read, even if it fits
const MEDIUM_TEXT = 16;
const LONG_TEXT = 30;

const textOf = (cell) => cell.textContent.replace(/\s+/g, " ").trim();

// Each column's heading, joined with those that span it. One meant for screen readers is left out.
function columnHeadings(table) {
  const grid = [...table.tHead.rows].map(() => []);
  for (const [top, row] of [...table.tHead.rows].entries()) {
    let left = 0;
    for (const cell of row.cells) {
      while (grid[top][left] !== undefined) left++;
      const shown = cell.cloneNode(true);
      for (const unseen of shown.querySelectorAll(".visually-hidden, [aria-hidden]"))
        unseen.remove();
      for (const lineBreak of shown.querySelectorAll("br")) lineBreak.replaceWith(" ");
      for (const line of grid.slice(top, top + cell.rowSpan)) {
        for (let step = 0; step < cell.colSpan; step++) line[left + step] = textOf(shown);
      }
    }
  }
  return grid[0].map((_, column) =>
    [...new Set(grid.map((line) => line[column]).filter(Boolean))].join(": "),
  );
}

function sizeOf(cell, label) {
  if (cell.matches("th:first-of-type")) return "title";
  const length = textOf(cell).length;
  if (!length && !cell.querySelector("img, input, select, button, progress")) return "empty";
  if (!label || cell.colSpan > 1 || cell.querySelector("select, input[type=text]")) return "long";
  return length > LONG_TEXT ? "long" : length > MEDIUM_TEXT ? "medium" : "short";
}

function labelCells(table) {
  const headings = columnHeadings(table);
  // Some browsers take a table that is not laid out as one for plain text.
  table.setAttribute("role", "table");
  for (const row of table.rows) {
    row.setAttribute("role", "row");
    const isHeading = row.parentElement === table.tHead;
    let column = 0;
    for (const cell of row.cells) {
      const header = isHeading ? "columnheader" : "rowheader";
      cell.setAttribute("role", cell.matches("th") ? header : "cell");
      if (isHeading) continue;
      const label = cell.colSpan === 1 && headings[column];
      cell.dataset.size = sizeOf(cell, label);
      if (label && cell.dataset.size !== "title") cell.dataset.label = label;
      column += cell.colSpan;
    }
  }
}

function fits(table) {
  const box = table.parentElement;
  if (box.scrollWidth > box.clientWidth + 1) return false;
  if (table.rows[0].cells.length < 4) return true;
  box.classList.add("is-measured");
  const unwrapped = table.offsetWidth;
  box.classList.remove("is-measured");
  return unwrapped <= box.clientWidth * MAX_SQUEEZE;
}

function arrange(root = document) {
  for (const table of root.querySelectorAll(TABLES)) {
    table.parentElement.classList.remove("is-stacked");
    if (!SMALL_SCREEN.matches || !table.tHead?.rows.length || fits(table)) continue;
    labelCells(table);
    table.parentElement.classList.add("is-stacked");
  }
}

// A phone also reports a resize when its address bar slides away.
let width = innerWidth;
window.addEventListener("resize", () => {
  if (innerWidth !== width) arrange();
  width = innerWidth;
});
document.addEventListener("toggle", ({ target }) => arrange(target), { capture: true });
new MutationObserver((changes) => {
  const added = changes.flatMap(({ addedNodes }) => [...addedNodes]);
  if (added.some((node) => node.matches?.("tr, td") || node.querySelector?.("tr"))) arrange();
}).observe(document.body, { childList: true, subtree: true });
arrange();
