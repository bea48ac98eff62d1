// The page of one answered case.

import { showFeedback } from "./feedback.js";

showFeedback(document.importNode(document.getElementById("feedback").content, true));
