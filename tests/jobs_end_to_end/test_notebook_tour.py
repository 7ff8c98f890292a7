"""The example notebook runs in a real kernel, and its outputs work in a browser."""

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import expect

from tests.support.needs import GPT2, ROOT, pretrained


class WatchingClient(NotebookClient):
    """Keeps each state of the progress bar, of which a saved notebook has only the last."""

    def __init__(self, notebook, **options):
        super().__init__(notebook, **options)
        self.bars = []

    def process_message(self, msg, cell, cell_index):
        if msg["msg_type"] == "update_display_data":
            self.bars.append(msg["content"]["data"]["text/html"])
        return super().process_message(msg, cell, cell_index)


def test_the_tour_runs_and_its_outputs_work_together_on_one_page(browser, tmp_path, monkeypatch):
    pretrained(GPT2)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4)
    nbformat.validate(notebook)
    client = WatchingClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.execute()

    assert any("<progress value=" in bar and "Counting words" in bar for bar in client.bars)
    assert client.bars[-1] == ""
    results = [
        output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "execution_count" in output
    ]
    *drawn, same_in_transformers = results
    assert same_in_transformers["text/plain"] == "(True, True)"
    assert [len(result["text/plain"]) < 300 for result in drawn] == [True, True, True, True, False]

    with browser.new_context(offline=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.set_content("".join(result["text/html"] for result in drawn))
        _, split, run, rows, health = page.locator(".tw-notebook").all()
        expect(run.locator(".tw-verdict")).to_contain_text("held-out paragraphs your tokenizer needs")
        expect(run.locator("svg[role=img]")).to_be_visible()
        expect(health.locator(".tw-checks > li")).to_have_count(10)

        rows.locator(".tw-t", has_text="coroutine").first.hover()
        assert ["".join(row.locator(".tw-lit").all_text_contents()) for row in rows.locator(".tw-row").all()] == [
            " coroutine"
        ] * 2
        expect(page.locator(".tw-tip")).to_have_count(1)
        # Were the script to run once for each output, an even number of them would undo this.
        page.evaluate(
            "html => document.body.append(document.createRange().createContextualFragment(html))", drawn[0]["text/html"]
        )
        split.get_by_role("button", name="Show ids").click()
        expect(split.get_by_role("button", name="Copy ids")).to_be_visible()
        assert errors == []
