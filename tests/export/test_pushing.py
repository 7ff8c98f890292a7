import json
import pickle
import re

import pytest

import tokenizer_lib as tl
from tests.support.exports import made
from tests.support.real_tokenizers import shared_case
from tests.support.small import prose, small
from tests.support.stand_in_hub import Reply, Repo
from tokenizer_lib.export import check_push, with_scores
from tokenizer_lib.hub.upload import ReplaceError
from tokenizer_lib.workflows.requests.training import Plan
from tokenizer_lib.workflows.train.from_text import train_and_score

TEXTS = prose()[:10]


def card_of(hub, name="README.md"):
    return hub.repos["tester/mine"].files[name].decode()


def test_a_push_is_private_and_one_commit_and_loads_again(hub):
    pushed = tl.push(made("llama"), "mine", token=hub.TOKEN, texts=TEXTS)
    repo = hub.repos["tester/mine"]
    assert (repo.private, repo.commits, pushed.url) == (True, 1, f"{hub.url}/tester/mine")
    assert sorted(repo.files) == sorted(pushed.files)
    again = tl.load("tester/mine", token=hub.TOKEN)
    assert (again.kind, again.encode_batch(TEXTS)) == ("sentencepiece-bpe", made("llama").encode_batch(TEXTS))


def test_the_card_has_recipe_size_scores_and_snippet_but_no_text(hub):
    secret = "Patient Quibblesworth has ▁ gout"
    tokenizer = tl.train([*prose(), secret], preset="albert", vocab_size=600)
    tl.push(tokenizer, "mine", token=hub.TOKEN, texts=[secret, *TEXTS])
    card = card_of(hub)
    assert (
        tl.Recipe.from_dict(json.loads(re.search(r"```json\n(.*?)\n```\n", card, re.S)[1]))
        == tokenizer.provenance.recipe
    )
    assert "301 documents" in card
    assert f"{tl.compare({'it': tokenizer}, [secret, *TEXTS]).bytes_per_token['it']:.2f}" in card
    assert 'AutoTokenizer.from_pretrained("tester/mine")' in card
    assert "| unk | &#60;unk&#62; | 2 |" in card
    assert not any(b"Quibblesworth has" in content for content in hub.repos["tester/mine"].files.values())


def test_the_card_reports_a_disagreement_without_its_example(hub):
    specials = ("<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]")
    tokenizer = tl.train(prose(), preset="albert", vocab_size=400, special_tokens=specials, byte_fallback=False)
    pushed = tl.push(tokenizer, "mine", token=hub.TOKEN, format="albert", texts=["a"] * 99 + ["secret  spaces"])
    assert "For example" in pushed.read_back.summary
    assert "1 of 100 texts" in card_of(hub)
    assert "For example" not in card_of(hub)


def test_scores_saved_at_training_reach_the_card_of_a_later_push(hub, tmp_path):
    row = tl.compare({"it": made("bpe")}, TEXTS).loc["it"]
    scored = with_scores(made("bpe"), row)
    tl.push(tl.load(scored.save(tmp_path / "scored")), "mine", token=hub.TOKEN)
    assert f"| scored | 600 | {row.tokens:,} | {row.bytes_per_token:.2f} | 100% | 0% | exact |" in card_of(hub)


def test_the_card_says_when_scores_may_come_from_training_text(hub):
    run = train_and_score(prose(), Plan(tl.Recipe(vocab_size=300), holdout=0))
    tl.push(run.tokenizer, "mine", token=hub.TOKEN, scores=run.scores, texts=TEXTS)
    assert "On text that it may have trained on" in card_of(hub)


def test_a_second_push_to_a_model_without_a_card_leaves_no_card_of_the_first(hub):
    hub.repos["tester/mine"] = repo = Repo({"config.json": b"{}"}, private=True)
    for name in ("llama", "bpe"):
        tl.push(made(name), "mine", token=hub.TOKEN, overwrite=True, texts=TEXTS)
    assert [name for name in repo.files if name.endswith(".md")] == ["TOKENIZER.md"]


def test_replacing_needs_a_yes_and_takes_the_old_tokenizers_files_along(hub):
    tl.push(made("llama"), "mine", token=hub.TOKEN, texts=TEXTS)
    repo = hub.repos["tester/mine"]
    repo.files |= {"special_tokens_map.json": b'{"pad_token": "<pad>"}', "notes.txt": b"mine"}
    before = dict(repo.files)
    with pytest.raises(ReplaceError, match=r"already has README\.md, special_tokens_map.*overwrite=True") as caught:
        tl.push(made("bpe"), "mine", token=hub.TOKEN)
    assert repo.files == before
    assert pickle.loads(pickle.dumps(caught.value)).files == caught.value.files
    tl.push(made("bpe"), "mine", token=hub.TOKEN, overwrite=True, texts=TEXTS)
    assert set(repo.files) == {"README.md", "notes.txt", "tokenizer.json", "tokenizer_config.json", "workbench.json"}
    assert repo.commits == 2


def test_a_model_keeps_its_card_and_its_weights(hub):
    model = {"README.md": b"My model", "config.json": b"{}", "model.safetensors": b"weights"}
    hub.repos["tester/mine"] = Repo(dict(model), private=True)
    tl.push(made("bpe"), "mine", token=hub.TOKEN, texts=TEXTS)
    assert hub.repos["tester/mine"].files.items() > model.items()
    assert "Byte-level BPE" in card_of(hub, "TOKENIZER.md")


def test_a_private_push_never_lands_in_a_public_repo(hub):
    hub.repos["tester/mine"] = Repo()
    with pytest.raises(tl.HubError, match=r"is public.*private=False"):
        tl.push(made("bpe"), "mine", token=hub.TOKEN, overwrite=True)
    assert not tl.push(made("bpe"), "mine", token=hub.TOKEN, private=False, texts=TEXTS).private


def test_the_users_login_is_used_locally_and_never_for_a_stranger(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.TOKEN)
    assert check_push("mine") == "tester/mine"
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "1")
    hub.requests.clear()
    with pytest.raises(tl.HubError, match="Sign in with a token"):
        tl.push(made("bpe"), "mine", token="")
    assert hub.requests == []


@pytest.mark.parametrize(
    ("repo", "token", "message"),
    [
        ("mine", "hf_wrongToken", "does not accept the token"),
        ("others/mine", None, "may not write to others/mine"),
        ("../mine", None, "not a Hub id"),
        ("mine@draft", None, "main branch"),
    ],
)
def test_a_refusal_names_its_cause_and_never_the_token(hub, repo, token, message):
    with pytest.raises(tl.HubError, match=message) as caught:
        tl.push(made("bpe"), repo, token=token or hub.TOKEN, texts=TEXTS)
    assert "hf_" not in str(caught.value)
    assert hub.repos == {}


def test_a_token_that_can_only_read_is_refused_before_any_work(hub):
    account = {"name": "tester", "auth": {"accessToken": {"role": "read"}}}
    hub.routes.insert(0, ("GET", "/api/whoami-v2", lambda request: Reply(body=account)))
    with pytest.raises(tl.HubError, match="can only read"):
        check_push("mine", token=hub.TOKEN)


@pytest.mark.parametrize(("status", "message"), [(500, "has a fault"), (412, "changed during the push")])
def test_a_failed_commit_leaves_the_repo_as_it_was(hub, status, message):
    hub.repos["tester/mine"] = Repo({"tokenizer.json": b"old"}, private=True)
    hub.routes.insert(0, ("POST", ".*/commit/main", lambda request: Reply(status, {"error": "no"})))
    with pytest.raises(tl.HubError, match=message):
        tl.push(made("bpe"), "mine", token=hub.TOKEN, overwrite=True, texts=TEXTS)
    assert hub.repos["tester/mine"].files == {"tokenizer.json": b"old"}
    assert json.loads(hub.requests[-1].body.splitlines()[0])["value"]["parentCommit"] == hub.repos["tester/mine"].commit


@pytest.mark.parametrize(("format", "message"), [("tiktoken", "AutoTokenizer loads"), ("bert", "only WordPiece")])
def test_an_unfit_format_is_refused_before_a_repo_is_made(hub, format, message):
    with pytest.raises(tl.TokenizerError, match=message):
        tl.push(small("bpe"), "mine", token=hub.TOKEN, format=format)
    assert hub.requests == []


@pytest.mark.parametrize("beside", [{}, {"adapter_config.json": b"{}"}, {"model_index.json": b"{}"}])
def test_a_readme_that_is_not_ours_stays_even_with_a_yes(hub, beside):
    hub.repos["tester/mine"] = Repo({"README.md": b"My LoRA", **beside}, private=True)
    tl.push(made("bpe"), "mine", token=hub.TOKEN, overwrite=True, texts=TEXTS)
    assert card_of(hub) == "My LoRA"
    assert "Byte-level BPE" in card_of(hub, "TOKENIZER.md")


def test_a_push_that_the_repos_config_would_spoil_is_refused(hub):
    """Beside this config AutoTokenizer builds Qwen's pipeline, whatever class is named."""
    model = {"config.json": b'{"model_type": "qwen2"}'}
    hub.repos["tester/mine"] = Repo(dict(model), private=True)
    with pytest.raises(tl.TokenizerError, match=r"Nothing was pushed: beside the qwen2 config\.json.*other ids"):
        tl.push(made("domain"), "mine", token=hub.TOKEN, texts=TEXTS)
    assert hub.repos["tester/mine"].files == model


def test_chat_templates_stay_files_where_the_repo_has_them_so_and_old_ones_go(hub):
    old = {"chat_template.jinja": b"old", "additional_chat_templates/rag.jinja": b"old"}
    hub.repos["tester/mine"] = repo = Repo(old, private=True)
    tl.push(tl.load(shared_case("two-chat-templates")), "mine", token=hub.TOKEN, overwrite=True, texts=TEXTS)
    assert {name: content[:5] for name, content in repo.files.items() if name.endswith(".jinja")} == {
        "chat_template.jinja": b"plain",
        "additional_chat_templates/tool_use.jinja": b"tools",
    }


@pytest.mark.parametrize("repos", [{}, {"tester/mine": Repo(private=True)}])
def test_a_card_that_the_hub_refuses_makes_no_repo_and_shows_the_hubs_reason(hub, repos):
    hub.repos = dict(repos)
    refusal = Reply(400, {"errors": [{"message": "tags is too long"}]}, {"Content-Type": "application/json"})
    hub.routes.insert(0, ("POST", "/api/validate-yaml", lambda request: refusal))
    with pytest.raises(tl.HubError, match="The Hub says: tags is too long"):
        tl.push(made("bpe"), "mine", token=hub.TOKEN, texts=TEXTS)
    assert hub.repos == repos


def test_a_repo_that_the_token_cannot_see_is_called_so(hub):
    hub.repos["tester/mine"] = Repo(private=True)
    unseen = Reply(404, {"error": "not found"}, {"X-Error-Code": "RepoNotFound"})
    hub.routes.insert(0, ("GET", "/api/models/tester/mine", lambda request: unseen))
    with pytest.raises(tl.HubError, match="exists, but this token cannot see it"):
        tl.push(made("bpe"), "mine", token=hub.TOKEN, texts=TEXTS)
