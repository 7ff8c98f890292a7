// A list to search, which also takes what is typed. It follows the combobox pattern of the ARIA practices.
(() => {
  const { set, choicesOf } = workbench;
  const several = (part) => Array.isArray(part.value);
  const labelOf = (part, value) => choicesOf(part).find((choice) => choice[1] === value)?.[0] ?? value;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // Only a whole name counts, since the start of one may be a Hub id of its own. A label's brackets may be left out.
  function named(part, typed) {
    const exact = choicesOf(part).find((choice) => choice.includes(typed));
    const spellings = ([label, value]) => [label, label.replace(/ \(.*\)$/, ""), value].map((one) => one.toLowerCase());
    return (exact ?? choicesOf(part).find((choice) => spellings(choice).includes(typed.toLowerCase())))?.[1];
  }

  function attach(element, part) {
    const [input, list, refusal] = ["input", "ul", ".tw-refusal"].map((selector) => element.querySelector(selector));
    let shown = [];
    let active = -1;

    function open() {
      const typed = part.typing ? input.value.trim().toLowerCase() : "";
      shown = choicesOf(part).filter((choice) => choice.some((one) => one.toLowerCase().includes(typed)));
      const option = ([label, value], place) =>
        make("li", { id: `${list.id}-${place}`, role: "option", textContent: label, ariaSelected: String([part.value].flat().includes(value)) });
      list.replaceChildren(...shown.map(option));
      list.hidden = !shown.length;
      input.ariaExpanded = String(!list.hidden);
      highlight(part.onlyChoices && typed ? 0 : -1);
      if (!list.hidden) list.scrollIntoView({ block: "nearest" });
    }

    function highlight(place) {
      active = place;
      [...list.children].forEach((option, number) => option.classList.toggle("tw-active", number === place));
      input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
      list.children[place]?.scrollIntoView({ block: "nearest" });
    }

    function close() {
      list.hidden = true;
      input.ariaExpanded = "false";
      part.typing = false;
      highlight(-1);
      paint(element, part);
    }

    function choose(value, { toggle = false } = {}) {
      const chosen = several(part) && part.value.includes(value);
      const full = several(part) && !chosen && part.value.length >= (part.most ?? Infinity);
      refusal.textContent = full ? `${part.most} are chosen already. Remove one to make room for ${labelOf(part, value)}.` : "";
      if (!several(part)) set({ [element.id]: value }, true);
      else if (chosen && toggle) remove([value]);
      else if (!chosen && !full) set({ [element.id]: [...part.value, value] }, true);
      close();
    }

    function remove(values) {
      refusal.textContent = "";
      set({ [element.id]: part.value.filter((one) => !values.includes(one)) }, true);
    }

    function takeTyped() {
      const typed = input.value.trim();
      const value = named(part, typed) ?? (part.onlyChoices ? undefined : typed);
      if (!part.typing || value === undefined || (several(part) && !typed)) close();
      else choose(value);
    }

    input.addEventListener("input", () => {
      part.typing = true;
      open();
    });
    input.addEventListener("click", () => list.hidden && (several(part) || input.select(), open()));
    input.addEventListener("blur", takeTyped);
    input.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) {
        event.preventDefault();
        if (list.hidden) open();
        highlight(active < 0 && step < 0 ? shown.length - 1 : (active + step + shown.length) % shown.length);
      }
      if (event.key === "Enter" && !event.isComposing) shown[active] ? choose(shown[active][1], { toggle: true }) : takeTyped();
      if (event.key === "Escape") close();
      if (event.key === "Backspace" && several(part) && !input.value) remove(part.value.slice(-1));
    });
    // The focus stays in the box, or leaving it would take the half-typed text first.
    list.addEventListener("mousedown", (event) => event.preventDefault());
    list.addEventListener("click", (event) => {
      const choice = shown[[...list.children].indexOf(event.target)];
      if (choice) choose(choice[1], { toggle: true });
    });
    element.addEventListener("click", (event) => {
      const button = event.target.closest(".tw-picker button");
      if (!button) return;
      remove(button.matches(".tw-remove-all") ? part.value : [button.value]);
      input.focus();
    });
    part.refreshList = () => list.hidden || open();
  }

  function paint(element, part) {
    const input = element.querySelector("input");
    if (!part.typing) input.value = several(part) ? "" : labelOf(part, part.value);
    part.refreshList();
    const chosen = several(part) ? part.value.map((value) => [labelOf(part, value), value]) : [];
    if (workbench.same(chosen, part.painted)) return;
    part.painted = chosen;
    element.querySelectorAll(".tw-picker button").forEach((button) => button.remove());
    const button = (className, textContent, ariaLabel, value = "") => make("button", { type: "button", className, textContent, ariaLabel, value });
    input.before(...chosen.map(([label, value]) => button("tw-picked", label, `Remove ${label}`, value)));
    if (chosen.length) input.after(button("tw-remove-all", "", "Remove all"));
  }

  workbench.kinds.picker = { attach, paint };
})();
