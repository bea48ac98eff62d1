// Buttons that take the viewer's time: into a field of the case's forms, or as the key frame.
import { describeFailure } from "../network/failures.js";
import { clearNotice, showDismissible } from "../network/notices.js";
import { fetchWithRetry } from "../network/requests.js";
import { viewerOf } from "./viewer.js";

function pausedViewer() {
  const viewer = viewerOf(document.querySelector("main"));
  viewer.pause();
  return viewer;
}

for (const button of document.querySelectorAll("[data-time-into]")) {
  button.addEventListener("click", () => {
    const field = document.getElementById(button.dataset.timeInto);
    field.value = (pausedViewer().time + Number(button.dataset.offset ?? 0)).toFixed(3);
    field.focus();
  });
}

async function saveKeyFrame(form) {
  const viewer = pausedViewer();
  const seconds = viewer.time.toFixed(3);
  const [button, output] = ["button", "output"].map((tag) => form.querySelector(tag));
  const body = new URLSearchParams(new FormData(form));
  body.set("key_time", seconds);
  clearNotice(form);
  [button.disabled, output.value] = [true, "Saving…"];
  const note = "The key frame is not saved yet.";
  const reply = await fetchWithRetry(form.action, { method: "POST", body }, { note });
  [button.disabled, output.value] = [false, ""];
  button.focus();
  if (reply.status !== 204) return showDismissible(form, describeFailure(reply));
  output.value = `Saved, at ${Number(seconds)} s.`;
  viewer.markKeyFrame(Number(seconds));
  // The case's form takes it as the stored value, and not as an edit of its own.
  const field = document.getElementById("id_key_time");
  if (!field) return;
  field.value = field.defaultValue = field.form.elements["initial-key_time"].value = seconds;
}

document.querySelector("[data-key-frame]")?.addEventListener("submit", (event) => {
  event.preventDefault();
  saveKeyFrame(event.target);
});
