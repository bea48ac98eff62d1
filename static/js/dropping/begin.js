// The page where a drop begins. Once the files are sent, it leads on to their grid.

import { showOnNextPage } from "../network/notices.js";
import { onFiles } from "./picking.js";
import { sendFiles } from "./sending.js";

const zone = document.getElementById("drop-zone");
let unfinished = 0;
let page = null;

onFiles(zone, async (found) => {
  unfinished++;
  const sent = await sendFiles(zone, found);
  // What was dropped meanwhile goes into the same drop.
  if (sent) [page, zone.dataset.url] = [sent.page, `${sent.page}files/`];
  if (sent?.refusal) showOnNextPage(sent.refusal);
  if (!--unfinished && page) location.assign(page);
});
