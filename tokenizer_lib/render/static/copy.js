// The Copy button of a code block. Where the clipboard is closed to us, the text is selected instead.
document.addEventListener("click", async (event) => {
  const button = event.target.closest?.(".tw-copy");
  if (!button) return;
  const code = button.parentElement.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  } catch {
    getSelection().selectAllChildren(code);
  }
});
