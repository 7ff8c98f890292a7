// The button under the table of new tokens carries the ids that are ticked.
document.addEventListener("change", (event) => {
  const area = event.target.closest?.(".tw-striking");
  if (!area) return;
  const ticked = [...area.querySelectorAll(".tw-strike:checked")].map((box) => box.value);
  area.querySelector('[data-action="strike"]').dataset.value = ticked.join(",");
});
