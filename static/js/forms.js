// Behaviour that any form can ask for with a data attribute.

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (!event.defaultPrevented)
    form.querySelector("[data-while-sending]")?.removeAttribute("hidden");
});

// Say that files are too large before they have spent minutes on the network.
document.addEventListener("change", ({ target }) => {
  const limit = Number(target.dataset.maxBytes);
  if (!limit) return;
  const total = [...target.files].reduce((sum, file) => sum + file.size, 0);
  const message = `These files come to more than ${Math.floor(limit / 2 ** 20)} MiB.`;
  target.setCustomValidity(total > limit ? message : "");
  target.reportValidity();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-select]")) target.select();
  if (target.closest("[data-print]")) print();
});
