// The player of a BPE's first merges. It is a custom element, so it starts wherever its HTML is put, and asks no server.
(() => {
  const COLOURS = 6;
  const PACE_MS = 1200;
  const SHORT_TEXT = 90;
  const SPACES = { " ": "tw-sp", "\t": "tw-tab", "\n": "tw-nl" };
  const STATUSES = { unknown: "tw-unknown", special: "tw-special" };

  // The text after so many merges, as slices. Tokens that share a character share a slice, as in the token view.
  function slicesAt({ letters, joinedAt, firstId }, step) {
    const slices = [];
    let passed = 0;
    let at = 0;
    for (const [text, ids, status] of letters) {
      const closedAt = (gap) => (joinedAt[gap] <= step ? joinedAt[gap] : 0);
      if (!ids.length || !slices.at(-1)?.ids.length || !closedAt(passed - 1)) {
        slices.push({ text: "", ids: [], start: at, newest: 0, status });
      }
      const slice = slices.at(-1);
      for (const id of ids) {
        const merge = closedAt(passed++ - 1);
        // The last merge inside a token is the one that made it, and so has the highest id.
        slice.ids.push(merge ? Math.max(slice.ids.pop() ?? 0, firstId + merge - 1) : id);
        slice.newest = Math.max(slice.newest, merge);
      }
      slice.text += text;
      slice.end = at += text.length;
    }
    return slices;
  }

  function drawSlice({ text, ids, start, end, newest, status }, entries, isJoining) {
    const span = document.createElement("span");
    const dropped = text.trim() ? "tw-lost" : "tw-gap";
    span.className = `tw-t ${ids.length ? (STATUSES[status] ?? "") : dropped}`;
    if (newest) span.classList.add(`tw-c${(newest - 1) % COLOURS}`);
    span.classList.toggle("tw-joining", isJoining);
    span.classList.toggle("tw-multi", ids.length > 1);
    span.dataset.at = `${start} ${end}`;
    if (ids.length) {
      const tokens = ids.map((id) => `${id} ${entries[id]}`).join("\n");
      Object.assign(span.dataset, { n: ids.length, ids: ids.join(" "), tokens });
    }
    for (const part of text.split(/([ \t\n])/).filter(Boolean)) {
      if (!Object.hasOwn(SPACES, part)) span.append(part);
      else {
        const textContent = part === "\n" ? "" : part;
        span.append(Object.assign(document.createElement("i"), { className: SPACES[part], textContent }));
        if (part === "\n") span.append(part);
      }
    }
    // A line breaks before a token's own space, not after it.
    return text[0] === " " ? [document.createElement("wbr"), span] : [span];
  }

  function drawRow(row, slices, entries, isJoining) {
    const tokens = row.querySelector(".tw-tokens");
    tokens.replaceChildren(...slices.flatMap((slice) => drawSlice(slice, entries, isJoining(slice))));
    const count = slices.reduce((sum, slice) => sum + slice.ids.length, 0);
    row.querySelector(".tw-count").textContent = `${count.toLocaleString("en")} token${count === 1 ? "" : "s"}`;
    const first = tokens.querySelector(".tw-joining");
    const top = first ? first.offsetTop - tokens.scrollTop : 0;
    if (top < 0 || top > tokens.clientHeight - 24) tokens.scrollTop = first.offsetTop - 12;
  }

  class Player extends HTMLElement {
    static observedAttributes = ["data-text", "data-step"];
    #timer = null;

    constructor() {
      super();
      this.addEventListener("input", (event) => this.#goTo(event.target.valueAsNumber));
      this.addEventListener("click", (event) => {
        const { move, step } = event.target.closest("button")?.dataset ?? {};
        if (move === "play") this.#playOrPause();
        else if (move || step) this.#goTo(step ? Number(step) : this.#step + Number(move));
      });
      this.addEventListener("keydown", (event) => {
        const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        const isPlain = !(event.altKey || event.ctrlKey || event.metaKey);
        if (move && isPlain && event.target.matches("button")) this.#goTo(this.#step + move);
        else if (event.key === " " && event.target.matches("input")) this.#playOrPause();
        else return;
        event.preventDefault();
      });
    }

    attributeChangedCallback() {
      queueMicrotask(() => this.#draw());
    }

    disconnectedCallback() {
      if (this.#timer) this.#playOrPause();
    }

    get #step() {
      return Number(this.dataset.step ?? 1);
    }

    get #last() {
      return this.querySelectorAll(".tw-choice").length;
    }

    #goTo(step) {
      this.#pause();
      this.dataset.step = Math.max(1, Math.min(step, this.#last));
    }

    #pause() {
      clearInterval(this.#timer);
      this.#timer = null;
    }

    #playOrPause() {
      if (this.#timer) return this.#goTo(this.#step);
      const advance = () => {
        this.dataset.step = (this.#step % this.#last) + 1;
        // It also stops when its view is hidden, so that it is found where it was left.
        if (this.#step === this.#last || !this.offsetParent) this.#pause();
      };
      this.#timer = setInterval(advance, PACE_MS);
      advance();
    }

    #draw() {
      // While a file is being parsed, the element starts before its children are there.
      if (!this.querySelector(".tw-spoken")) {
        return document.addEventListener("DOMContentLoaded", () => this.#draw(), { once: true });
      }
      if (!this.dataset.step) return void (this.dataset.step = 1);
      const step = this.#step;
      const text = JSON.parse(this.dataset.text);
      const after = slicesAt(text, step);
      const joined = after.filter((slice) => slice.newest === step);
      const isJoining = (slice) => joined.some(({ start, end }) => start <= slice.start && slice.end <= end);
      this.classList.toggle("tw-short", text.letters.length <= SHORT_TEXT);
      drawRow(this.querySelector(".tw-before"), slicesAt(text, step - 1), text.entries, isJoining);
      drawRow(this.querySelector(".tw-after"), after, text.entries, isJoining);
      if (!joined.length) this.querySelector(".tw-after .tw-count").prepend("Not in this text: still ");

      const choices = this.querySelectorAll(".tw-choice");
      choices.forEach((choice, place) => choice.classList.toggle("tw-now", place + 1 === step));
      this.querySelectorAll(".tw-new-entries button").forEach((entry, place) => {
        entry.className = place + 1 > step ? "tw-later" : place + 1 === step ? "tw-now" : "";
      });
      const slider = this.querySelector("input");
      slider.value = step;
      slider.ariaValueText = `Merge ${step} of ${this.#last}`;
      this.querySelector("[data-move='-1']").ariaDisabled = String(step === 1);
      this.querySelector("[data-move='1']").ariaDisabled = String(step === this.#last);
      this.querySelector(".tw-play").textContent = this.#timer ? "Pause" : step === this.#last ? "Replay" : "Play";
      // A screen reader could not keep up with a show that plays.
      const spoken = [...choices[step - 1].querySelectorAll(".tw-why p")].map((part) => part.textContent);
      this.querySelector(".tw-spoken").textContent = this.#timer ? "" : spoken.join(". ");
    }
  }

  if (!customElements.get("tw-learning")) customElements.define("tw-learning", Player);
})();
