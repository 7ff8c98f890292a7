import pytest

from tokenizer_lib.errors import HubError
from tokenizer_lib.hub.names import DEFAULT_RIVAL, SHORTLIST, HubId, parse_hub_id
from tokenizer_lib.hub.openai import encoding_name


@pytest.mark.parametrize(
    ("typed", "repo", "revision"),
    [
        ("gpt2", "gpt2", None),
        (" Qwen/Qwen3-0.6B\n", "Qwen/Qwen3-0.6B", None),
        ("me/mine@v1.2", "me/mine", "v1.2"),
        ("me/mine@refs/pr/3", "me/mine", "refs/pr/3"),
        ("https://huggingface.co/me/mine", "me/mine", None),
        ("https://huggingface.co/gpt2/", "gpt2", None),
        ("huggingface.co/me/mine?library=transformers#use", "me/mine", None),
        ("hf.co/me/mine/tree/dev", "me/mine", "dev"),
        ("www.huggingface.co/me/mine", "me/mine", None),
        ("https://huggingface.co/gpt2/tree/main", "gpt2", "main"),
        ("https://huggingface.co/me/mine/blob/abc123/tokenizer.json", "me/mine", "abc123"),
        ("https://huggingface.co/me/mine/tree/refs%2Fpr%2F3", "me/mine", "refs/pr/3"),
        ("https://huggingface.co/me/mine/discussions/4", "me/mine", None),
        ("https://huggingface.co/me/mine/commits/dev", "me/mine", "dev"),
    ],
)
def test_an_id_is_read_as_people_type_or_paste_it(typed, repo, revision):
    assert parse_hub_id(typed) == HubId(repo, revision)


def test_a_revision_given_apart_wins():
    assert str(parse_hub_id("me/mine@old", "new")) == "me/mine@new"


@pytest.mark.parametrize("typed", ["", "a b", "../x", "/etc/x", "a/b/c", "a/..", "a--b", "me/mine.git", "é", "x" * 200])
def test_what_is_no_id_is_refused_with_an_example(typed):
    with pytest.raises(HubError, match="One looks like openai-community/gpt2"):
        parse_hub_id(typed)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("me/mine@../x", "is not a revision"),
        ("https://example.org/me/mine", "not on the Hugging Face Hub"),
        ("https://huggingface.co/datasets/me/mine", "not a model"),
        ("https://huggingface.co/spaces/me/mine/tree/main", "not a model"),
    ],
)
def test_other_mistakes_get_their_own_message(typed, message):
    with pytest.raises(HubError, match=message):
        parse_hub_id(typed)


@pytest.mark.parametrize(
    "page", ["tree/refs%2Fpr%2F3/a/b%20c", "tree/refs/pr/3/a/b%20c/", "blob/refs/pr/3/a/b%20c/x.json"]
)
def test_an_address_keeps_its_folder_and_is_written_so_that_it_reads_back(page):
    hub_id = parse_hub_id(f"https://huggingface.co/me/mine/{page}")
    assert parse_hub_id(str(hub_id)) == hub_id == HubId("me/mine", "refs/pr/3", "a/b c")


@pytest.mark.parametrize("subfolder", ["..", "a/../b", "a\\b", "a?b"])
def test_a_subfolder_stays_inside_its_repo(subfolder):
    with pytest.raises(HubError, match="not a folder of a repo"):
        parse_hub_id("me/mine", subfolder=subfolder)


def test_the_default_rival_needs_neither_a_login_nor_openai():
    assert not SHORTLIST[DEFAULT_RIVAL].gated
    assert encoding_name(parse_hub_id(DEFAULT_RIVAL)) is None
    assert all("/" in name or encoding_name(parse_hub_id(name)) for name in SHORTLIST)
