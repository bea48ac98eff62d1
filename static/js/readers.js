// After a failed change, a reader's expertise goes back to the last value that the server confirmed.
// network/htmx.js says what went wrong.

for (const form of document.querySelectorAll("form[data-expertise]")) {
  const select = form.querySelector("select");
  const output = form.querySelector("output");
  let stored = select.value;
  let sent;

  form.addEventListener("htmx:beforeRequest", () => {
    sent = select.value;
    output.textContent = "Saving…";
  });

  form.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.successful) stored = sent;
    // Otherwise a later choice is about to be sent, and gets its own reply.
    else if (select.value === sent) select.value = stored;
  });
}
