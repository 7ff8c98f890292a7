// Sends what is being typed, one request at a time for each view. Of the keys pressed meanwhile, only the last is sent.
(() => {
  const views = {};

  workbench.typed = async (name, values, areas) => {
    const view = (views[name] ??= { asked: 0 });
    const [turn, earlier] = [++view.asked, view.answer];
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) };
    const send = () => fetch(new URL(`typed/${name}`, location.href), request).then((answer) => answer.json());
    view.answer = Promise.resolve(earlier)
      .then(() => (turn === view.asked ? send() : null))
      .catch(() => ({ error: "The server does not answer, so this text has not been split." }));
    const drawn = await view.answer;
    if (!drawn) return Array.from({ length: areas }, workbench.unchanged);
    return drawn.error ? Array.from({ length: areas }, (_, place) => (place ? "" : workbench.alert(drawn.error))) : drawn;
  };
})();
