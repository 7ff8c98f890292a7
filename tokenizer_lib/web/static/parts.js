// The value of every part, and how each kind of part shows it. parts.py draws them.
// A form belongs to its browser tab: it is kept in the tab's own storage, and the server never sends it back.
(() => {
  const KEY = "workbenchTab";
  const LEFT_BEHIND = "workbenchClosedTab";
  const { withStorage, visitor, kinds } = workbench;
  const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

  function stored(storage, key) {
    const found = withStorage(() => JSON.parse(storage().getItem(key)));
    return found?.visitor === visitor ? found : null;
  }

  // A new tab takes over the jobs and results of the one that was closed last, but none of its text.
  const before = stored(() => sessionStorage, KEY);
  const saved = before ?? { visitor, form: {}, jobs: stored(() => localStorage, LEFT_BEHIND)?.jobs ?? {} };
  withStorage(() => localStorage.removeItem(LEFT_BEHIND));
  const save = () => withStorage(() => sessionStorage.setItem(KEY, JSON.stringify(saved)));
  addEventListener("pagehide", () => withStorage(() => localStorage.setItem(LEFT_BEHIND, JSON.stringify({ visitor, jobs: saved.jobs }))));

  let parts = {};
  const watchers = [];
  const value = (id) => parts[id].value;
  const values = (ids) => Object.fromEntries(ids.map((id) => [id, value(id)]));

  // `changed` gets the ids that changed, and whether the visitor did it by hand.
  const watch = (ids, changed) => watchers.push({ ids, changed });

  // `updates` has, for each id, a new value or anything else that a `PartChange` holds.
  function apply(updates, byHand = false) {
    const changed = [];
    for (const [id, update] of Object.entries(updates)) {
      const part = parts[id];
      if (!part || (!byHand && part.refuses?.(update))) continue;
      if ("value" in update && !same(update.value, part.value)) changed.push(id);
      Object.assign(part, update);
      if (part.saved && changed.includes(id)) saved.form[id] = part.value;
    }
    Object.keys(updates).forEach(paint);
    save();
    for (const watcher of watchers) {
      const own = changed.filter((id) => watcher.ids.includes(id));
      if (own.length) watcher.changed(own, byHand);
    }
  }

  const set = (changes, byHand = false) =>
    apply(Object.fromEntries(Object.entries(changes).map(([id, value]) => [id, { value }])), byHand);

  // A part in a view that has not been opened is not there yet. It is painted when it arrives.
  function paint(id) {
    const [element, part] = [document.getElementById(id), parts[id]];
    if (!element?.dataset.part) return;
    if (element.matches(".tw-field")) {
      element.hidden = Boolean(part.hidden);
      if (part.label) element.querySelector("label").textContent = part.label;
      if (part.info) element.querySelector(".tw-info").textContent = part.info;
    }
    kinds[element.dataset.part].paint(element, part);
  }

  function insert(parent, content) {
    const arrived = [...content.querySelectorAll("[data-part]")];
    parent.append(content);
    for (const element of arrived) {
      kinds[element.dataset.part].attach?.(element, parts[element.id]);
      paint(element.id);
    }
  }

  // `view` names the open tab of each group around a part.
  const isOpen = (view) => Object.entries(view).every(([group, name]) => value(group) === name);

  const choicesOf = (part) => part.choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));

  // A control whose value is read on each input event, and written only if it differs, so that the caret stays.
  const plainKind = (read, write) => ({
    attach: (element) => element.addEventListener("input", (event) => set({ [element.id]: read(event.target) }, true)),
    paint(element, part) {
      const control = element.querySelector("input, textarea");
      if (read(control) !== part.value) write(control, part.value);
    },
  });

  Object.assign(kinds, {
    text: plainKind((box) => box.value, (box, text) => (box.value = text)),
    number: plainKind((box) => (box.value === "" ? null : box.valueAsNumber), (box, number) => (box.value = number ?? "")),
    checkbox: plainKind((box) => box.checked, (box, ticked) => (box.checked = ticked)),

    select: {
      attach: (element) => element.addEventListener("change", (event) => set({ [element.id]: event.target.value }, true)),
      paint(element, part) {
        const [list, choices] = [element.querySelector("select"), choicesOf(part)];
        // An upload is chosen before the server lists it.
        if (!choices.some(([, choice]) => choice === part.value)) choices.unshift([saved.uploadNames?.[part.value] ?? "…", part.value]);
        if (!same([...list.options].map((option) => [option.label, option.value]), choices)) {
          list.replaceChildren(...choices.map(([label, choice]) => new Option(label, choice)));
        }
        list.value = part.value;
      },
    },

    ticks: {
      attach(element, part) {
        element.addEventListener("change", () => {
          const ticked = [...element.querySelectorAll(":checked")].map((box) => box.value);
          set({ [element.id]: Array.isArray(part.value) ? ticked : ticked[0] }, true);
        });
      },
      paint(element, part) {
        for (const box of element.querySelectorAll("input")) box.checked = [part.value].flat().includes(box.value);
      },
    },

    area: {
      paint(element, part) {
        if (part.value === null || part.value === part.painted) return;
        const focused = element.contains(document.activeElement) && document.activeElement;
        element.innerHTML = part.painted = part.value;
        // The keyboard stays in the field, or near the button, that has just been drawn over.
        if (focused) (document.getElementById(focused.id) ?? element.querySelector("input, a, button"))?.focus({ preventScroll: true });
        element.querySelector("a.tw-at-once")?.click();
        element.dispatchEvent(new Event("drawn", { bubbles: true }));
      },
    },

    tabs: {
      attach(element) {
        const tabs = [...element.firstElementChild.children];
        for (const [place, tab] of tabs.entries()) {
          tab.addEventListener("click", () => set({ [element.id]: tab.value }, true));
          tab.addEventListener("keydown", (event) => {
            const next = tabs.at({ ArrowRight: (place + 1) % tabs.length, ArrowLeft: place - 1, Home: 0, End: -1 }[event.key] ?? Infinity);
            next?.focus();
            next?.click();
          });
        }
      },
      paint(element, part) {
        for (const tab of element.firstElementChild.children) {
          const [open, panel] = [tab.value === part.value, document.getElementById(tab.getAttribute("aria-controls"))];
          tab.ariaSelected = String(open);
          tab.tabIndex = open ? 0 : -1;
          panel.hidden = !open;
          const waiting = open && panel.querySelector(":scope > template");
          if (!waiting) continue;
          waiting.remove();
          insert(panel, waiting.content);
        }
      },
    },
  });

  // A link wins over what the tab held, except on a reload, which keeps what has been changed since.
  function followLink() {
    const query = new URLSearchParams(location.search);
    const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    if (!query.has("text") || (reloaded && before)) return;
    const tokenizers = (query.get("tokenizers") ?? "").split(",").filter(Boolean);
    Object.assign(saved.form, { tabs: "compare", compare: "text", "compare-text": query.get("text") });
    saved.form["compare-as-text"] = query.get("special") === "text";
    if (tokenizers.length) saved.form["compare-tokenizers"] = tokenizers;
  }

  const started = Promise.withResolvers();

  // Gradio calls this with the element of the page's one component, and what `build_page` gave it.
  function start(element, page) {
    parts = JSON.parse(JSON.stringify(page.parts));
    followLink();
    for (const [id, part] of Object.entries(parts)) {
      part.first = part.value;
      if (id in saved.form) part.value = saved.form[id];
    }
    insert(element, Object.assign(document.createElement("template"), { innerHTML: page.html }).content);
    for (const options of JSON.parse(JSON.stringify(page.scripts))) workbench.scripts[options.function](options);
    workbench.takeStock();
    watch(["tabs"], workbench.takeStock);
    addEventListener("focus", workbench.takeStock);
    started.resolve();
  }

  const part = (id) => parts[id];
  Object.assign(workbench, { start, ready: started.promise, saved, save, same, part, value, values, set, apply, watch, isOpen, choicesOf });
})();
