// Lets the browser come back to the results of a search by file, without sending it again.
// The address holds the cases found. The file's name and pictures stay in this tab alone.

const KEY = "endoquiz:atlas-search";
const card = document.querySelector("[data-search-url]");

if (card) {
  const url = card.dataset.searchUrl;
  const title = card.querySelector("h2");
  const pictures = [...card.querySelectorAll("img")];
  if (card.hidden) restore(url, title, pictures);
  else remember(url, title, pictures);
}

function remember(url, title, pictures) {
  history.replaceState(null, "", url);
  const sources = pictures.map((picture) => picture.src);
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ url, name: title.textContent, sources }));
  } catch {
    // With no room for the pictures, the results come back without them.
  }
}

function restore(url, title, pictures) {
  const kept = JSON.parse(sessionStorage.getItem(KEY));
  if (kept?.url !== url) return;
  title.textContent = kept.name;
  for (const [at, picture] of pictures.entries()) picture.src = kept.sources[at];
  card.hidden = false;
}
