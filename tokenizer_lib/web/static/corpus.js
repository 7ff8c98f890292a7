// How the controls of a corpus picker follow one another. components/corpus_picker.py draws them.
(() => {
  const { set, value, watch, same, part, isOpen } = workbench;
  const MIX = "mix";
  // The form of the picker that was changed last, by the names of its controls.
  let latest = null;

  workbench.scripts.corpusPicker = ({ view, form, options, upload, samples }) => {
    const read = (names, from = value) => Object.fromEntries(names.map((name) => [name, from(form[name])]));
    const write = (typed) => set(Object.fromEntries(Object.entries(typed).map(([name, one]) => [form[name], one])));
    const first = (id) => part(id).first;
    const isOwn = (choice) => ![...samples, "none", MIX].includes(choice);
    const names = Object.keys(form);
    let chosen = value(form.choice);

    // Each corpus has its own reading options. Those set before the visitor brought any are meant for the first.
    function choose(choice, { brought = false } = {}) {
      const [old, typed, blank] = [chosen, read(options), read(options, first)];
      const carried = brought && !isOwn(old);
      const aside = { ...value(form.put_aside), [old]: carried ? blank : typed };
      const sources = choice === MIX && isOwn(old) && !value(form.sources).length ? { sources: [old] } : {};
      write({ ...(carried ? typed : (aside[choice] ?? blank)), choice, put_aside: aside, ...sources });
    }

    // Bringing a corpus chooses it, or adds it to the mix.
    function bring(choice) {
      if (chosen === MIX) write({ sources: [...new Set([...value(form.sources), choice])] });
      else if (chosen !== choice) choose(choice, { brought: true });
    }

    function openBoxOf(choice) {
      const box = ["pasted", "dataset"].includes(choice) && !value(form[choice]) && document.getElementById(form[choice]);
      if (!box) return;
      box.closest("details").open = true;
      box.querySelector("input, textarea").focus();
    }

    watch([form.choice], (_, byHand) => {
      const choice = value(form.choice);
      if (byHand) {
        choose(choice);
        openBoxOf(choice);
      }
      chosen = choice;
      if (value(upload) && value(upload).id !== choice) set({ [upload]: null });
    });
    watch([form.sources], (_, byHand) => byHand && openBoxOf(value(form.sources).at(-1)));
    watch([upload], (_, byHand) => byHand && bring(value(upload).id));
    for (const name of ["pasted", "dataset"]) watch([form[name]], (_, byHand) => byHand && bring(name));
    document.addEventListener("keydown", (event) => event.key === "Enter" && event.target.closest?.(".tw-when-done") && event.target.blur());

    // The corpus that was chosen last is offered in a tab whose own picker has not been touched.
    if (first(form.choice) === "none") return;
    let lent = read(names, first);
    watch(Object.values(form), () => {
      if (!same(read(names), lent)) latest = read(names);
    });
    watch(Object.keys(view), () => {
      if (latest && isOpen(view) && same(read(names), lent)) write((lent = latest));
    });
  };
})();
