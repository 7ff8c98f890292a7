// Brings a result into view when it arrives off screen, as it does on a phone, or when a button asks for it.
(() => {
  const reveal = (element) => element?.scrollIntoView({ behavior: "smooth", block: "start" });

  document.addEventListener("click", (event) => {
    if (event.target.closest?.('[data-action="open-text"]')) reveal(document.getElementById("playground"));
  });

  window.revealIfHidden = (id) => {
    const element = document.getElementById(id);
    const { top } = element.getBoundingClientRect();
    if (top < 0 || top > innerHeight * 0.7) reveal(element);
  };
})();
