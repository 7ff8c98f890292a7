// Hover, focus and tap for every token view. The listeners sit on the document, so a redrawn view needs no set-up.
(() => {
  const MOST_LINES = 12;
  const REMARKS = {
    "tw-unknown": "Unknown: no id brings this text back.",
    "tw-lost": "Dropped: this text gets no token.",
    "tw-gap": "This spacing gets no token.",
    "tw-special": "A special token: the model reads it as a signal, not as text.",
    "tw-template": "The chat template wrote this. No message holds it.",
    "tw-learnt": "A model in training learns to write this.",
  };
  let tip = null;
  let active = null;

  const range = (token) => token.dataset.at.split(" ").map(Number);

  function add(parent, tag, text = "") {
    return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
  }

  function clear() {
    document.querySelectorAll(".tw-lit").forEach((token) => token.classList.remove("tw-lit"));
    tip?.replaceChildren();
    active = null;
  }

  function describe(token) {
    tip ??= Object.assign(add(document.body, "div"), { className: "tw-tip", role: "status" });
    const lines = token.dataset.tokens?.split("\n") ?? [];
    if (lines.length) {
      const table = add(tip, "table");
      const head = add(table, "tr");
      ["id", "piece", "bytes"].forEach((title) => add(head, "th", title));
      for (const line of lines.slice(0, MOST_LINES)) {
        const [id, hex, ...piece] = line.split(" ");
        const row = add(table, "tr");
        [id, piece.join(" "), hex.replace(/(..)(?=.)/g, "$1 ")].forEach((cell) => add(row, "td", cell));
      }
    }
    if (lines.length > MOST_LINES) add(tip, "div", `and ${lines.length - MOST_LINES} more`);
    for (const [mark, remark] of Object.entries(REMARKS)) {
      if (token.classList.contains(mark)) add(tip, "div", remark);
    }
  }

  function place(token) {
    const box = token.getBoundingClientRect();
    const above = box.top - tip.offsetHeight - 8;
    tip.style.left = `${Math.max(4, Math.min(box.left, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${above > 0 ? above : box.bottom + 8}px`;
  }

  function activate(token) {
    if (token === active) return;
    clear();
    if (!token) return;
    active = token;
    const [start, end] = range(token);
    for (const other of token.closest(".tw-view").querySelectorAll(".tw-t")) {
      const [otherStart, otherEnd] = range(other);
      if (otherStart < end && otherEnd > start) other.classList.add("tw-lit");
    }
    describe(token);
    place(token);
  }

  function step(event) {
    const row = event.target;
    if (event.key === "Escape") clear();
    if (!row.matches?.(".tw-tokens")) return;
    const forward = getComputedStyle(row).direction === "rtl" ? "ArrowLeft" : "ArrowRight";
    const backward = forward === "ArrowLeft" ? "ArrowRight" : "ArrowLeft";
    const tokens = [...row.querySelectorAll(".tw-t")];
    const now = tokens.indexOf(active);
    const token = tokens[{ Home: 0, End: tokens.length - 1, [forward]: now + 1, [backward]: now - 1 }[event.key]];
    if (!token) return;
    event.preventDefault();
    token.scrollIntoView({ block: "nearest" });
    activate(token);
  }

  document.addEventListener("pointerover", (event) => activate(event.target.closest?.(".tw-t") ?? null));
  document.addEventListener("focusin", (event) => {
    if (event.target.matches?.(".tw-tokens:focus-visible")) activate(event.target.querySelector(".tw-t"));
  });
  document.addEventListener("focusout", (event) => event.target.matches?.(".tw-tokens:focus-visible") && clear());
  document.addEventListener("input", clear);
  document.addEventListener("keydown", step);
  document.addEventListener("scroll", () => active && place(active), true);
  document.addEventListener("click", (event) => {
    if (event.target.closest?.(".tw-spaces-switch")) document.documentElement.classList.toggle("tw-show-spaces");
    if (event.target.closest?.(".tw-learnt-switch")) document.documentElement.classList.toggle("tw-show-learnt");
    if (event.target.closest?.(".tw-ids-switch")) document.documentElement.classList.toggle("tw-show-ids");
  });
})();
