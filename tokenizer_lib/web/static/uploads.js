// Sends files to the visitor's workspace. An upload has its id from the start, so that a form can name it at once.
(() => {
  const { ask, post, set, saved } = workbench;
  const underWay = new Map();

  async function send(path, request) {
    const answer = await ask(path, request);
    if (answer.error) throw new RangeError(answer.error);
  }

  // A GGUF model starts with its tokenizer. The largest that is known, Gemma's, takes 16 MB.
  const withoutWeights = (file) => (/\.gguf$/i.test(file.name) ? new File([file.slice(0, 48 << 20)], file.name) : file);

  // Returns the reason if it failed.
  async function sendAll(id, files, command, say) {
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    try {
      await send("upload", post({ id, files: files.length, bytes, first: files[0].name, command }));
      for (const [place, file] of files.entries()) {
        if (files.length > 1) say(`Uploading file ${place + 1} of ${files.length}…`);
        await send(`upload/${id}?name=${encodeURIComponent(file.name)}`, { method: "PUT", body: file });
      }
      return null;
    } catch (error) {
      return error instanceof RangeError ? error.message : "The upload broke off. Try again; if it is a folder, zip it first.";
    }
  }

  // The uploads under way that a form's values name.
  workbench.uploadsIn = (values) => {
    const form = JSON.stringify(values);
    return [...underWay].filter(([id]) => form.includes(id)).map(([, upload]) => upload);
  };

  function attach(element, part) {
    const input = element.querySelector("input");

    function upload(chosen) {
      const files = [...chosen].slice(0, input.multiple ? undefined : 1).map(withoutWeights);
      if (!files.length) return;
      const id = workbench.randomName();
      const names = files.length > 2 ? `${files.length} files` : files.map((file) => file.name).join(", ");
      const show = (line, more) => part.value?.id === id && set({ [element.id]: { id, names, line, ...more } });
      (saved.uploadNames ??= {})[id] = files.length > 1 ? `${files.length} files` : names;
      const sent = sendAll(id, files, input.dataset.command, (line) => show(line, { sending: true })).then((failure) => {
        underWay.delete(id);
        workbench.takeStock();
        show(failure ?? names, { failed: Boolean(failure) });
      });
      underWay.set(id, sent);
      set({ [element.id]: { id, names, line: `Uploading ${names}…`, sending: true } }, true);
    }

    input.addEventListener("change", () => {
      upload(input.files);
      input.value = "";
    });
    element.addEventListener("dragover", (event) => event.preventDefault());
    element.addEventListener("drop", (event) => {
      event.preventDefault();
      upload(event.dataTransfer.files);
    });
  }

  function paint(element, { value }) {
    const brokenOff = value?.sending && !underWay.has(value.id);
    const line = element.querySelector(".tw-drop-files");
    line.textContent = brokenOff ? "The reload broke off this upload. Try again." : (value?.line ?? "");
    line.classList.toggle("tw-drop-failed", Boolean(brokenOff || value?.failed));
  }

  workbench.kinds.upload = { attach, paint };
})();
