"""The player, alone on a page that has no server."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.analysis.inspect.test_learning import CLASSROOM, ONE_NAME
from tokenizer_lib.render.learning import learning_html, learning_view
from tokenizer_lib.render.parts.html import bundle
from tokenizer_lib.workflows.learning import run_learning
from tokenizer_lib.workflows.requests.learning import LearningRequest

AWKWARD = "  <img src=x onerror=alert(1)> كتب الكاتب\n\tअनुवाद 你好你好 🦩🦩 aaaaa<|endoftext|><s> constructor"
_IDS = "tokens => tokens.flatMap(token => token.dataset.ids?.split(' ').map(Number) ?? [])"


@pytest.fixture
def show(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: errors.append(request.url))

    def shown(html, *, width=1000, dark=False):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(reduced_motion="reduce")
        page.set_content(
            f"<style>{bundle('.css')}</style><script>{bundle('.js')}</script>"
            f'<body class="{"dark" if dark else ""}" style="background: var(--tw-paper)">{html}'
        )
        return page

    yield shown
    page.close()
    assert errors == []


def test_a_pair_that_a_rule_refused_is_explained_and_not_spelt():
    html = learning_html(tl.learning_steps(ONE_NAME, 10, text="the cat"))
    assert "passed over 1 pair that occurs 60 times: a long entry must occur in 3 documents" in html
    assert "more often than any other that the rules allow" in html and "Zebul" not in html


def test_users_text_stays_text():
    assert "<img" not in learning_view(run_learning(LearningRequest(text=AWKWARD + "\x1b", merges=200)))


@pytest.mark.parametrize(
    "recipe", [{}, {"kind": "char-bpe"}, {"kind": "char-bpe", "byte_fallback": False, "unicode_form": "NFKC"}], ids=str
)
def test_after_each_step_the_text_has_the_ids_of_the_tokenizer_of_that_size(show, recipe):
    text = AWKWARD + " ﬁ ж"
    steps, ladder = tl.learning_steps([AWKWARD], 40, text=text, **recipe), tl.learn([AWKWARD], tl.Recipe(**recipe))
    page = show(learning_html(steps))
    for step, new_id in zip(steps["step"], steps["id"], strict=True):
        page.get_by_role("slider").fill(str(step))
        for row, size in ((".tw-before", new_id), (".tw-after", new_id + 1)):
            assert page.locator(f"{row} .tw-t").evaluate_all(_IDS) == ladder.at(size).encode(text)
            assert page.locator(f"{row} .tw-tokens").text_content() == text


def test_it_steps_and_plays_by_keyboard(show):
    page = show("")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 60)
    page.evaluate("html => document.body.innerHTML = html", learning_html(tl.learning_steps(CLASSROOM, 4)))
    now, joining = page.locator(".tw-choice:visible"), page.locator(".tw-after .tw-joining")
    expect(now).to_contain_text("occurs 3 times, and so does the next")
    expect(page.locator(".tw-before .tw-joining")).to_have_text(["e", "r"] * 3)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(joining).to_have_text(["lo"] * 3)
    expect(page.get_by_role("status")).to_contain_text("Merge 2 of 4")
    page.keyboard.press("Enter")
    expect(page.locator(":focus")).to_have_text("Pause")
    page.clock.run_for(10_000)
    expect(page.locator(":focus")).to_have_text("Replay")
    expect(joining).to_have_text([" low"] * 2)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    page.clock.run_for(10_000)
    expect(now).to_contain_text("Merge 1 of 4")
    page.get_by_title("Merge 3").click()
    expect(page.get_by_role("slider")).to_have_value("3")


def test_it_says_when_the_shown_text_lacks_the_pair(show):
    page = show(learning_html(tl.learning_steps(CLASSROOM, text="slow")))
    expect(page.locator(".tw-after .tw-count")).to_have_text("Not in this text: still 4 tokens")


@pytest.mark.parametrize(("width", "dark"), [(1000, False), (390, True)])
def test_it_passes_axe_and_fits_the_screen(show, width, dark):
    text = "كتب الكاتب كتابا " + "x" * 100
    page = show(learning_view(run_learning(LearningRequest(text=text))), width=width, dark=dark)
    page.get_by_role("slider").press("End")
    found = Axe().run(page, context={"include": [".tw"]}).response["violations"]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    expect(page.locator(".tw-after .tw-tokens")).to_have_css("direction", "rtl")
