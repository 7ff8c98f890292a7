// Moves the slider that render/size_slider.py draws. The token view follows the part `size`, which is null at rest.
workbench.scripts.sizeSlider = ({ area, size }) => {
  document.addEventListener("input", ({ target: slider }) => {
    const box = slider.closest?.(`#${area} .tw-sizes`);
    if (!box) return;
    const stop = JSON.parse(box.dataset.stops)[slider.valueAsNumber];
    box.querySelector("b").textContent = stop.entries;
    box.querySelector("b + span").textContent = stop.about;
    slider.setAttribute("aria-valuetext", `${stop.entries}. ${stop.about}`);
    box.querySelector(".tw-sizes-point")?.setAttribute("style", `--x:${slider.value / slider.max};--y:${stop.height}`);
    const take = box.querySelector("button");
    take.textContent = slider.value === slider.defaultValue ? "" : stop.take;
    take.dataset.value = stop.size;
    workbench.set({ [size]: stop.splits ? stop.size : null });
  });
  workbench.watch([area], () => workbench.set({ [size]: null }));
};

// The field under the curve, which render/run.py draws. Its button sends what is typed, and Enter presses that button.
workbench.scripts.modelSize = () => {
  const buttonFor = (field) => field.closest?.(".tw-model-size")?.querySelector('[data-action="model"]');
  document.addEventListener("input", ({ target }) => buttonFor(target)?.setAttribute("data-value", target.value));
  document.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("input") && buttonFor(target)?.click());
};
