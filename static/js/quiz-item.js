import { showFeedback } from "./quiz-feedback.js";

showFeedback(document.importNode(document.getElementById("feedback").content, true));
