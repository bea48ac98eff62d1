// Making, preloading and releasing the video and image elements that a viewer shows.

let preloaded = null;

/** Start fetching the next clip. A later `load` of the same `media_url` takes it over. */
export function preload({ media_url: src, kind }) {
  if (preloaded?.getAttribute("src") === src) return;
  release(preloaded);
  preloaded = createMedia(src, kind);
}

/** Hand over the preloaded element, if it is of this address. */
export function takePreloaded(src) {
  if (!src || preloaded?.getAttribute("src") !== src) return null;
  const media = preloaded;
  preloaded = null;
  return media;
}

export function createMedia(src, kind) {
  const media =
    kind === "image"
      ? Object.assign(new Image(), { alt: "", draggable: false })
      : Object.assign(document.createElement("video"), {
          muted: true,
          loop: true,
          playsInline: true,
          preload: "auto",
          disablePictureInPicture: true,
        });
  media.className = "viewer-media";
  media.src = src;
  return media;
}

// Chromium keeps a clip's bytes by its address, even those that it could not play.
export const uncached = (src) => `${src}${src.includes("?") ? "&" : "?"}attempt=${Date.now()}`;

// A browser allows a page few video decoders and connections, so hand them back.
export function release(media) {
  if (!(media instanceof HTMLVideoElement)) return;
  media.removeAttribute("src");
  media.load();
}

export function hasFailed(media) {
  return media instanceof HTMLVideoElement ? media.error : media.complete && !media.naturalWidth;
}

export function whenShown(media) {
  if (media instanceof HTMLImageElement)
    return media.decode().then(
      () => true,
      () => false,
    );
  if (media.readyState >= media.HAVE_CURRENT_DATA) return Promise.resolve(true);
  return new Promise((resolve) => {
    // A phone that saves data or power may skip the first of these.
    for (const type of ["loadeddata", "playing"]) media.addEventListener(type, () => resolve(true));
    media.addEventListener("error", () => resolve(false));
    media.addEventListener("abort", () => resolve(false));
  });
}
