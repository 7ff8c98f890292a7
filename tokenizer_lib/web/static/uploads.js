// Sends files to the visitor's workspace. An upload has its id from the start, so that a form can name it at once.
(() => {
  const underWay = new Map();

  async function send(address, request) {
    const answer = await (await fetch(new URL(address, location.href), request)).json();
    if (answer.error) throw new RangeError(answer.error);
  }

  // Returns the reason if it failed.
  async function sendAll(id, files, command, say) {
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    try {
      const announcement = { id, files: files.length, bytes, first: files[0].name, command };
      await send("upload", { method: "POST", body: JSON.stringify(announcement) });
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

  // Runs once for each upload box. Gradio provides the arguments.
  workbench.uploadBox = (element, props, trigger) => {
    const input = () => element.querySelector("input");
    const box = element.closest(".block").id;

    function upload(chosen) {
      const files = [...chosen].slice(0, input().multiple ? undefined : 1);
      if (!files.length) return;
      const id = workbench.randomName();
      const names = files.length > 2 ? `${files.length} files` : files.map((file) => file.name).join(", ");
      const show = (line, more) => props.value?.id === id && (props.value = { id, names, line, ...more });
      props.value = { id, names, line: `Uploading ${names}…`, sending: true };
      const sent = sendAll(id, files, input().dataset.command, (line) => show(line, { sending: true })).then((failure) => {
        underWay.delete(id);
        workbench.takeStock();
        if (show(failure ?? names, { failed: Boolean(failure) })) trigger("upload");
      });
      underWay.set(id, sent);
      if (input().dataset.command === "show") workbench.job(box).awaitsUpload();
      trigger("input");
    }

    if (props.value?.sending && !underWay.has(props.value.id)) {
      props.value = { ...props.value, line: "The reload broke off this upload. Try again.", sending: false, failed: true };
    }
    element.addEventListener("change", (event) => {
      upload(event.target.files);
      event.target.value = "";
    });
    element.addEventListener("dragover", (event) => event.preventDefault());
    element.addEventListener("drop", (event) => {
      event.preventDefault();
      upload(event.dataTransfer.files);
    });
  };
})();
