// Draws a clip's marks on its mosaics.

import { MarkLayer } from "./mark-layer.js";

for (const container of document.querySelectorAll("[data-mosaic-marks]")) {
  const { marks, width, height } = JSON.parse(container.dataset.mosaicMarks);
  const layer = new MarkLayer(container);
  layer.set(marks.map((mark) => ({ ...mark, path: [[0, 0, 0, 0]] })));
  new ResizeObserver(([{ contentRect: room }]) => {
    const scale = Math.min(room.width / width, room.height / height);
    const size = { width: scale * width, height: scale * height };
    layer.draw({ x: (room.width - size.width) / 2, y: (room.height - size.height) / 2, ...size });
  }).observe(container);
  // The link would open the bare picture.
  const link = container.closest("a");
  link.addEventListener("click", (event) => {
    if (!document.fullscreenEnabled || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (document.fullscreenElement) document.exitFullscreen();
    else link.requestFullscreen();
  });
}
