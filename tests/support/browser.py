"""Fixtures that drive the page in Chromium."""

import os
import re
import shutil
import zipfile
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.support.needs import missing
from tests.support.server import PageServer

PATIENCE_MS = 180_000
expect.set_options(timeout=60_000)


class Visitor:
    """One person's browser. Console errors and requests to other hosts fail the test when it ends."""

    def __init__(self, browser, url, *, width=1280, dark=False):
        self.context = browser.new_context(
            viewport={"width": width, "height": 900}, color_scheme="dark" if dark else "light"
        )
        self.context.set_default_timeout(60_000)
        self.problems = []
        self.host = urlsplit(url).netloc
        self.page = self.context.new_page()
        self.page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("dialog", lambda dialog: (self.problems.append("a script ran"), dialog.dismiss()))
        self.page.on("request", self._check_host)
        self.open(url)

    def open(self, url):
        self.page.goto(url)
        expect(self.page.locator("#train-corpus-preview .tw, #compare-splits .tw").first).to_be_attached()

    def __getitem__(self, elem_id):
        return self.page.locator(f"#{elem_id}")

    def tab(self, title):
        self.page.get_by_role("tab", name=title, exact=True).click()
        expect(self[f"{title.lower()}-tab"]).to_be_visible()

    def unfold(self, title, within=None):
        area = self[within] if within else self.page
        area.locator("button.label-wrap, summary").filter(has_text=title, visible=True).first.click()

    def fill(self, elem_id, text):
        self[elem_id].locator("textarea, input").first.fill(str(text))

    def choose(self, elem_id, option):
        """Pick from a dropdown by the option's label."""
        self[elem_id].locator("input").click()
        # Within this dropdown, because another's list may still be fading out.
        self[elem_id].get_by_role("option", name=option, exact=True).click()

    def enter(self, elem_id, text):
        """Type into a dropdown, as for a Hub id."""
        box = self[elem_id].locator("input")
        box.fill(text)
        box.press("Enter")
        box.blur()

    def choose_all(self, elem_id, names):
        self[elem_id].locator(".remove-all").click()
        for name in names:
            self.enter(elem_id, name)

    def upload(self, elem_id, *paths):
        self[elem_id].locator("input[type=file]").set_input_files(list(paths))

    def upload_corpus(self, picker, *paths):
        """``picker`` is such as "train-corpus". Waits until the corpus has been read and chosen."""
        self.upload(f"{picker}-upload", *paths)
        expect(self[picker].locator("input")).to_have_value(re.compile(re.escape(paths[0].name) + r"|\d+ files"))
        expect(self[f"{picker}-preview"]).to_contain_text("Format")

    def run(self, name):
        """Press a job's button and wait for it to end. Returns its status area, which holds any error."""
        self.finish(name, self[f"{name}-button"].click)
        return self[f"{name}-status"]

    def finish(self, name, start):
        """Call ``start``, and wait for the job that it sets off."""
        self.page.evaluate(_WATCH, f"{name}-status")
        start()
        self.page.wait_for_function("window.jobEnded", timeout=PATIENCE_MS)

    def download(self, link, folder):
        with self.page.expect_download() as coming:
            link.click()
        coming.value.save_as(path := folder / coming.value.suggested_filename)
        return path

    def download_folder(self, link, folder):
        archive = self.download(link, folder)
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder / archive.stem)
        return folder / archive.stem

    def shown_ids(self, elem_id, row=0):
        tokens = self[elem_id].locator(".tw-tokens").nth(row).locator("[data-tokens]")
        details = tokens.evaluate_all("tokens => tokens.map(token => token.dataset.tokens)")
        return [int(line.split(" ")[0]) for lines in details for line in lines.split("\n")]

    def _check_host(self, request):
        if urlsplit(request.url).scheme in ("http", "https") and urlsplit(request.url).netloc != self.host:
            self.problems.append(f"a request to {request.url}")


_WATCH = """id => {
    window.jobEnded = false;
    let started = false;
    const watcher = new MutationObserver(() => {
        const busy = document.querySelector(`#${id} .tw-progress`) !== null;
        if (started && !busy) (window.jobEnded = true), watcher.disconnect();
        started ||= busy;
    });
    watcher.observe(document.body, { childList: true, subtree: true });
}"""


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    with sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(executable_path=path)
        except Error:
            missing("needs Chromium on PATH, in $CHROMIUM, or from `playwright install chromium`")
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """One hosted page for all tests, since each visitor has a workspace of their own."""
    with PageServer(tmp_path_factory.mktemp("page"), hosted=1, live_seconds=30) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def visit(browser, request):
    """Opens the page as a new visitor: ``visit()``, ``visit(width=390, dark=True)`` or ``visit(url)``."""
    visitors = []

    def open_page(url=None, **options):
        visitors.append(Visitor(browser, url or request.getfixturevalue("server").url, **options))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.context.close()
    assert [problem for visitor in visitors for problem in visitor.problems] == []
