// The viewer of clips and stills. Starts on every [data-viewer], also those that are added later.

import { describeFailure, isTransient } from "../network/failures.js";
import { backOff, fetchOnce } from "../network/requests.js";
import { FileStrip } from "./file-strip.js";
import { listenForKeys, takeKeysWhenUsed } from "./keys.js";
import { LoadNotice } from "./load-notice.js";
import { Marks } from "./marks.js";
import {
  createMedia,
  hasFailed,
  release,
  takePreloaded,
  uncached,
  whenShown,
} from "./media-elements.js";
import { Stage } from "./stage.js";
import { drawTimeline } from "./timeline.js";
import { Tones } from "./tones.js";

const SPEEDS = [
  [1, "1"],
  [0.5, "½"],
  [0.25, "¼"],
];
const DEFAULT_FRAME_RATE = 12;
const ZOOM_STEP = 1.5;
const PAN_STEP = 40;
const TONE_STEP = 0.15;

const viewers = new WeakMap();

/** The viewer that is, or lies inside, this element. */
export function viewerOf(element) {
  const root = element.matches("[data-viewer]") ? element : element.querySelector("[data-viewer]");
  if (!viewers.has(root)) viewers.set(root, new Viewer(root));
  return viewers.get(root);
}

/** The clip that an element describes, as the template tag `clip_json` does, or several as `media`. */
export function readClip(element) {
  return JSON.parse(element.dataset.clip ?? "{}");
}

const indexByData = (root, attribute) =>
  Object.fromEntries(
    [...root.querySelectorAll(`[data-${attribute}]`)].map((node) => [
      node.dataset[attribute],
      node,
    ]),
  );

class Viewer {
  #root;
  #parts;
  #buttons;
  #stage;
  #strip;
  #marks;
  #tones;
  #notice;
  #files = [];
  #stills = new Map(); // by address: the server lets no browser cache them
  #clip = {};
  #media = null;
  #speed = 0;
  #animation = 0;
  #presented = 0; // the frame that the browser last put on the screen

  #actions = {
    play: () => (this.#video?.paused ? this.play() : this.pause()),
    back: () => this.showFrame(this.#frame - 1),
    forward: () => this.showFrame(this.#frame + 1),
    key: () => this.#showKeyFrame(),
    start: () => this.play(),
    marks: () => this.#marks.exist && this.showMarks(!this.#marks.areShown),
    nextMark: () => this.#showNextMark(),
    nextFile: () => this.#stepFile(1),
    previousFile: () => this.#stepFile(-1),
    speed: () => this.#setSpeed((this.#speed + 1) % SPEEDS.length),
    zoomIn: () => this.#stage.zoomBy(ZOOM_STEP),
    zoomOut: () => this.#stage.zoomBy(1 / ZOOM_STEP),
    panLeft: () => this.#stage.panBy(PAN_STEP, 0),
    panRight: () => this.#stage.panBy(-PAN_STEP, 0),
    panUp: () => this.#stage.panBy(0, PAN_STEP),
    panDown: () => this.#stage.panBy(0, -PAN_STEP),
    brighter: () => this.#tones.nudge("brightness", TONE_STEP),
    darker: () => this.#tones.nudge("brightness", -TONE_STEP),
    moreContrast: () => this.#tones.nudge("contrast", TONE_STEP),
    lessContrast: () => this.#tones.nudge("contrast", -TONE_STEP),
    tones: () => this.#togglePanel("tones"),
    keys: () => this.#togglePanel("keys"),
    reset: () => this.#reset(),
    retry: () => this.#attempt(this.#clip, { failures: 1, served: false }),
    // A page that needs more than the viewer on the screen marks an element around it.
    fullScreen: () =>
      document.fullscreenElement
        ? document.exitFullscreen()
        : (this.#root.closest("[data-full-screen]") ?? this.#root).requestFullscreen?.(),
  };

  constructor(root) {
    this.#root = root;
    this.#parts = indexByData(root, "part");
    this.#buttons = indexByData(root, "action");
    this.#marks = new Marks(root, this.#parts, this.#buttons);
    this.#notice = new LoadNotice(root, this.#parts, this.#buttons);
    this.#tones = new Tones(this.#parts, this.#buttons.tones, (filter) => {
      if (this.#media) this.#media.style.filter = filter;
    });
    this.#stage = new Stage(this.#parts, this.#actions.play, () => this.#drawMarks());
    this.#strip = new FileStrip(this.#parts.files, (index) => this.showFile(index));
    this.#buttons.fullScreen.hidden = !document.fullscreenEnabled;
    for (const [name, button] of Object.entries(this.#buttons)) {
      button.addEventListener("click", (event) => {
        this.act(name);
        // After a click by pointer, Space and Enter belong to the page again.
        if (event.detail) button.blur();
      });
    }
    const { scrub, brightness, contrast } = this.#parts;
    scrub.addEventListener("input", () => this.showFrame(scrub.valueAsNumber));
    for (const slider of [scrub, brightness, contrast]) {
      slider.addEventListener("pointerup", () => slider.blur());
    }
    takeKeysWhenUsed(root);
    this.load(readClip(root));
  }

  /** Show a clip, a still, the first of several `media`, or nothing. Resolves to whether it is shown. */
  load(clip = {}) {
    this.#files = clip.media ?? [clip];
    this.#stills.clear();
    this.#strip.clear();
    return this.#open(0);
  }

  /** Take in more about the case on show, such as key frames and further files, and play on. */
  update(clip) {
    const index = clip.media.findIndex((file) => file.media_url === this.#clip.media_url);
    if (index < 0) return void this.load(clip);
    this.#files = clip.media;
    this.#clip = this.#files[index];
    this.#strip.show(this.#files, index);
    this.#marks.set(this.#files, index);
    this.#refresh();
  }

  /** Switch to one of the loaded `media`, counting from 0. Resolves to whether it is shown. */
  async showFile(index) {
    const isShown = this.#files[index] === this.#clip && this.#root.dataset.state === "ready";
    return isShown || this.#open(index);
  }

  #open(index) {
    this.#strip.show(this.#files, index);
    this.#marks.set(this.#files, index);
    return this.#attempt(this.#files[index] ?? {}, { failures: 0, served: false });
  }

  #stepFile(step) {
    const count = this.#files.length;
    if (count > 1) this.showFile((this.#files.indexOf(this.#clip) + step + count) % count);
  }

  // That of the clip on show, or else of the first that has one.
  async #showKeyFrame() {
    if (this.#keyFrame === null) {
      const isMarked = (file) => file.kind === "video" && (file.key_time ?? null) !== null;
      const index = this.#files.findIndex(isMarked);
      if (index < 0 || !(await this.showFile(index))) return;
    }
    if (this.#keyFrame !== null) this.showFrame(this.#keyFrame);
  }

  async #showNextMark() {
    // From a playing clip, go to its first mark.
    const stop = this.#marks.after(this.#video?.paused === false ? -1 : this.#frame);
    if (!stop || !(await this.showFile(stop.file))) return;
    this.showMarks(true);
    this.showFrame(stop.frame);
    this.#marks.announce(stop);
  }

  /** Show or hide the marks, also of the cases that are loaded later. */
  showMarks(shown) {
    this.#marks.areShown = shown;
    this.#drawMarks();
  }

  /** Replace the marks of the file on show. */
  setMarks(annotations) {
    this.#clip.annotations = annotations;
    this.#marks.set(this.#files, this.#files.indexOf(this.#clip));
    this.#drawMarks();
  }

  /** Where the original picture lies on the stage, or null. A clip's copy may be a pixel larger. */
  get pictureBox() {
    const { box } = this.#stage;
    const { videoWidth, videoHeight } = this.#video ?? {};
    if (!box || this.#root.dataset.state !== "ready") return null;
    const [across, down] = [this.#clip.width / videoWidth, this.#clip.height / videoHeight];
    return { ...box, width: box.width * (across || 1), height: box.height * (down || 1) };
  }

  /** The frame on the screen. The clock runs ahead of it during a seek, and near it in play. */
  get shownFrame() {
    return this.#video?.requestVideoFrameCallback ? this.#presented : this.#frame;
  }

  /** Pause on exactly the frame that is on the screen. */
  holdFrame() {
    if (!this.#video?.seeking) this.showFrame(this.shownFrame);
  }

  #drawMarks() {
    this.#marks.draw(this.pictureBox, this.shownFrame);
  }

  async #attempt(clip, history) {
    const src = history.failures ? uncached(clip.media_url) : clip.media_url;
    this.#clip = clip;
    release(this.#media);
    let media = takePreloaded(src) ?? this.#stills.get(src) ?? null;
    if (src && (!media || hasFailed(media))) media = createMedia(src, clip.kind);
    [this.#media, this.#notice.hasStarted, this.#presented] = [media, false, 0];
    this.#root.classList.toggle("is-still", clip.kind === "image");
    this.#stage.show(media);
    this.#reset();
    this.#setState(media ? "loading" : "empty", media ? "Loading…" : "");
    if (!media) return false;
    if (media instanceof HTMLVideoElement) this.#startVideo(media, clip.poster_url);
    else media.alt = this.#root.getAttribute("aria-label");
    const shown = await whenShown(media);
    if (media !== this.#media) return false;
    if (!shown) {
      this.#recover(media, history);
      return false;
    }
    // A clip can also break off after its first frames.
    media.addEventListener("error", () => this.#recover(media, history));
    if (media instanceof HTMLImageElement) this.#stills.set(src, media);
    this.#setState("ready");
    const [width, height] = [
      media.videoWidth ?? media.naturalWidth,
      media.videoHeight ?? media.naturalHeight,
    ];
    this.#stage.measure(width, height, clip.microns_per_pixel);
    return true;
  }

  /** Say why loading failed, and load again if that can help. A 4xx emits "viewer:refused". */
  async #recover(media, { failures, served }) {
    if (media !== this.#media) return;
    const fail = (cause = "") => this.#setState("failed", `This could not be loaded. ${cause}`);
    fail();
    // A media element does not tell the status that it got.
    const reply = await fetchOnce(this.#clip.media_url, { headers: { Range: "bytes=0-0" } });
    if (media !== this.#media) return;
    const isServed = reply.status === 200 || reply.status === 206;
    if (isServed && served) return fail("The file may be damaged, or unplayable in this browser.");
    if (!isServed && !isTransient(reply)) {
      fail(reply.status === 404 ? "The server no longer has it." : describeFailure(reply));
      if (reply.status < 500)
        this.#root.dispatchEvent(new Event("viewer:refused", { bubbles: true }));
      return;
    }
    if (!isServed) fail(`${describeFailure(reply)} Trying again…`);
    await backOff(failures);
    if (media === this.#media)
      this.#attempt(this.#clip, { failures: failures + 1, served: isServed });
  }

  /** Mark the key frame, in seconds, or take the mark away with null. */
  markKeyFrame(seconds) {
    this.#clip.key_time = seconds;
    this.#refresh();
  }

  /** When the frame on show begins, in seconds. Setting it pauses there. */
  get time() {
    return this.#frame / this.#frameRate;
  }

  set time(seconds) {
    this.showFrame(this.#frameAt(seconds));
  }

  play() {
    // A browser that forbids autoplay rejects this; the clip then waits, paused, for the button.
    this.#video?.play().catch(() => {});
  }

  pause() {
    this.#video?.pause();
  }

  act(name) {
    this.#actions[name]();
  }

  get #video() {
    return this.#media instanceof HTMLVideoElement ? this.#media : null;
  }

  get #frameRate() {
    return this.#clip.frame_rate || DEFAULT_FRAME_RATE;
  }

  get #frameCount() {
    return Math.max(1, Math.round((this.#video?.duration || 0) * this.#frameRate));
  }

  get #frame() {
    return this.#frameAt(this.#video?.currentTime ?? 0);
  }

  get #keyFrame() {
    const seconds = this.#clip.key_time ?? null;
    return seconds === null || !this.#video?.duration ? null : this.#frameAt(seconds);
  }

  // A time that came from a frame's number may have been rounded down a little.
  #frameAt(seconds) {
    return Math.min(Math.floor(seconds * this.#frameRate + 0.2), this.#frameCount - 1);
  }

  /** Pause on a frame, counting from 0. */
  showFrame(frame) {
    if (!this.#video?.duration) return;
    this.#notice.hasStarted = true;
    this.pause();
    // Aim at the middle of the frame: at its edge, browsers round either way.
    this.#video.currentTime =
      (((frame + this.#frameCount) % this.#frameCount) + 0.5) / this.#frameRate;
    this.#refresh();
  }

  #startVideo(video, poster) {
    if (poster) video.poster = poster;
    for (const type of ["play", "pause", "seeked", "durationchange"]) {
      video.addEventListener(type, () => this.#refresh());
    }
    const present = (frame) => {
      if (video !== this.#media) return;
      this.#presented = frame;
      this.#drawMarks();
    };
    const onFrame = (_, { mediaTime }) => {
      present(this.#frameAt(mediaTime));
      video.requestVideoFrameCallback(onFrame);
    };
    video.requestVideoFrameCallback?.(onFrame);
    // Not every browser reports a frame that it presents while paused.
    video.addEventListener("seeked", () => video.paused && present(this.#frame));
    this.play();
    this.#refresh();
  }

  #setState(state, notice = "") {
    this.#notice.show(state, notice);
    this.#refresh();
  }

  #refresh() {
    const playing = this.#video?.paused === false;
    this.#root.classList.toggle("is-playing", playing);
    drawTimeline(this.#parts, this.#buttons, {
      playing,
      frame: this.#frame,
      last: this.#frameCount - 1,
      keyFrame: this.#keyFrame,
      time: this.time,
      duration: this.#video?.duration || 0,
    });
    this.#notice.offerPlay(Boolean(this.#video?.paused));
    if (!playing || !this.#video.requestVideoFrameCallback) this.#drawMarks();
    cancelAnimationFrame(this.#animation);
    if (playing) this.#animation = requestAnimationFrame(() => this.#refresh());
  }

  #setSpeed(index) {
    const [rate, name] = SPEEDS[index];
    this.#speed = index;
    if (this.#video) this.#video.playbackRate = rate;
    this.#buttons.speed.textContent = `Speed ${name}×`;
    this.#buttons.speed.classList.toggle("is-on", rate !== 1);
  }

  #togglePanel(name) {
    const panel = this.#parts[name];
    panel.hidden = !panel.hidden;
    this.#buttons[name].setAttribute("aria-expanded", !panel.hidden);
  }

  #reset() {
    this.#stage.reset();
    this.#tones.reset();
    this.#setSpeed(0);
  }
}

listenForKeys((root, action) => viewerOf(root).act(action));

function createViewers() {
  for (const root of document.querySelectorAll("[data-viewer]")) viewerOf(root);
}
new MutationObserver((changes) => {
  if (changes.some((change) => [...change.addedNodes].some((node) => node instanceof Element)))
    createViewers();
}).observe(document.body, { childList: true, subtree: true });
createViewers();
