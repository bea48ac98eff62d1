// A running total of what has been ticked for an exam.

const form = document.querySelector("[data-exam-patients]");
const pluralize = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function showTotal() {
  const ticked = [...form.querySelectorAll("[name=patients]:checked")];
  const rows = ticked.map((box) => box.dataset.cases.split(" ").map(Number));
  const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
  const byClass = [...form.querySelectorAll("[data-class]")].map(
    (heading, at) => `${sum(rows.map((row) => row[at]))} ${heading.textContent.trim()}`,
  );
  form.querySelector("[data-total]").textContent =
    `${pluralize(sum(rows.flat()), "case")} of ${pluralize(ticked.length, "patient")}`;
  form.querySelector("[data-by-class]").textContent = byClass.join(" · ");
}

if (form) {
  form.addEventListener("change", showTotal);
  showTotal();
}
