// Starts each job's runs, follows them, and shows what they drew. components/job_button.py is the other half.
(() => {
  const { ask, askUntilAnswered, post, values, value, same, set, apply, watch, isOpen, saved, save } = workbench;
  const TYPING_PAUSE_MS = 250;
  const NO_SERVER = "The server does not answer. Trying again…";
  const PROGRESS =
    '<div class="tw"><div class="tw-progress"><p role="status"></p>' +
    '<button type="button" class="tw-action" data-action="cancel">Cancel</button><progress aria-label="Progress"></progress></div></div>';
  const AGAIN = '<div class="tw"><div class="tw-buttons"><button type="button" class="tw-action" data-action="again">Try again</button></div></div>';
  const CANCELLED = { state: "cancelled", status: '<div class="tw"><p class="tw-hint">Cancelled.</p></div>' };
  const jobs = new Map();

  // In a Space's frame the window is as tall as the whole page, so only an observer can tell what is on screen.
  function reveal(element, block) {
    if (!element) return;
    const observer = new IntersectionObserver(([seen]) => {
      observer.disconnect();
      const [whole, part] = [seen.boundingClientRect, seen.intersectionRect];
      const inView = seen.isIntersecting && part.top <= whole.top + 1 && part.height >= Math.min(whole.height - 1, 150);
      if (!inView && whole.height) element.scrollIntoView({ behavior: "smooth", block });
    });
    observer.observe(element);
  }

  class Job {
    // True for one that runs whenever its form changes, where the newest form replaces a run that is under way.
    byItself = false;

    constructor({ name, view, inputs, areas }) {
      Object.assign(this, { name, view, inputs, areas, status: `${name}-status`, shown: `${name}-shown` });
      // The id of the `run` under way, and of the result that is `shown`.
      this.saved = saved.jobs[name] ??= {};
      set({ [this.shown]: this.saved.shown ?? "" });
      watch([this.shown], () => {
        this.saved.shown = value(this.shown) || undefined;
        save();
      });
      if (this.saved.shown) this.showAgain(this.saved.shown);
      if (this.saved.run) this.follow(this.begin("Starting", this.saved.run));
      // A bar that is drawn late needs its text.
      watch(Object.keys(view), () => this.saved.run && this.progress(...this.doing));
    }

    // The form has come back by itself after a reload, so only the areas are filled.
    async showAgain(result) {
      const news = await askUntilAnswered(`runs/${result}`, {}, () => true);
      if (value(this.shown) !== result) return;
      if (!news.is_result) return set({ [this.shown]: "" });
      apply(Object.fromEntries(Object.entries(news.updates).filter(([id]) => this.areas.includes(id))));
    }

    // `button` is the one that was pressed inside a result or a question, if any. Resolves to the run's last state.
    async press(button = {}) {
      if (this.saved.run && !this.byItself) return null;
      if (this.saved.run) this.tellToStop(this.saved.run);
      this.action = button.action;
      const run = this.begin(this.byItself ? "Reading" : "Starting");
      if (!this.byItself) reveal(document.getElementById(this.status), "nearest");
      const form = button.action ? {} : await this.formOnceReady(run);
      if (this.saved.run !== run) return null;
      if (!form) return this.end({ state: "failed", status: workbench.alert("Nothing was started, because the uploaded tokenizer did not open.") });
      const event = { values: form, result: value(this.shown), ...button, run };
      const answer = await this.insist(`events/${this.name}${button.action ? "-acts" : ""}`, post(event), run);
      if (this.saved.run !== run) return answer && this.tellToStop(run);
      const refusal = answer.error ? workbench.alert(answer.error) : answer.updates[this.status].value;
      return refusal ? this.end({ state: "failed", status: refusal }) : this.follow(run);
    }

    // An uploaded tokenizer changes a list in the form, so the form is read only once it is there. Null if it did not open.
    async formOnceReady(run) {
      const opening = [...jobs.values()].filter((job) => job !== this && job.opening && job.view.tabs === this.view.tabs);
      if (opening.length && !this.byItself) {
        this.progress("Waiting for the uploaded tokenizer");
        if ((await Promise.all(opening.map((job) => job.opening))).includes("failed")) return null;
      }
      const form = values(this.inputs);
      const uploads = workbench.uploadsIn(form);
      if (uploads.length && this.saved.run === run) this.progress("Waiting for the upload");
      await Promise.all(uploads);
      return this.opensTokenizer ? values(this.inputs) : form;
    }

    begin(text, run = workbench.randomName()) {
      this.saved.run = run;
      save();
      set({ [this.status]: PROGRESS });
      this.progress(text);
      return run;
    }

    insist(path, request, run) {
      return askUntilAnswered(path, request, () => this.saved.run === run && (this.progress(NO_SERVER), true));
    }

    async follow(run) {
      for (;;) {
        const news = await this.insist(`runs/${run}`, {}, run);
        if (this.saved.run !== run) return null;
        if (news.state !== "running") return this.end(news, run);
        this.progress(news.doing, news.share);
      }
    }

    cancel() {
      this.tellToStop(this.saved.run);
      this.end(CANCELLED);
    }

    tellToStop(run) {
      ask(`runs/${run}/cancel`, { method: "POST" }).catch(() => {});
      return null;
    }

    end({ state, status, updates = {}, is_result: isResult }, run) {
      delete this.saved.run;
      const drew = this.areas.some((id) => id in updates);
      const again = state !== "done" && this.byItself && !this.opensTokenizer ? AGAIN : "";
      apply({ ...updates, ...(drew && { [this.shown]: { value: isResult ? run : "" } }), [this.status]: { value: status + again } });
      this.markBusy(false);
      if (state === "done") workbench.takeStock();
      // A button far down in a result can have its answer beside it, and not at the result's top.
      const answer = document.querySelector(`[data-job="${this.name}"] [data-answers~="${this.action}"]`) ?? document.querySelector(`[data-job="${this.name}"]`);
      if (!this.byItself) reveal(isResult ? answer : document.getElementById(this.status), isResult ? "start" : "nearest");
      return state;
    }

    // Cancel stays the same element, so that it keeps the focus and a click is never lost.
    progress(text, share = null) {
      this.doing = [text, share];
      this.markBusy(true);
      const bar = document.querySelector(`#${this.status} .tw-progress`);
      if (!bar) return;
      bar.querySelector("p").textContent = text;
      bar.querySelector("progress")[share === null ? "removeAttribute" : "setAttribute"]("value", share);
    }

    markBusy(busy) {
      document.getElementById(`${this.name}-button`)?.setAttribute("aria-disabled", busy);
      for (const id of this.areas) document.getElementById(id)?.classList.toggle(this.byItself ? "tw-outdated" : "tw-busy", busy);
    }
  }

  Object.assign(workbench.scripts, {
    job: (options) => jobs.set(options.name, new Job(options)),

    jobFollows({ name, doneAtStart }) {
      const job = Object.assign(jobs.get(name), { byItself: true });
      let asked = doneAtStart ? Object.fromEntries(job.inputs.map((id) => [id, workbench.part(id).first])) : null;
      let timer;

      function check() {
        if (same(values(job.inputs), asked) || !isOpen(job.view) || document.activeElement?.closest(".tw-when-done")) return;
        asked = values(job.inputs);
        job.press();
      }

      function checkSoon() {
        clearTimeout(timer);
        timer = setTimeout(check, document.activeElement?.matches("textarea, input:is([type=text], [type=number]):not([role])") ? TYPING_PAUSE_MS : 0);
      }

      watch([...job.inputs, ...Object.keys(job.view)], checkSoon);
      document.addEventListener("focusout", (event) => event.target.closest?.(".tw-when-done") && checkSoon());
      checkSoon();
    },

    // The job of an upload box that has the same name. The other jobs of its tab wait for it.
    opensTokenizer({ name }) {
      const job = Object.assign(jobs.get(name), { byItself: true, opensTokenizer: true });
      watch([name], async (_, byHand) => {
        if (!byHand) return;
        const opening = (job.opening = job.press());
        await opening;
        if (job.opening === opening) job.opening = null;
      });
    },
  });

  document.addEventListener("click", (event) => {
    const starter = event.target.closest?.("[data-starts]");
    if (starter) return void jobs.get(starter.dataset.starts).press();
    const button = workbench.pressedButton(event);
    const job = button && jobs.get(event.target.closest(".tw-status")?.id.replace(/-status$/, ""));
    if (button?.job) jobs.get(button.job).press(button);
    else if (job && button.action === "cancel") job.cancel();
    else if (job) job.press({ confirmed: button.value });
  });
})();
