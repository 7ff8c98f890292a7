import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.needs import GPT2, pretrained

JOBS = {
    ("Train", None): "train",
    ("Compare", "Text"): None,
    ("Compare", "Chat"): None,
    ("Compare", "Corpus"): "scores",
    ("Compare", "Languages"): "languages",
    ("Inspect", "Export"): "export",
    ("Inspect", "Vocabulary"): None,
    ("Inspect", "Steps"): None,
    ("Inspect", "Learning"): None,
    ("Inspect", "Health"): None,
    ("Adapt", "Extend"): "extend",
    ("Adapt", "Trim"): "trim",
    ("Pack", "Token files"): "tokens",
    ("Pack", "Parallel text"): "pack",
}
# Hundreds of words each fold out into the same token view, and hundreds of rows are alike. axe takes minutes over them.
_OPEN_FOLDS = """() => {
    const all = [...document.querySelectorAll("#page details")];
    for (const fold of all) {
        const alike = all.filter((other) => other.className === fold.className);
        fold.open = fold.matches(".tw-fold") || alike.indexOf(fold) < 3;
    }
    for (const row of document.querySelectorAll(".tw tbody tr:nth-child(n + 9)")) row.remove();
}"""
# axe walks the hidden tabs too, so each result that stayed would slow down all later checks.
_DROP_RESULTS = "document.querySelectorAll('.tw-result').forEach(one => one.checkVisibility() && one.remove())"
# Gradio fades the colour of text from one theme to the other, and axe would measure it on the way.
_FADED = "document.getAnimations().every(one => !(one instanceof CSSTransition))"
LOOKS = (("light", 1280), ("dark", 390))


def faults(visitor):
    visitor.page.evaluate(_OPEN_FOLDS)
    visitor.page.wait_for_function(_FADED)
    found = Axe().run(visitor.page, context={"include": ["#page"]}).response
    assert found["passes"]
    wide = visitor.page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return [(fault["id"], fault["nodes"][0]["html"][:200]) for fault in found["violations"]] + ["too wide"] * wide


def test_every_tab_passes_axe_and_fits_the_screen_with_a_result_on_show(visit):
    pretrained(GPT2)
    visitor = visit()
    found = {}
    for view, job in JOBS.items():
        visitor.tab(*view)
        if job:
            expect(visitor.run(job)).to_have_text("")
        expect(visitor.page.locator(".tw-progress")).to_have_count(0)
        if view[1] == "Learning":
            expect(visitor["learning-steps"].get_by_role("slider")).to_be_visible()
        for scheme, width in LOOKS:
            visitor.page.emulate_media(color_scheme=scheme)
            visitor.page.set_viewport_size({"width": width, "height": 900})
            expect(visitor.page.locator("body.dark")).to_have_count(int(scheme == "dark"))
            found[view, scheme] = faults(visitor)
        visitor.page.evaluate(_DROP_RESULTS)
    assert found == {(view, scheme): [] for view in JOBS for scheme, _ in LOOKS}


def test_the_main_job_needs_no_mouse(visit):
    visitor = visit()
    keyboard = visitor.page.keyboard

    def tab_to(selector):
        for _ in range(40):
            keyboard.press("Tab")
            if visitor.page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"The Tab key never reaches {selector}")

    tab_to("#train-corpus-upload input")
    tab_to("#train-size input")
    keyboard.type("1500")
    tab_to("#train-button")
    visitor.finish("train", lambda: keyboard.press("Enter"))
    tab_to("#train-verdict .tw-download")
    with visitor.page.expect_download() as coming:
        keyboard.press("Enter")
    assert coming.value.suggested_filename == "python-source-code-bpe-1500.zip"
    tab_to("#train-sizes input")
    keyboard.press("ArrowLeft")
    expect(visitor["train-splits"].locator(".tw-name").first).to_have_text("Yours at 1,400 entries")
    tab_to("#train-splits .tw-tokens")
    expect(visitor.page.locator(".tw-tip")).to_contain_text("piece")
