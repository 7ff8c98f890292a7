// Brings a result into view when it arrives off screen, as it does on a phone.
(() => {
  const reveal = (element) => element?.scrollIntoView({ behavior: "smooth", block: "start" });

  window.revealResult = (statusId, resultId) => {
    const element = document.querySelector(`#${statusId} .tw`) ?? document.getElementById(resultId);
    const { top } = element.getBoundingClientRect();
    if (top < 0 || top > innerHeight * 0.85) reveal(element);
  };
})();
