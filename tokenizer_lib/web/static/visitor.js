// Who is asking, and how to ask the server. A cookie would not do: a Space runs in a frame, where browsers block them.
(() => {
  const KEY = "workbenchVisitor";
  const RETRY_MS = 1000;
  const randomName = () =>
    Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

  // Without storage, the page still works until it is reloaded.
  function withStorage(use) {
    try {
      return use();
    } catch {
      return null;
    }
  }

  const visitor = withStorage(() => (localStorage[KEY] ??= randomName())) ?? randomName();

  async function ask(path, request = {}) {
    const headers = { "X-Workbench-Visitor": visitor, "X-Workbench-Page": location.origin + location.pathname };
    const token = document.getElementById("hub-token")?.value.replace(/[^!-~]/g, "");
    if (token) headers["X-Workbench-Hub-Token"] = token;
    return (await fetch(new URL(path, location.href), { cache: "no-store", ...request, headers })).json();
  }

  // For a request that may be repeated. `failed` hears of each failure, and ends the trying by returning false.
  async function askUntilAnswered(path, request, failed) {
    for (;;) {
      try {
        return await ask(path, request);
      } catch {
        if (failed() === false) return null;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  // Deleting one's work makes a new visitor of this browser. Every open tab then starts afresh, and so does a sleeping one.
  addEventListener("storage", (event) => event.key === KEY && location.reload());
  function startAfreshOn({ deleted }) {
    workbench.watch([deleted], () => {
      withStorage(() => (localStorage[KEY] = randomName()));
      location.reload();
    });
  }

  const post = (body) => ({ method: "POST", body: JSON.stringify(body) });
  window.workbench = { visitor, randomName, withStorage, ask, askUntilAnswered, post, kinds: {}, scripts: { startAfreshOn } };
})();
