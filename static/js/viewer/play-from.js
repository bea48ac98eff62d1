// Plays the stretch of the clip that a mosaic was made from.
import { viewerOf } from "./viewer.js";

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-play-from]")) return;
  const clip = document.getElementById("clip");
  const viewer = viewerOf(clip);
  if (!(await viewer.showFile(target.dataset.file - 1))) return;
  viewer.time = Number(target.dataset.playFrom);
  viewer.play();
  clip.scrollIntoView({ block: "nearest", behavior: "smooth" });
});
