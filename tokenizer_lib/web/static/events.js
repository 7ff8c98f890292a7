// Sends forms to the quick handlers of page.py, and puts their answers on the page.
(() => {
  const { ask, askUntilAnswered, post, values, same, apply, set, watch, isOpen } = workbench;

  function alert(text) {
    const line = Object.assign(document.createElement("p"), { className: "tw-notice tw-bad", textContent: text });
    line.setAttribute("role", "alert");
    return `<div class="tw">${line.outerHTML}</div>`;
  }

  // An answer never overwrites a control that has been changed since it was asked for.
  function show(answer, asked, message) {
    if (answer.error) return message && set({ [message]: alert(answer.error) });
    const now = values(Object.keys(asked));
    for (const id of Object.keys(asked)) {
      if (!same(now[id], asked[id])) delete answer.updates[id]?.value;
    }
    apply(answer.updates);
  }

  // One request at a time. Of the changes made meanwhile, only the last is sent.
  function follow({ name, view, inputs, changes, message }) {
    let sent = null;
    let busy = false;

    async function send() {
      if (busy || !isOpen(view) || same(values(changes), sent)) return;
      busy = true;
      const asked = values(inputs);
      sent = values(changes);
      const failed = () => void (message && set({ [message]: alert("The server does not answer. Trying again…") }));
      show(await askUntilAnswered(`events/${name}`, post({ values: asked }), failed), asked, message);
      busy = false;
      send();
    }

    watch([...changes, ...Object.keys(view)], send);
    workbench.ready.then(send);
  }

  function onPress({ name, where, inputs, message }) {
    async function send(button) {
      const asked = values(inputs);
      const answer = await ask(`events/${name}`, post({ values: asked, ...button })).catch(() => null);
      show(answer ?? { error: "The server does not answer. Try again in a moment." }, asked, message);
      workbench.takeStock();
    }

    const within = (event) => where.some((id) => document.getElementById(id)?.contains(event.target));
    document.addEventListener("click", (event) => {
      const button = workbench.pressedButton(event);
      if (button && !button.job && within(event)) send(button);
    });
    document.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.target.matches("input[type=text]") && within(event)) send({});
    });
  }

  // The `action` button of a click, with the result that it stands in, and the job that it starts if it starts one.
  workbench.pressedButton = (event) => {
    const pressed = event.target.closest?.("[data-action]");
    // After a quick run, the second click of a double click would land on the new result.
    if (!pressed || event.detail > 1) return null;
    const { job, result, actions } = pressed.closest(".tw-result")?.dataset ?? {};
    const { action, value } = pressed.dataset;
    return { action, value, result, job: actions?.split(" ").includes(action) ? job : undefined };
  };

  // Asks whether the visitor has new tokenizers or corpora, from this tab or another. One at a time, so none is stale.
  let stockTaken = Promise.resolve();
  workbench.takeStock = () =>
    (stockTaken = stockTaken.then(async () => {
      const answer = await askUntilAnswered("events/stock", post({ values: values(["stock"]) }), () => true);
      apply(answer.updates ?? {});
    }));

  workbench.alert = alert;
  Object.assign(workbench.scripts, { follow, onPress });
})();
