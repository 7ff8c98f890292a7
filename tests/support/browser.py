"""Fixtures that drive the page in Chromium."""

import copy
import json
import os
import re
import shutil
import zipfile
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.support.needs import missing
from tests.support.server import PageServer
from tokenizer_lib.export.shipped import SHIPPED_NAMES
from tokenizer_lib.hub.names import SHORTLIST

PATIENCE_MS = 180_000
expect.set_options(timeout=60_000)


class Visitor:
    """One person's browser. Console errors and requests to other hosts fail the test when it ends."""

    def __init__(self, browser, url, *, width=1280, height=900, dark=False):
        self.context = browser.new_context(
            viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light"
        )
        self.context.set_default_timeout(60_000)
        self.problems = []
        self.host = urlsplit(url).netloc
        self._open_tab(url)

    def second_tab(self, url=None):
        """The same person in another tab of the same browser."""
        twin = copy.copy(self)
        twin._open_tab(url or self.page.url)
        return twin

    def _open_tab(self, url):
        self.page = self.context.new_page()
        self.page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("dialog", lambda dialog: (self.problems.append("a script ran"), dialog.dismiss()))
        self.page.on("request", self._check_host)
        self.open(url)

    def open(self, url):
        self.page.goto(url)
        self._wait_for_form()

    def reload(self):
        self.page.reload()
        self._wait_for_form()

    def _wait_for_form(self):
        self.page.wait_for_function("window.workbench?.ready.then(() => true)")

    def __getitem__(self, elem_id):
        return self.page.locator(f"#{elem_id}")

    def tab(self, title, view=None):
        self.page.get_by_role("tab", name=title, exact=True).click()
        expect(self[f"{title.lower()}-tab"]).to_be_visible()
        if view:
            self[f"{title.lower()}-tab"].get_by_role("tab", name=view, exact=True).click()
            expect(self[f"{title}-{view}-view".lower().replace(" ", "-")]).to_be_visible()

    def value(self, elem_id):
        return self[elem_id].locator("textarea, input, select").first

    def chosen(self, elem_id):
        """The option that a closed list shows."""
        return self[elem_id].locator("option:checked")

    def options(self, picker):
        """What a list offers now."""
        if self[picker].locator("select").count():
            return self[picker].locator("option").all_inner_texts()
        self.value(picker).click()
        options = self[picker].get_by_role("option").all_inner_texts()
        self.value(picker).blur()
        return options

    def press(self, name, area, label):
        """Press a button inside a result, and wait for the run of the job ``name`` that it starts."""
        self.finish(name, self[area].get_by_role("button", name=label).first.click)

    def drag_to(self, size):
        """Move Train's slider."""
        stops = json.loads(self["train-sizes"].locator(".tw-sizes").get_attribute("data-stops"))
        self["train-sizes"].get_by_role("slider").fill(str([stop["size"] for stop in stops].index(size)))

    def take_size(self, size):
        self.drag_to(size)
        self.press("train", "train-sizes", f"{size:,}")

    def trained_name(self):
        """From the result itself, since the splits below it follow a moment later."""
        return self["train-verdict"].inner_text().partition(" · trained on")[0].strip()

    def own_tokenizers(self):
        """Those that Train's list offers, as the server has them now."""
        self.page.evaluate("workbench.takeStock()")
        common = {*(one.label for one in SHORTLIST.values()), *SHIPPED_NAMES}
        return [name for name in self.options("train-rival") if name not in common]

    def command(self, area):
        return self[area].locator(".tw-code code").last.text_content()

    def unfold(self, title, within=None):
        area = self[within] if within else self.page
        area.locator("summary").filter(has_text=title, visible=True).first.click()

    def fill(self, elem_id, text):
        self[elem_id].locator("textarea, input").first.fill(str(text))

    def choose(self, elem_id, option):
        """Pick from a list by the option's label."""
        if self.value(elem_id).evaluate("control => control.matches('select')"):
            self.value(elem_id).select_option(label=option)
        else:
            self.value(elem_id).click()
            self[elem_id].get_by_role("option", name=option, exact=True).click()

    def enter(self, elem_id, text):
        """Type into a list, as for a Hub id."""
        box = self[elem_id].locator("input")
        box.fill(text)
        box.press("Enter")
        box.blur()

    def choose_all(self, elem_id, names):
        self[elem_id].get_by_role("button", name="Remove all").click()
        for name in names:
            self.enter(elem_id, name)

    def upload(self, elem_id, *paths):
        self[elem_id].locator("input[type=file]").set_input_files(list(paths))

    def upload_corpus(self, picker, *paths):
        """``picker`` is such as "train-corpus". Waits until the corpus has been read and chosen."""
        self.upload(f"{picker}-upload", *paths)
        expect(self.chosen(picker)).to_have_text(re.compile(re.escape(paths[0].name) + r"|\d+ files"))
        expect(self[f"{picker}-preview"]).to_contain_text("Format")
        expect(self[f"{picker}-status"]).to_have_text("")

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
