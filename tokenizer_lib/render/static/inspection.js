// A word's slider hides the steps that are still ahead.
document.addEventListener("input", (event) => {
  const stepper = event.target.closest?.(".tw-stepper");
  stepper?.querySelectorAll("li").forEach((step, place) => {
    step.classList.toggle("tw-ahead", place > event.target.valueAsNumber);
  });
});
