// The Copy buttons of a code block and of a row of tokens. Where the clipboard is closed to us, the text is offered instead.
document.addEventListener("click", async (event) => {
  const button = event.target.closest?.(".tw-copy, .tw-copy-ids");
  if (!button) return;
  const code = button.parentElement.querySelector("code");
  const tokens = code ? [] : [...button.closest(".tw-row").querySelectorAll("[data-ids]")];
  const text = code?.textContent ?? `[${tokens.flatMap((token) => token.dataset.ids.split(" ")).join(", ")}]`;
  const label = button.textContent;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    if (label !== "Copied") setTimeout(() => (button.textContent = label), 1500);
  } catch {
    if (code) getSelection().selectAllChildren(code);
    else prompt("Copy the ids from here", text);
  }
});
