// Starts each job's runs, follows them, and asks for what they drew. components/job_button.py is the other half.
(() => {
  const TYPING_PAUSE_MS = 250;
  const NO_SERVER = "The server does not answer. Once it does, reload the page: your form is kept, and a job that is still running is shown again.";
  const jobs = new Map();

  const progress = (text) =>
    `<div class="tw"><div class="tw-progress"><p role="status">${text}</p>` +
    '<button type="button" class="tw-action" data-action="cancel">Cancel</button><progress aria-label="Progress"></progress></div></div>';
  const alert = (text) => `<div class="tw"><p class="tw-notice tw-bad" role="alert">${text}</p></div>`;
  const CANCELLED = '<div class="tw"><p class="tw-hint">Cancelled.</p></div>';
  const address = (path) => new URL(path, location.href);

  // In a Space's frame the window is as tall as the whole page, so only an observer can tell what is on screen.
  function reveal(element) {
    if (!element) return;
    const observer = new IntersectionObserver(([seen]) => {
      observer.disconnect();
      const whole = seen.boundingClientRect;
      const part = seen.intersectionRect;
      const inView = seen.isIntersecting && part.top <= whole.top + 1 && part.height >= Math.min(whole.height - 1, 150);
      if (!inView && whole.height) element.scrollIntoView({ behavior: "smooth", block: "start" });
    });
    observer.observe(element);
  }

  // A run is "waiting" for uploads, "starting" until the server has it, "running", and then "drawing".
  class Job {
    phase = null;
    status = "";
    settled = Promise.withResolvers();

    constructor(name) {
      this.name = name;
      this.saved = workbench.saved.jobs[name] ??= {};
    }

    async attach(trigger, props, watch) {
      // The server may take a result off the page, and it is then not shown again either.
      watch("value", () => {
        this.saved.shown = props.value || undefined;
        workbench.save();
      });
      await workbench.ready;
      this.trigger = trigger;
      if (this.saved.shown) {
        this.phase = "restoring";
        trigger("apply", { run: this.saved.shown, again: "yes" });
      } else {
        this.resume();
      }
    }

    resume() {
      this.phase = null;
      if (this.saved.run) this.follow(this.saved.run);
      else this.rest();
    }

    // `button` is the one that was pressed inside a result, if any.
    async press(button = {}) {
      if (!this.trigger || this.phase === "restoring") return void (this.next = () => this.press(button));
      if (this.phase) return;
      const run = this.begin("Starting");
      // An uploaded tokenizer changes a list in the form, so the form is read only once it is there.
      const tab = document.getElementById(`${this.name}-button`)?.closest("#tabs > .tabitem");
      const opening = [...jobs.values()].filter((job) => job.opening && tab?.querySelector(`#${job.name}-status`));
      if (opening.length && !button.action) {
        this.show(progress("Waiting for the uploaded tokenizer"));
        const failed = (await Promise.all(opening.map((job) => job.settled.promise))).includes(false);
        if (this.saved.run !== run) return;
        if (failed) return this.end(alert("Nothing was started, because the uploaded tokenizer did not open."));
      }
      this.trigger(button.action ? "edit" : "submit", { result: this.saved.shown, ...button, run });
    }

    // For a job that runs by itself, where the newest form replaces a run that is under way.
    restart() {
      if (!this.trigger || (this.phase && this.phase !== "running")) return void (this.next = () => this.restart());
      const replaces = this.saved.run;
      this.byItself = true;
      this.trigger("submit", { result: this.saved.shown, replaces, run: this.begin("Reading") });
    }

    formChanged(values, { onlyIn, done }) {
      clearTimeout(this.timer);
      this.asked ??= done;
      const typing = document.activeElement?.matches("textarea, input[type=number]");
      this.timer = setTimeout(() => {
        const form = JSON.stringify(values);
        const closed = onlyIn && workbench.saved.tabs.tabs !== onlyIn;
        if (form === this.asked || closed || document.activeElement?.closest(".tw-when-done")) return;
        this.asked = form;
        this.restart();
      }, typing ? TYPING_PAUSE_MS : 0);
    }

    awaitsUpload() {
      if (!this.opening) this.settled = Promise.withResolvers();
      this.opening = true;
    }

    begin(text) {
      this.phase = "waiting";
      this.saved.run = workbench.randomName();
      workbench.save();
      this.show(progress(text));
      return this.saved.run;
    }

    // Gradio has read the form by now, and sends it when this returns. For a cancelled run, that is never.
    async afterUploads(values) {
      const run = this.saved.run;
      const uploads = workbench.uploadsIn(values);
      if (uploads.length) this.show(progress("Waiting for the upload"));
      await Promise.all(uploads);
      if (!run || this.saved.run !== run) await new Promise(() => {});
      this.phase = "starting";
      return values;
    }

    started() {
      this.follow(this.saved.run);
      if (this.cancelling) this.cancel();
      else if (this.next && this.byItself) this.rest("running");
    }

    async follow(run) {
      this.phase = "running";
      for (;;) {
        const news = await fetch(address(`runs/${run}`), { cache: "no-store" }).then((answer) => answer.json()).catch(() => null);
        if (this.saved.run !== run) return;
        if (!news) return this.show(alert(NO_SERVER), null);
        if (!news.ended) {
          this.show(news.status);
          continue;
        }
        if (!news.draws) return this.end(news.status);
        this.phase = "drawing";
        this.ending = news;
        return this.trigger("apply", { run });
      }
    }

    drawn() {
      if (this.phase === "restoring") return this.resume();
      const { status, isResult } = this.ending;
      workbench.takeStock();
      if (isResult && !this.byItself) requestAnimationFrame(() => reveal(document.querySelector(`[data-job="${this.name}"]`)));
      this.end(status);
    }

    cancel() {
      this.cancelling = this.phase === "starting";
      if (this.phase === "waiting") this.end(CANCELLED);
      if (this.phase === "running") fetch(address(`runs/${this.saved.run}/cancel`), { method: "POST" });
    }

    end(status) {
      const failed = status.includes('role="alert"') || status.includes(">Cancelled.<");
      delete this.saved.run;
      workbench.save();
      const again = '<div class="tw-buttons"><button type="button" class="tw-action" data-action="again">Try again</button></div>';
      this.show(failed && this.byItself && !this.opening ? status.replace(/<\/div>$/, `${again}</div>`) : status, null);
      if (failed && !this.byItself) reveal(document.getElementById(`${this.name}-status`));
      if (!this.next) {
        this.opening = false;
        this.settled.resolve(!failed);
      }
      this.rest();
    }

    rest(phase = null) {
      const next = this.next;
      this.phase = phase;
      this.next = null;
      next?.();
    }

    show(status, phase = this.phase) {
      this.status = status;
      this.phase = phase;
      this.paint();
    }

    paint() {
      const busy = this.status.includes("tw-progress");
      const area = document.querySelector(`#${this.name}-status .html-container .tw-status`);
      const bar = area?.querySelector(".tw-progress");
      if (bar && busy) {
        // Cancel stays the same element, so that it keeps the focus and a click is never lost.
        const fresh = Object.assign(document.createElement("template"), { innerHTML: this.status }).content;
        bar.querySelector("p").textContent = fresh.querySelector("p").textContent;
        const share = fresh.querySelector("progress").getAttribute("value");
        bar.querySelector("progress")[share ? "setAttribute" : "removeAttribute"]("value", share);
      } else if (area) {
        area.innerHTML = this.status;
      }
      document.getElementById(`${this.name}-button`)?.setAttribute("aria-disabled", busy);
      for (const result of document.querySelectorAll(`[data-job="${this.name}"]`)) {
        result.classList.toggle(this.byItself ? "tw-outdated" : "tw-busy", busy);
      }
    }
  }

  workbench.alert = alert;
  workbench.job = (name) => jobs.get(name) ?? jobs.set(name, new Job(name)).get(name);

  workbench.eventWasLost = () => {
    for (const job of jobs.values()) {
      if (job.phase === "starting" || job.phase === "drawing") job.show(alert(NO_SERVER), "lost");
    }
  };

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.(".tw-job-button");
    if (button) workbench.job(button.id.replace(/-button$/, "")).press();
    const status = event.target.closest?.(".block.tw-status");
    const action = event.target.closest?.("[data-action]")?.dataset.action;
    if (status && action) workbench.job(status.id.replace(/-status$/, ""))[action === "cancel" ? "cancel" : "restart"]();
  });

  // Runs once for each area that shows a result. Gradio provides the arguments.
  workbench.resultArea = (element, trigger, watch) => {
    element.addEventListener("click", (event) => {
      const pressed = event.target.closest("[data-action]");
      if (!pressed) return;
      const { job, result, actions } = pressed.closest(".tw-result")?.dataset ?? {};
      const button = { action: pressed.dataset.action, value: pressed.dataset.value, result };
      // After a quick run, the second click of a double click would land on the new result.
      if (event.detail > 1) return;
      if (actions?.split(" ").includes(button.action)) workbench.job(job).press(button);
      else trigger("select", button);
    });
    // Gradio patches the old elements into the new ones, which would leave ticks and sliders as they were.
    watch("value", () => {
      for (const input of element.querySelectorAll("input")) {
        input.checked = input.defaultChecked;
        input.value = input.defaultValue;
      }
      element.querySelector("a.tw-at-once")?.click();
    });
  };
})();
