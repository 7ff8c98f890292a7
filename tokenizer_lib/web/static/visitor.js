// Tells the server who is asking. A cookie would not do: a Space runs in a frame, where browsers block them.
(() => {
  const random = () =>
    Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  window.workbench = { randomName: random };
  let key = random();
  try {
    key = localStorage.workbenchVisitor ??= key;
  } catch {
    // Without storage, the work lasts until the page is reloaded.
  }

  const plainFetch = window.fetch;
  window.fetch = (address, request = {}) => {
    if (address instanceof Request || new URL(address, location.href).host !== location.host) {
      return plainFetch(address, request);
    }
    const headers = new Headers(request.headers);
    headers.set("X-Workbench-Visitor", key);
    headers.set("X-Workbench-Page", location.origin + location.pathname);
    const token = document.getElementById("hub-token")?.value.replace(/[^!-~]/g, "");
    if (token) headers.set("X-Workbench-Hub-Token", token);
    const answer = plainFetch(address, { ...request, headers });
    // Gradio drops an event that finds no server, and tells nobody who was waiting for it.
    if (String(address).includes("/gradio_api/run/")) answer.catch(() => workbench.eventWasLost());
    return answer;
  };
})();
