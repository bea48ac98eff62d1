// A viewer's timeline: the position in the clip, the clock and the key frame.

/** Frames count from 0, and times are in seconds. `keyFrame` is null if there is none. */
export function drawTimeline(parts, buttons, { playing, frame, last, keyFrame, time, duration }) {
  const { scrub, clock, keyMark, keyBadge, markSpans } = parts;
  buttons.play.setAttribute("aria-label", playing ? "Pause" : "Play");
  scrub.max = last;
  scrub.value = frame;
  scrub.style.setProperty("--played", `${last ? (100 * frame) / last : 0}%`);
  scrub.setAttribute("aria-valuetext", playing ? "Playing" : `Frame ${frame + 1} of ${last + 1}`);
  clock.textContent = `${time.toFixed(2)} / ${duration.toFixed(2)} s`;
  keyMark.hidden = buttons.key.hidden = keyFrame === null;
  keyMark.style.setProperty("--at", keyFrame / (last || 1));
  keyBadge.hidden = playing || frame !== keyFrame;
  markSpans.style.setProperty("--end", last || 1);
  markSpans.hidden = !last;
}
