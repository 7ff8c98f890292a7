// Runs once for each upload box. Gradio provides `element`, `props` and `trigger`.
const input = () => element.querySelector("input");

function say(text, failed = false) {
  const line = element.querySelector(".tw-drop-files");
  line.textContent = text;
  line.classList.toggle("tw-drop-failed", failed);
}

async function answerTo(address, request) {
  const answer = await (await fetch(new URL(address, location.href), request)).json();
  if (answer.error) throw new RangeError(answer.error);
  return answer;
}

async function upload(files) {
  if (!files.length) return;
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const names = files.length > 2 ? `${files.length} files` : files.map((file) => file.name).join(", ");
  try {
    const announcement = { files: files.length, bytes, first: files[0].name, command: input().dataset.command };
    const { id } = await answerTo("upload", { method: "POST", body: JSON.stringify(announcement) });
    for (const [place, file] of files.entries()) {
      say(`Uploading ${files.length > 1 ? `file ${place + 1} of ${files.length}` : file.name}…`);
      await answerTo(`upload/${id}?name=${encodeURIComponent(file.name)}`, { method: "PUT", body: file });
    }
    say(names);
    props.value = { id, names };
    trigger("upload");
  } catch (error) {
    const broken = "The upload broke off. Try again; if it is a folder, zip it first.";
    say(error instanceof RangeError ? error.message : broken, true);
  }
}

// One upload at a time on the whole page, since the server keeps one allowance for a visitor.
function enqueue(chosen) {
  const files = [...chosen].slice(0, input().multiple ? undefined : 1);
  window.workbenchUploads = Promise.resolve(window.workbenchUploads).then(() => upload(files));
}

element.addEventListener("change", (event) => {
  enqueue(event.target.files);
  event.target.value = "";
});
element.addEventListener("dragover", (event) => event.preventDefault());
element.addEventListener("drop", (event) => {
  event.preventDefault();
  enqueue(event.dataTransfer.files);
});
