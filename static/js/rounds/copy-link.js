// Buttons that copy the link beside them.

const CONFIRMATION_MS = 2_000;

async function copy(field) {
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    return document.execCommand("copy"); // the clipboard's API needs HTTPS
  }
}

for (const button of document.querySelectorAll("[data-copy-link]")) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    const copied = await copy(button.parentElement.querySelector("input"));
    button.textContent = copied ? "Copied" : "Not copied";
    setTimeout(() => {
      button.textContent = label;
    }, CONFIRMATION_MS);
  });
}
