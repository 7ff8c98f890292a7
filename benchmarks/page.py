"""In Chromium: a Space's first verdict, the first screen against a bare Gradio page, and the size slider's delay."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.harness import Report, as_installed, corpus_file
from benchmarks.hosting import serving
from tokenizer_lib.export.space import space_files
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.settings import PREFIX

VISITS = 9
CHARACTERS = 2_000
SIZE = 32_000

_SERVE = ["-m", "tokenizer_lib", "serve", "--no-browser", "--port"]
_BARE_APP = """
import sys, gradio as gr
with gr.Blocks(analytics_enabled=False) as blocks:
    gr.Textbox(label="Text", interactive=True)
theme = gr.themes.Base(font=["system-ui"], font_mono=["monospace"])
blocks.launch(server_port=int(sys.argv[1]), theme=theme, ssr_mode=False)
"""
# Each resolves to milliseconds, once the browser has painted.
_UNTIL_THERE = """selector => new Promise(resolve => {
    const look = () => document.querySelector(selector)
        ? requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
        : setTimeout(look, 5);
    look();
})"""
_ONE_MOVE = """place => new Promise(resolve => {
    const slider = document.querySelector("#train-sizes input"), start = performance.now();
    const painted = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    document.getElementById("train-splits").addEventListener("drawn", painted, { once: true });
    slider.value = place;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def first_screen(browser: Browser, url: str, selector: str) -> float:
    """For a new visitor, with nothing in the browser's cache."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(url, wait_until="commit")
        return float(page.evaluate(_UNTIL_THERE, selector))


def slider_delays(browser: Browser, url: str, kind: str) -> list[float]:
    """From each move to the painted rows, over every size once."""
    corpus = corpus_file("pydoc.txt")
    with browser.new_context() as context:
        context.set_default_timeout(300_000)
        page = context.new_page()
        page.goto(url)
        page.locator("#train-corpus-upload input").set_input_files(corpus)
        page.locator("#train-kind select").select_option(kind)
        page.locator("#train-size input").fill(str(SIZE))
        page.locator("#train-text textarea").fill(corpus.read_text(encoding="utf-8")[500_000:][:CHARACTERS])
        page.locator("#train-button").click()
        page.locator("#train-splits .tw-name", has_text=f"pydoc-{kind}").wait_for()
        time.sleep(15)  # the next job's worker warms up
        last = int(page.locator("#train-sizes input").get_attribute("max") or 0)
        return [page.evaluate(_ONE_MOVE, place) for place in range(last + 1)]


def cold_start(browser: Browser, home: Path) -> tuple[float, float, float]:
    """A Space's files with empty caches. Seconds until it answers, until the first verdict, and of the next run."""
    for name, content in space_files().items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
    caches = ("HF_HOME", "XDG_CACHE_HOME", PREFIX + "CACHE_FOLDER", PREFIX + "WORK_FOLDER")
    environment = {PREFIX + "HOSTED": "1", **{name: str(home / "empty" / name) for name in caches}}

    def verdict_at(url: str) -> float:
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(url)
            page.locator("#train-button").click()
            page.locator("#train-verdict", has_text="held-out").wait_for(timeout=300_000)
            return time.perf_counter()

    start = time.perf_counter()
    with serving(_SERVE, environment, home / "page.log", home) as (url, _):
        answers, first, second = time.perf_counter(), verdict_at(url), verdict_at(url)
    return answers - start, first - start, second - first


def main() -> None:
    as_installed()
    report = Report("The page in Chromium")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        environment = {PREFIX + "HOSTED": "1", PREFIX + "WORK_FOLDER": str(Path(scratch, "work"))}
        answers, first, second = cold_start(browser, Path(scratch, "space"))
        detail = f"{first:.1f} s; the page answers after {answers:.1f} s, and the next visitor waits {second:.1f} s"
        report.figure("From launch to the first verdict", detail)
        with (
            serving(["-c", _BARE_APP], {}, Path(scratch, "bare.log")) as (bare, _),
            serving(_SERVE, environment, Path(scratch, "page.log")) as (ours, _),
        ):
            delays = {
                name: slider_delays(browser, ours, name) for name, kind in KINDS.items() if kind.learns_from_counts
            }
            pages = ((ours, "#train-button"), (bare, "textarea, input"))
            visits = [[first_screen(browser, *page) for page in pages] for _ in range(VISITS)]
    own, peer = map(statistics.median, zip(*visits, strict=True))
    report.at_most("First screen / a bare Gradio page", own / peer, 2, f"{own:.0f} ms against {peer:.0f} ms")
    for kind, moves in delays.items():
        detail = f"median {statistics.median(moves):.0f}, of {len(moves)}"
        report.at_most(f"The slider's slowest move in ms, {kind}", max(moves), 100, detail)
    report.finish()


if __name__ == "__main__":
    main()
