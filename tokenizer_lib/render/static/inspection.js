// A word's slider hides the steps that are still ahead.
document.addEventListener("input", (event) => {
  const stepper = event.target.closest?.(".tw-stepper");
  stepper?.querySelectorAll("li").forEach((step, place) => {
    step.classList.toggle("tw-ahead", place > event.target.valueAsNumber);
  });
});

// A CSV is made when it is asked for. Its link arrives in a hidden area a moment later, and is followed once.
window.followNewLink = (areaId, tries = 40) => {
  const link = document.querySelector(`#${areaId} a`);
  if (link && link.href !== window.followNewLink.last) {
    window.followNewLink.last = link.href;
    link.click();
  } else if (tries) {
    setTimeout(() => window.followNewLink(areaId, tries - 1), 50);
  }
};
