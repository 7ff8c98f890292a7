"""One test for each thing in ``server/gradio_internals.py`` that Gradio does not promise."""

import json
import re
import time

import gradio as gr
import httpx2
import pytest
from gradio import oauth
from gradio_client import Client, utils
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.needs import ROOT
from tokenizer_lib.web.server.gradio_internals import api_caller, is_file_or_component, signed_in_token
from tokenizer_lib.workflows.split import split_row


def test_gradio_is_capped_at_the_minor_release_that_is_tested():
    major, minor = map(int, gr.__version__.split(".")[:2])
    assert f"gradio>={major}.{minor},<{major}.{minor + 1}" in (ROOT / "requirements.txt").read_text().splitlines()
    assert f"sdk_version: {major}.{minor}." in (ROOT / "README.md").read_text()


def test_only_three_modules_use_gradio():
    using = (
        file for file in ROOT.glob("tokenizer_lib/**/*.py") if re.search(r"(import|from) gradio", file.read_text())
    )
    assert {file.name for file in using} == {"launch.py", "api.py", "gradio_internals.py"}


def test_the_open_routes_are_all_that_gradios_front_end_asks_for(visit):
    visitor, refused = visit(), []
    visitor.page.on("response", lambda response: response.status >= 400 and refused.append(response.url))
    visitor.reload()
    visitor.page.get_by_role("button", name="Use via API").click()
    expect(visitor.page.get_by_role("dialog")).to_contain_text("/split")
    # The API's own page asks whether these two features are on.
    assert {url.rpartition("/")[2] for url in refused} <= {"summary", "schema"}
    visitor.page.close()
    visitor.problems[:] = [problem for problem in visitor.problems if "404" not in problem]


def test_the_dark_class_on_the_body_follows_the_system(visit):
    visitor = visit(dark=True)
    expect(visitor["page"]).to_have_css("color-scheme", "dark")
    visitor.page.emulate_media(color_scheme="light")
    expect(visitor["page"]).to_have_css("color-scheme", "normal")


def test_what_gradio_takes_for_a_file_or_a_component_is_recognised():
    file = gr.FileData(path="a.txt").model_dump()
    assert utils.is_file_obj(file) and is_file_or_component(file)
    assert is_file_or_component(gr.update(value="a"))
    assert not is_file_or_component({"id": "1f", "names": "path"})


def test_the_sign_in_keeps_its_token_where_gradio_itself_reads_it():
    for seconds, expected in ((60, "hf_abc"), (-60, None)):
        info = {"access_token": "hf_abc", "scope": "", "expires_at": time.time() + seconds, "userinfo": {}}
        assert bool(oauth._get_valid_oauth_info_from_session({"oauth_info": info})) == bool(expected)
        assert signed_in_token({"session": {"oauth_info": info}}) == expected


@pytest.mark.slow
def test_an_endpoint_learns_its_caller_from_gradios_context():
    def caller() -> str:
        return repr(api_caller())

    with gr.Blocks(analytics_enabled=False) as blocks:
        gr.api(caller, api_name="caller")
    _, url, _ = blocks.launch(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True, ssr_mode=False)
    clients = [Client(url, verbose=False) for _ in range(2)]
    try:
        seen = [client.predict(api_name="/caller") for client in clients]
        assert seen == [repr(("API", "127.0.0.1", client.session_hash)) for client in clients]
    finally:
        for one in (*clients, blocks):
            one.close()


def test_a_ticket_is_filled_in_on_each_of_gradios_routes(server):
    name, text = "sample-code-bpe", "déjà vu 🦩"
    expected = json.loads(json.dumps([[split_row(tl.load(name), text).to_dict()]]))
    call = {"data": [text, [name], False]}
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        assert client.post("gradio_api/run/split", json=call).json()["data"] == expected
        event = client.post("gradio_api/call/split", json=call).json()["event_id"]
        assert json.loads(client.get(f"gradio_api/call/split/{event}").text.rpartition("data: ")[2]) == expected
