// A running total of what has been ticked for an exam.

const form = document.querySelector("[data-exam-patients]");
const pluralize = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function showTotal() {
  const ticked = [...form.querySelectorAll("[name=patients]:checked")];
  const cases = ticked.reduce((sum, box) => sum + Number(box.dataset.cases), 0);
  form.querySelector("[data-total]").textContent =
    `${pluralize(cases, "case")} of ${pluralize(ticked.length, "patient")}`;
}

if (form) {
  form.addEventListener("change", showTotal);
  showTotal();
}
