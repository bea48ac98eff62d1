// Buttons that copy the viewer's time into a field of the case's forms.
import { viewerOf } from "./viewer.js";

for (const button of document.querySelectorAll("[data-time-into]")) {
  button.addEventListener("click", () => {
    const viewer = viewerOf(document.querySelector("main"));
    viewer.pause();
    const field = document.getElementById(button.dataset.timeInto);
    field.value = (viewer.time + Number(button.dataset.offset ?? 0)).toFixed(3);
    field.focus();
  });
}
