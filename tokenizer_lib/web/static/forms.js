// A form belongs to its browser tab: it is kept in the tab's own storage, and the server never sends it back.
(() => {
  const KEY = "workbench";
  const LEFT_BEHIND = "workbenchClosedTab";
  const unchanged = () => ({ __type__: "update" });

  // Without storage, the page still works until it is reloaded.
  function withStorage(use) {
    try {
      return use();
    } catch {
      return null;
    }
  }

  // A new tab takes over the jobs and results of the one that was closed last, but none of its text.
  const leftBehind = withStorage(() => JSON.parse(localStorage.getItem(LEFT_BEHIND)));
  withStorage(() => localStorage.removeItem(LEFT_BEHIND));
  const before = withStorage(() => JSON.parse(sessionStorage.getItem(KEY)));
  const saved = { form: {}, tabs: {}, jobs: leftBehind ?? {}, ...before };
  let isBack = false;
  let forgotten = false;
  let pageTrigger = null;
  const formBack = Promise.withResolvers();
  const signalDrawn = Promise.withResolvers();

  const save = () => forgotten || withStorage(() => sessionStorage.setItem(KEY, JSON.stringify(saved)));
  addEventListener("pagehide", () => forgotten || withStorage(() => localStorage.setItem(LEFT_BEHIND, JSON.stringify(saved.jobs))));
  addEventListener("focus", () => workbench.takeStock());

  // A link wins over what the tab held, except on a reload, which keeps what has been changed since.
  function followLink() {
    const query = new URLSearchParams(location.search);
    const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    if (!query.has("text") || (reloaded && before)) return;
    const tokenizers = (query.get("tokenizers") ?? "").split(",").filter(Boolean);
    saved.form["compare-text"] = query.get("text");
    saved.form["compare-as-text"] = query.get("special") === "text";
    if (tokenizers.length) saved.form["compare-tokenizers"] = tokenizers;
    Object.assign(saved.tabs, { tabs: "compare", compare: "text" });
  }

  Object.assign(workbench, {
    saved,
    save,
    unchanged,
    signals: {},
    // The timer lets the tab that has just been pressed note itself first.
    signalIfOpen(name, places, first) {
      setTimeout(() => {
        const open = { ...first, ...saved.tabs };
        if (isBack && Object.entries(places).every(([group, tab]) => open[group] === tab)) workbench.signals[name]("submit");
      });
    },
    ready: Promise.all([formBack.promise, signalDrawn.promise]).then(() => pageTrigger("submit")),
    formIsBack() {
      isBack = true;
      formBack.resolve();
    },
    pageSignal(trigger) {
      pageTrigger = trigger;
      signalDrawn.resolve();
    },
    // Ask whether the visitor has new tokenizers or corpora, from this tab or another.
    takeStock: () => pageTrigger?.("edit"),
    opened(group, name) {
      if (!isBack) return;
      saved.tabs[group] = name;
      save();
      workbench.takeStock();
    },
    saveForm(names, values) {
      if (!isBack) return;
      names.forEach((name, place) => (saved.form[name] = values[place]));
      save();
    },
    restoreForm(names, values, groups) {
      followLink();
      save();
      const differs = (name, place) => name in saved.form && JSON.stringify(saved.form[name]) !== JSON.stringify(values[place]);
      return [
        ...names.map((name, place) => (differs(name, place) ? { ...unchanged(), value: saved.form[name] } : unchanged())),
        ...groups.map((group) => (saved.tabs[group] ? { ...unchanged(), selected: saved.tabs[group] } : unchanged())),
      ];
    },
    startAfresh() {
      forgotten = true;
      withStorage(() => sessionStorage.removeItem(KEY));
      location.reload();
    },
  });

  // Gradio's input event misses a paste, and its change event also fires for what a reload restores.
  const edited = new Set();
  document.addEventListener("input", (event) => edited.add(event.target.closest?.(".block")?.id), true);
  workbench.wasEdited = (id) => edited.delete(id);

  // The corpus that was chosen last is offered in a tab whose own picker has not been touched.
  let latestCorpus = null;
  const lent = {};
  Object.assign(workbench, {
    corpusChanged(picker, values) {
      if (JSON.stringify(values) !== lent[picker]) latestCorpus = values;
    },
    latestCorpus(picker, values, untouched) {
      const now = JSON.stringify(values);
      if (!latestCorpus || (now !== JSON.stringify(untouched) && now !== lent[picker])) return values.map(unchanged);
      lent[picker] = JSON.stringify(latestCorpus);
      return latestCorpus;
    },
  });
})();
