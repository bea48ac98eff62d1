// Stacks the rows of a table that does not fit a small screen. See the top of components.css.
const SMALL_SCREEN = matchMedia("screen and (max-width: 56rem)");
const TABLES = ".table:not(.matrix) > table";
const MAX_SQUEEZE = 1.3; // a table that wraps more than this is hard to read, even if it fits

const textOf = (cell) => cell.textContent.replace(/\s+/g, " ").trim();

// Each column's heading, without text for screen readers. Where two are equal, with those above.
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
  return grid.at(-1).map((own, column, all) => {
    if (all.indexOf(own) === all.lastIndexOf(own)) return own;
    return [...new Set(grid.map((line) => line[column]).filter(Boolean))].join(": ");
  });
}

function kindOf(cell) {
  if (cell.matches("th:first-of-type")) return "title";
  const hasContent = textOf(cell) || cell.querySelector("img, input, select, button, progress");
  return hasContent ? "value" : "empty";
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
      cell.dataset.cell = kindOf(cell);
      if (label && cell.dataset.cell !== "title") cell.dataset.label = label;
      column += cell.colSpan;
    }
  }
}

// Returns what `measure` finds while no line of the table wraps.
function unwrapped(table, measure) {
  table.parentElement.classList.add("is-measured");
  const found = measure();
  table.parentElement.classList.remove("is-measured");
  return found;
}

function fits(table) {
  const box = table.parentElement;
  if (box.scrollWidth > box.clientWidth + 1) return false;
  if (table.rows[0].cells.length < 4) return true;
  return unwrapped(table, () => table.offsetWidth) <= box.clientWidth * MAX_SQUEEZE;
}

// Each cell keeps its column's width, so that all rows break at the same places.
function keepColumnWidths(table) {
  const cells = [...table.querySelectorAll("td")];
  const widths = unwrapped(table, () => cells.map((cell) => cell.offsetWidth));
  for (const [at, cell] of cells.entries()) {
    cell.style.setProperty("--column-width", widths[at] ? `${widths[at] + 1}px` : "auto");
  }
}

function arrange(root = document) {
  for (const table of root.querySelectorAll(TABLES)) {
    table.parentElement.classList.remove("is-stacked");
    if (!SMALL_SCREEN.matches || !table.tHead?.rows.length || fits(table)) continue;
    labelCells(table);
    keepColumnWidths(table);
    table.parentElement.classList.add("is-stacked");
  }
}

// A phone also reports a resize when its address bar slides away.
let width = innerWidth;
window.addEventListener("resize", () => {
  if (innerWidth !== width) arrange();
  width = innerWidth;
});
// A table in a closed <details> could not be measured.
document.addEventListener("toggle", ({ target }) => arrange(target), { capture: true });
new MutationObserver((changes) => {
  const added = changes.flatMap(({ addedNodes }) => [...addedNodes]);
  if (added.some((node) => node.matches?.("tr, td") || node.querySelector?.("tr"))) arrange();
}).observe(document.body, { childList: true, subtree: true });
arrange();
