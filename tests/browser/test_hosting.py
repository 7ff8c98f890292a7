"""One hosted page with small limits, a stand-in Hub, and a host's token that must never be sent."""

import json
import time
import urllib.error
import urllib.request

import psutil
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from tests.support.needs import ROOT
from tests.support.server import PageServer
from tests.support.stand_in_hub import Repo, StandInHub
from tests.support.worker_tasks import eventually

SHIPPED = ROOT / "trained_tokenizers" / "sample-code-bpe"
TRICKS = "<script>alert(1)</script> <img src=x onerror=alert(1)> ${1+1} {{x}} `a`"


def never_finishing_tokenizer():
    """Its normalizer backtracks for ages on any text, just below the regex engine's own limit for one match."""
    content = json.loads((SHIPPED / "tokenizer.json").read_bytes())
    padding = {"type": "Prepend", "prepend": ("a" * 22 + "!") * 20_000}
    pattern = {"type": "Replace", "pattern": {"Regex": "(a|a)+b"}, "content": ""}
    return json.dumps(
        content | {"normalizer": {"type": "Sequence", "normalizers": [padding, *[pattern] * 50]}}
    ).encode()


@pytest.fixture(scope="module")
def stand_in():
    hub = StandInHub()
    hub.add_folder("openai-community/gpt2", SHIPPED)
    hub.add_folder("google-bert/bert-base-uncased", SHIPPED)
    hub.add_folder("someone/gated", SHIPPED, gated=True)
    hub.repos["someone/endless"] = Repo({"tokenizer.json": never_finishing_tokenizer()})
    yield hub
    hub.close()


@pytest.fixture(scope="module")
def hosted(browser, stand_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosted")
    environment = {"HF_ENDPOINT": stand_in.url, "HF_TOKEN": "hf_theHostsOwn"}
    limits = {"upload_bytes": 2_000_000, "files": 3, "live_seconds": 6, "jobs_at_once": 1}
    with PageServer(folder, environment, hosted=1, cache_folder=folder / "cache", **limits) as server:
        yield server
        processes = server.process.children(recursive=True)
    assert psutil.wait_procs(processes, timeout=10)[1] == []
    assert "Traceback" not in server.log.read_text()
    assert "hf_theHostsOwn" not in {request.token for request in stand_in.requests}


def write_corpus(path, word):
    path.write_text("\n".join(f"{word} number {n} is on line {n * 7}" for n in range(400)), encoding="utf-8")
    return path


def start_endless_job(visitor, server):
    """Returns the worker, which is stuck in the rival's pattern."""
    visitor.enter("train-rival", "someone/endless")
    visitor["train-button"].click()
    expect(visitor["train-status"]).to_contain_text("Scoring")
    return eventually(lambda: the_one_busy_job(server))


def the_one_busy_job(server):
    """Jobs run at a lower priority than typing does. A spare one may be warming up for a while too."""
    try:
        jobs = [one for one in server.process.children(recursive=True) if one.nice() > server.process.nice()]
        before = [job.cpu_times().user for job in jobs]
        time.sleep(1)
        busy = [job for job, used in zip(jobs, before, strict=True) if job.cpu_times().user > used]
    except psutil.NoSuchProcess:
        return None
    return busy[0] if len(busy) == 1 else None


def test_visitors_are_kept_apart_and_their_work_survives_a_reload_until_they_delete_it(visit, hosted, tmp_path):
    first, second = visit(hosted.url), visit(hosted.url)
    first.upload_corpus("train-corpus", write_corpus(tmp_path / "diary.txt", "secret"))
    first.run("train")
    verdict = first["train-verdict"].inner_text()
    name = verdict.partition(" · ")[0]
    link = first["train-verdict"].get_by_role("link").evaluate("link => link.href")

    second.open(hosted.url)
    assert not [
        name for picker in ("train-corpus", "train-rival") for name in second.options(picker) if "diary" in name
    ]
    second.enter("train-rival", name)
    expect(second["train-splits"]).to_contain_text(f"The Hub has no repo {name}")
    assert "secret" not in second.page.content()

    first.open(hosted.url)
    expect(first["train-verdict"]).to_have_text(verdict, use_inner_text=True)
    expect(first.chosen("train-corpus")).to_have_text("diary.txt")
    assert first.own_tokenizers() == [name]
    assert urllib.request.urlopen(link).read(2) == b"PK"

    expect(first["keeping"]).to_contain_text("anyone to whom you give a download link can fetch that file")
    first.page.get_by_role("button", name="Delete my work").click()
    expect(first["keeping"]).to_contain_text("What you have downloaded or pushed stays.")
    assert list(hosted.work_folder.rglob("diary*"))
    with first.page.expect_navigation():
        first.page.get_by_role("button", name="Delete it").click()
    expect(first["train-verdict"]).to_contain_text("Press Train")
    assert not list(hosted.work_folder.rglob("diary*"))
    with pytest.raises(urllib.error.HTTPError, match="404"):
        urllib.request.urlopen(link)


def test_markup_in_text_file_names_and_column_names_is_shown_as_typed(visit, hosted, tmp_path):
    name = "<img src=x onerror=alert(1)> ${1+1} {{x}}.jsonl"
    table = tmp_path / name
    table.write_text("\n".join(json.dumps({TRICKS: f"{TRICKS} {n}"}) for n in range(60)))
    visitor = visit(hosted.url)
    visitor.fill("train-text", TRICKS)
    expect(visitor["train-splits"].locator(".tw-tokens")).to_have_text([TRICKS] * 2)

    visitor.upload_corpus("train-corpus", table)
    expect(visitor["train-corpus-upload"]).to_contain_text(name)
    expect(visitor["train-corpus-preview"].locator("dd").filter(has_text=TRICKS)).to_have_count(1)
    expect(visitor["train-corpus-preview"].locator("li").first).to_have_text(f"{TRICKS} 0")
    visitor.run("train")
    expect(visitor["train-details"].locator("code")).to_contain_text(f"train '{name}'")

    visitor.enter("train-rival", TRICKS)
    expect(visitor["train-splits"]).to_contain_text(f"'{TRICKS}' is not a Hub id")


def test_a_typed_path_is_never_opened(visit, hosted):
    visitor = visit(hosted.url)
    for typed, refusal in ((str(SHIPPED), "is not a Hub id"), (f"trained_tokenizers/{SHIPPED.name}", "has no repo")):
        visitor.enter("train-rival", typed)
        expect(visitor["train-splits"]).to_contain_text(refusal)
        expect(visitor["train-splits"].locator(".tw-row")).to_have_count(1)


def test_a_token_opens_a_gated_tokenizer_for_its_owner_alone_and_is_not_stored(visit, hosted):
    owner, stranger = visit(hosted.url), visit(hosted.url)
    owner.unfold("Hub token")
    owner["hub-token"].fill(StandInHub.TOKEN)
    owner.enter("train-rival", "someone/gated")
    expect(owner["train-splits"].locator(".tw-name").last).to_have_text("gated")
    owner.fill("train-size", 500)
    expect(owner.run("train")).to_have_text("")

    stranger.enter("train-rival", "someone/gated")
    expect(stranger["train-splits"]).to_contain_text("is gated")
    files = [file for file in hosted.folder.rglob("*") if file.is_file()]
    assert not [file for file in files if StandInHub.TOKEN.encode() in file.read_bytes()]


def test_past_a_limit_the_refusal_gives_the_local_command(visit, hosted, tmp_path):
    visitor = visit(hosted.url)
    (large := tmp_path / "large one.txt").write_text("word " * 500_000)
    visitor.upload("train-corpus-upload", large)
    expect(visitor["train-corpus-upload"]).to_contain_text(
        "500 kB more than the 2 MB that this page takes. "
        'On your own machine, run: tokenizer-workbench train "large one.txt"'
    )
    visitor.upload("train-corpus-upload", *(write_corpus(tmp_path / f"{n}.txt", "word") for n in range(4)))
    expect(visitor["train-corpus-upload"]).to_contain_text("That is 4 files, and this page takes 3.")

    visitor.choose("train-corpus", "Sample: The Python manual")
    visitor.fill("train-size", 300_000)
    expect(visitor.run("train")).to_contain_text("train --sample manual --kind bpe --vocab-size 300000")
    visitor.fill("train-text", "a " * 50_001)
    expect(visitor["train-splits"]).to_contain_text("this page takes 100,000")


def test_cancel_ends_the_worker_and_the_next_in_the_queue_starts(visit, hosted):
    first, second = visit(hosted.url), visit(hosted.url)
    worker = start_endless_job(first, hosted)
    second["train-button"].click()
    expect(second["train-status"]).to_contain_text("you are next")
    second.fill("train-text", "typing stays live")
    expect(second["train-splits"].locator(".tw-tokens").first).to_have_text("typing stays live")

    first["train-status"].get_by_role("button", name="Cancel").click()
    expect(first["train-status"]).to_have_text("Cancelled.")
    eventually(lambda: not worker.is_running(), 10)
    expect(second["train-verdict"]).to_contain_text("your tokenizer needs")


def test_a_job_goes_on_through_a_reload_and_ends_half_a_minute_after_the_last_tab(visit, hosted, tmp_path):
    visitor, other = visit(hosted.url), visit(hosted.url)
    worker = start_endless_job(visitor, hosted)
    visitor.reload()
    expect(visitor["train-status"]).to_contain_text("Scoring")
    assert the_one_busy_job(hosted) == worker

    visitor.page.close()
    closed = time.monotonic()
    other.upload_corpus("train-corpus", write_corpus(tmp_path / "small.txt", "word"))
    assert worker.is_running(), "the preview did not wait for the only job slot"
    eventually(lambda: not worker.is_running(), 60)
    assert time.monotonic() - closed > 25


def test_a_killed_worker_gives_one_message_and_the_page_goes_on(visit, hosted):
    visitor = visit(hosted.url)
    start_endless_job(visitor, hosted).kill()
    expect(visitor["train-status"].get_by_role("alert")).to_contain_text("worker")

    visitor.enter("train-rival", SHIPPED.name)
    expect(visitor.run("train")).to_have_text("")


def test_a_pattern_that_never_finishes_times_out_while_others_type(visit, hosted):
    stuck, other = visit(hosted.url), visit(hosted.url)
    stuck.enter("train-rival", "someone/endless")
    other.fill("train-text", "still live")
    expect(other["train-splits"].locator(".tw-tokens")).to_have_text(["still live"] * 2)
    expect(stuck["train-splits"].get_by_role("alert")).to_contain_text("endless")
    expect(stuck["train-splits"]).not_to_contain_text("pattern")
    expect(stuck["train-splits"].locator(".tw-name")).to_have_text(["sample-code-bpe"])


def test_one_callers_time_out_pauses_a_tokenizer_for_that_caller_alone(hosted):
    first, second = Client(hosted.url, verbose=False), Client(hosted.url, verbose=False)
    for client, refusal in ((first, "did not finish within"), (first, "last time"), (second, "did not finish within")):
        with pytest.raises(AppError, match=refusal):
            client.predict("a", ["someone/endless"], api_name="/split")
    first.close()
    second.close()
