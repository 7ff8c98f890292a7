import pytest

import tokenizer_lib as tl
from tests.support.small import small
from tests.support.stand_in_hub import Repo
from tokenizer_lib.hub.download import already_fetched, common_cache
from tokenizer_lib.hub.names import HubId


@pytest.fixture
def mine(hub, tmp_path):
    hub.add_folder("me/mine", small("bpe").save(tmp_path / "saved"))
    hub.repos["me/mine"].files |= {"model.safetensors": b"weights", "pytorch_model.bin": b"weights", "x.py": b"code"}
    return hub.repos["me/mine"]


def is_download(request):
    return request.method == "GET" and "/resolve/" in request.path


def downloaded(hub):
    return sorted(request.path.rpartition("/")[2] for request in hub.requests if is_download(request))


def test_only_tokenizer_files_are_downloaded_and_only_once(hub, mine):
    first = tl.load("me/mine")
    assert downloaded(hub) == ["tokenizer.json", "tokenizer_config.json", "workbench.json"]
    hub.requests.clear()
    again = tl.load("me/mine")
    assert [request.method for request in hub.requests] == ["HEAD"]
    assert first.encode("the café") == again.encode("the café") == small("bpe").encode("the café")
    assert (again.name, again.provenance.hub_repo, again.provenance.hub_commit) == ("mine", "me/mine", mine.commit)


def test_a_pushed_sentencepiece_tokenizer_keeps_its_own_back_end(hub, tmp_path):
    hub.add_folder("me/pieces", small("sentencepiece-unigram").save(tmp_path / "saved"))
    assert tl.load("me/pieces").kind == "sentencepiece-unigram"


@pytest.mark.parametrize("form", ["me/mine@{commit}", "{url}/me/mine/tree/{commit}", "argument"])
def test_a_revision_is_what_is_asked_for(hub, mine, form):
    if form == "argument":
        tokenizer = tl.load("me/mine", revision=mine.commit)
    else:
        tokenizer = tl.load(form.format(url=hub.url, commit=mine.commit))
    assert tokenizer.provenance.hub_commit == mine.commit
    assert all(f"/{mine.commit}/" in request.path for request in hub.requests)


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        ("me/nothing", None, "The Hub has no repo me/nothing. Check the spelling"),
        ("me/gated", None, "me/gated is gated. Accept its terms"),
        ("me/weights", None, "me/weights holds no tokenizer"),
        ("me/mine@v9", None, "no such revision"),
        ("me/mine", 429, "rate limit"),
        ("me/mine", 503, r"The Hub has a fault \(HTTP 503\)"),
        ("me/mine", 403, r"refused the request for me/mine \(HTTP 403\)"),
    ],
)
def test_each_failure_has_its_own_message_and_leaves_nothing_behind(hub, mine, source, status, message):
    hub.repos["me/gated"] = Repo(mine.files, gated=True)
    hub.repos["me/weights"] = Repo({"config.json": b'{"model_type": "bert"}', "model.safetensors": b"weights"})
    hub.fail_with = status
    with pytest.raises(tl.HubError, match=message):
        tl.load(source)
    assert list(common_cache().iterdir()) == []


def test_without_a_network_what_was_fetched_opens_and_the_rest_says_why(hub, mine):
    tl.load("me/mine")
    hub.close()
    assert tl.load("me/mine").kind == "bpe"
    with pytest.raises(tl.HubError, match="Cannot reach the Hub for me/other"):
        tl.load("me/other")


def test_your_own_login_opens_a_gated_repo_on_your_own_machine(hub, mine, monkeypatch):
    mine.gated = True
    monkeypatch.setenv("HF_TOKEN", hub.TOKEN)
    assert tl.load("me/mine").kind == "bpe"


@pytest.mark.parametrize("token", [None, "", "  "])
def test_the_hosts_token_is_never_sent_when_hosted(hub, mine, monkeypatch, tmp_path, token):
    monkeypatch.setenv("HF_TOKEN", hub.TOKEN)
    hub.repos["me/private"] = Repo(mine.files, private=True)
    tl.load("me/private")
    hub.requests.clear()
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "1")
    tl.load("me/mine", token=token)
    tl.load(tmp_path / "fetched" / "tokenizer.json", repo="me/mine", token=token)
    with pytest.raises(tl.HubError, match="sign in"):
        tl.load("me/private", token=token)
    assert {request.token for request in hub.requests} == {None}


def test_what_one_visitors_token_opened_is_closed_to_the_next(hub, mine, monkeypatch):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "1")
    mine.private = True
    assert tl.load("me/mine", token=hub.TOKEN).kind == "bpe"
    for token in (None, "hf_another"):
        with pytest.raises(tl.HubError, match="no repo me/mine"):
            tl.load("me/mine", token=token)


def test_a_hosted_page_does_not_fetch_a_huge_file(hub, mine, monkeypatch):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "1")
    monkeypatch.setenv("TOKENIZER_WORKBENCH_UPLOAD_BYTES", "1000")
    with pytest.raises(tl.LimitError, match="is over the limit of 1 kB"):
        tl.load("me/mine")
    assert downloaded(hub) == []


def test_a_hosted_page_limits_a_tokenizers_files_together(hub, mine, monkeypatch):
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "1")
    monkeypatch.setenv("TOKENIZER_WORKBENCH_UPLOAD_BYTES", str(max(map(len, mine.files.values()))))
    with pytest.raises(tl.LimitError, match="is over the limit of"):
        tl.load("me/mine")
    assert list(common_cache().iterdir()) == []


def test_a_garbled_token_is_refused_without_being_sent_or_shown(hub, mine):
    with pytest.raises(tl.HubError, match="not a Hub token") as refusal:
        tl.load("me/mine", token="hf_sécret")
    assert (hub.requests, "cret" in str(refusal.value)) == ([], False)


def test_a_cache_entry_that_lost_its_record_is_fetched_again(hub, mine):
    tl.load("me/mine")
    [entry] = common_cache().iterdir()
    (entry / "origin.json").write_text("")
    (entry / "tokenizer.json").unlink()
    assert tl.load("me/mine").kind == "bpe"


@pytest.mark.parametrize("damage", [lambda file: file.write_text("{"), lambda file: file.unlink()])
@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
def test_a_cached_file_that_is_cut_short_or_gone_is_fetched_again(hub, mine, name, damage):
    tl.load("me/mine")
    [entry] = common_cache().iterdir()
    damage(entry / name)
    assert tl.load("me/mine").roles == small("bpe").roles
    assert (entry / name).read_bytes() == mine.files[name]


def test_a_second_load_has_todays_revision_and_the_latest_copy_serves_when_the_hub_fails(hub, mine):
    first = tl.load("me/mine").provenance.hub_commit
    tl.push(small("unigram"), "me/mine", token=hub.TOKEN, overwrite=True, private=False)
    assert (tl.load("me/mine").kind, mine.commit != first) == ("unigram", True)
    hub.fail_with = 503
    assert tl.load("me/mine").kind == "unigram"
    hub.fail_with = None
    assert tl.load("me/mine").provenance.hub_commit == mine.commit


def test_a_repo_that_needs_converting_is_converted_once(hub):
    hub.repos["me/words"] = Repo({"vocab.txt": b"[UNK]\nhello\n"})
    first = tl.load("me/words")
    quick = already_fetched(HubId("me/words")).quick_folder
    assert tl.load(quick).encode("Hello") == first.encode("Hello") == [1]
    (quick / "tokenizer.json").write_text("")
    assert already_fetched(HubId("me/words")).quick_folder is None
    assert tl.load("me/words").provenance.notes == first.provenance.notes != ()


def test_a_failure_of_the_xet_store_is_a_hub_error(hub, mine, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("Data processing error: CAS service error")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail)
    with pytest.raises(tl.HubError, match=r"broke off.*HF_HUB_DISABLE_XET"):
        tl.load("me/mine")
