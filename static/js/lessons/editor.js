// Choosing a page's cases from thumbnails. The form's `cases` field holds their ids, in order.

const form = document.querySelector("#page-form");
const field = form.elements.cases;
const most = Number(form.dataset.most);
const chosen = () => field.value.match(/\d+/g) ?? [];

function showChoice() {
  const ids = chosen();
  for (const tile of document.querySelectorAll("[data-case]")) {
    const isChosen = ids.includes(tile.dataset.case);
    tile.setAttribute("aria-pressed", isChosen);
    tile.disabled = !isChosen && ids.length >= most;
  }
  document.querySelector("#tally").textContent = `${ids.length} chosen, of at most ${most}`;
}

function choose(ids) {
  field.value = ids.join(",");
  field.dispatchEvent(new Event("input", { bubbles: true }));
  showChoice();
}

document.addEventListener("click", ({ target }) => {
  const { case: picked, remove, earlier } = target.closest("button")?.dataset ?? {};
  const ids = chosen();
  if (picked && !ids.includes(picked)) choose([...ids, picked]);
  else if (picked || remove) choose(ids.filter((id) => id !== (picked ?? remove)));
  else if (ids.indexOf(earlier) > 0) {
    const place = ids.indexOf(earlier);
    ids.splice(place - 1, 2, earlier, ids[place - 1]);
    choose(ids);
  }
});

// Unsaved edits are restored, and discarded, without an input event.
function refresh() {
  showChoice();
  document.querySelector("#preview").dispatchEvent(new Event("refresh"));
}
window.addEventListener("pageshow", () => setTimeout(refresh));
form.addEventListener("reset", () => setTimeout(refresh));
document.addEventListener("htmx:afterSettle", showChoice);
