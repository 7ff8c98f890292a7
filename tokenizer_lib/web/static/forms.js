// Small scripts by which one part fills in another, and the editor of chat messages.
(() => {
  const { set, value, watch, part } = workbench;

  Object.assign(workbench.scripts, {
    // Shows the HTML that belongs to a list's choice.
    showFor({ choice, area, html }) {
      const show = () => set({ [area]: html[value(choice)] ?? "" });
      watch([choice], show);
      show();
    },

    // Gives other controls the values that belong to the choice that the visitor makes.
    fillFor: ({ choice, fills }) => watch([choice], (_, byHand) => byHand && set(fills[value(choice)])),

    // Sets some controls whenever the visitor changes another.
    fillOn: ({ changed, fills }) => watch([changed], (_, byHand) => byHand && set(fills)),

    // A result's example does not replace a text that the visitor has typed.
    keepsTypedText({ text, typed }) {
      watch([text], (_, byHand) => byHand && set({ [typed]: value(text).trim() !== "" }));
      part(text).refuses = () => value(typed);
    },

    scrolledToTheEnd({ area }) {
      document.addEventListener("drawn", ({ target }) => {
        if (target.id === area) target.querySelectorAll(".tw-tokens").forEach((row) => (row.scrollTop = row.scrollHeight));
      });
    },
  });

  document.addEventListener("click", ({ target }) => {
    const id = target.dataset?.fills;
    if (id) set({ [id]: part(id).fills[target.textContent] }, true);
  });

  // Its value is a list of [role, text]. One empty message always follows the last, so it needs no buttons.
  const messageRows = (element) => [...element.querySelectorAll(".tw-message")];
  workbench.kinds.messages = {
    attach(element) {
      element.addEventListener("input", () => {
        const messages = messageRows(element).map((row) => [...row.children].map((control) => control.value));
        while (messages.length && !messages.at(-1)[1]) messages.pop();
        set({ [element.id]: messages }, true);
      });
    },
    paint(element, { value: messages }) {
      const wanted = [...messages, [messages.at(-1)?.[0] === "user" ? "assistant" : "user", ""]];
      for (const [place, [role, text]] of wanted.entries()) {
        if (messageRows(element)[place]) continue;
        const row = element.appendChild(element.querySelector("template").content.firstElementChild.cloneNode(true));
        Object.assign(row.children[0], { id: `chat-role-${place + 1}`, ariaLabel: `Role ${place + 1}`, value: role });
        Object.assign(row.children[1], { id: `chat-text-${place + 1}`, ariaLabel: `Message ${place + 1}`, value: text });
      }
      for (const spare of messageRows(element).slice(wanted.length)) {
        if (!spare.contains(document.activeElement)) spare.remove();
      }
    },
  };
})();
