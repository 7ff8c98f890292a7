"""Every result draws itself in a notebook, prints as one short line, and is still ordinary data."""

import copy
import dataclasses
import pickle
import re

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import tokenizer_lib as tl
from tests.support.chats import chat, chat_tokenizer
from tests.support.small import prose, small
from tokenizer_lib.display import Displayed
from tokenizer_lib.render.notebook import VIEWS

MARKUP = "<img src=x onerror=alert(1)>\x1b[31m"


def named(kind):
    return small(kind).replace(name=f"{kind} {MARKUP}")


def pair():
    return [named("bpe"), named("unigram")]


def texts():
    return [f"{text} {MARKUP}" for text in prose()[:120]]


def packed(folder):
    for side in ("en", "fr"):
        (folder / side).write_text("\n".join(" ".join(text.split()) for text in texts()))
    return tl.pack(folder / "en", folder / "fr", folder / "shards", kind="bpe", vocab_size=300)


def plan():
    return tl.Plan(tl.Recipe(vocab_size=400), holdout=0.2)


# What makes each result, and words that its picture has.
RESULTS = {
    "learning": (lambda _: tl.learning_steps([MARKUP]), ["<tw-learning", "Merge 1 of"]),
    "summary": (lambda _: tl.Corpus.from_text(MARKUP).summary(), ["Documents", "1 line"]),
    "split": (lambda _: named("bpe").split(MARKUP), ['class="tw-tokens"', "exact"]),
    "splits": (lambda _: tl.compare_splits(pair(), MARKUP), ["tw-several", "cut differently"]),
    "prompts": (lambda _: tl.compare_splits(chat_tokenizer("preset"), chat(MARKUP)), ["from the template"]),
    "run": (
        lambda _: tl.train_and_score(texts(), plan(), against={"rival": named("bpe")}),
        ["your tokenizer needs", 'aria-label="Scores"', "<svg", "tw-several"],
    ),
    "curve": (lambda _: tl.size_curve(tl.learn(prose(), tl.Recipe(vocab_size=400)), texts()), ["Which size?", "<svg"]),
    "sweep": (lambda _: tl.sweep(texts(), kinds=["bpe"], sizes=[300, 400]), ["Only bpe was tried", "<svg"]),
    "scores": (lambda _: tl.compare(pair(), texts()), ["tw-verdict", "tw-bars", "bytes_per_token"]),
    "basic scores": (lambda _: tl.compare(pair(), texts(), basic=True), ["tw-bars"]),
    "chat scores": (lambda _: tl.compare(chat_tokenizer("preset"), [chat(MARKUP)]), ["1 conversation"]),
    "comparison": (lambda _: tl.full_comparison(pair(), texts()), ["tw-verdict", "Document lengths"]),
    "differences": (lambda _: tl.differences(pair(), texts()), ["tw-verdict", 'aria-label="Words"']),
    "study": (lambda _: tl.study_corpus(pair(), texts()), ["Why they differ", "Can a model of"]),
    "languages": (lambda _: tl.study_languages(pair()), ["Tokens in each language"]),
    "health": (lambda _: tl.check(named("bpe")), ["tw-checks", "Exact round trip"]),
    "stages": (lambda _: tl.stages(named("bpe"), MARKUP), ["tw-stages"]),
    "merges": (lambda _: tl.merge_steps(named("bpe"), MARKUP), ["tw-stepper"]),
    "no merges": (lambda _: tl.merge_steps(named("bpe"), ""), ["0 merges"]),
    "next best": (lambda _: tl.next_best_splits(named("unigram"), MARKUP), ["tw-odds"]),
    "ids": (lambda _: tl.explain_ids(named("bpe"), named("bpe").encode(MARKUP)), ["tw-decoded"]),
    "extension": (
        lambda _: tl.run_extension(named("bpe"), texts(), tl.ExtensionRequest(new_tokens=5), holdout=0.2),
        ["With 5 new tokens", 'aria-label="New tokens"', "<svg"],
    ),
    "export": (lambda folder: tl.export_tokenizer(named("bpe"), "json", folder / "a.json"), ["is ready for"]),
    "runtimes": (lambda _: tl.verify(named("bpe"), [MARKUP], only="tiktoken"), ["gets the same ids in tiktoken"]),
    "diff": (lambda _: tl.diff(*pair(), [MARKUP]), ["would break", "renumbered"]),
    "token files": (lambda folder: tl.write_tokens(named("bpe"), texts(), folder / "tokens"), ["np.memmap"]),
    "shards": (packed, ["Packed all 120 pairs", "<svg"]),
}


def picture(result):
    return result._repr_html_().partition("<style>")[0]


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_draws_itself_and_users_text_stays_text(name, tmp_path):
    make, words = RESULTS[name]
    result = make(tmp_path)
    drawn = picture(result)
    assert [word for word in words if word not in drawn] == []
    assert "<img" not in drawn and "\x1b" not in drawn
    assert "tw-action" not in drawn and "tw-strike" not in drawn  # they need the page's server
    if not isinstance(result, pd.DataFrame):
        assert re.fullmatch(r"<[A-Z]\w+: [^\n\x1b]{10,300}>", repr(result))


def test_a_push_draws_its_link(hub):
    pushed = tl.push(small("bpe"), "tester/mine", token=hub.TOKEN)
    assert f'href="{pushed.url}"' in picture(pushed)
    assert repr(pushed).startswith(f"<Pushed: {pushed.url}")


def test_every_displayed_class_has_a_view():
    assert set(Displayed.__subclasses__()) == set(VIEWS)


def test_what_has_no_picture_still_prints_in_a_line():
    corpus, extension = tl.Corpus.from_text("\n".join(texts())), tl.run_extension(small("bpe"), texts())
    trimmed = tl.trim(small("bpe"), texts(), 400)
    ladder, ids = tl.learn(corpus, tl.Recipe(vocab_size=300)), trimmed.encode_corpus(corpus)
    languages = tl.study_languages(pair()).languages
    for result in (corpus, tl.hold_out(corpus, 0.2), ladder, ids, extension.report, languages, trimmed):
        assert re.fullmatch(r"<[^\n]{10,300}>", repr(result))


def test_a_split_is_a_list_that_travels_without_its_tokenizer():
    split = small("bpe").split("the object")
    assert repr(split) == "<Segments: 3 tokens, t│he│ object>"
    assert split == list(split) == copy.deepcopy(split) == pickle.loads(pickle.dumps(split))
    assert len(pickle.dumps(split)) < 500
    holder = dataclasses.make_dataclass("Holder", ["split"])(split)
    assert dataclasses.asdict(holder) == {"split": split}


def test_a_long_split_draws_its_start_and_counts_all_of_it():
    text = "the object " * 2000
    for result in (small("bpe").split(text), tl.compare_splits(small("bpe"), text)):
        assert f"{len(small('bpe').encode(text)):,} tokens" in picture(result)
        assert re.search(r"The last 1[12],\d{3} characters are counted", picture(result))


def test_a_table_is_left_to_pandas_once_it_is_sliced_or_changed():
    health = tl.check(small("bpe"))
    again = pickle.loads(pickle.dumps(health))
    assert_frame_equal(again, health)
    assert picture(again) == picture(health)
    assert type(health[health["status"] == "pass"]) is type(health.copy()) is pd.DataFrame
    health["mine"] = 1
    assert "tw-checks" not in health._repr_html_() and "<th>mine</th>" in health._repr_html_()


def test_splits_side_by_side_have_each_tokenizers_ids_and_refuse_what_is_no_text():
    rows = tl.compare_splits({"a": small("bpe"), "b": small("unigram")}, "the object").rows
    assert [(row.name, row.to_dict()["ids"]) for row in rows] == [
        ("a", small("bpe").encode("the object")),
        ("b", small("unigram").encode("the object")),
    ]
    (prompt,) = tl.compare_splits(chat_tokenizer("preset"), chat("Hi", "Hello")).rows
    assert prompt.to_dict()["ids"] == chat_tokenizer("preset").encode_chat(chat("Hi", "Hello"))
    with pytest.raises(tl.TokenizerError, match="Give one text, or one conversation"):
        tl.compare_splits(small("bpe"), ["two", "texts"])


def test_the_length_of_a_tokenizer_is_that_in_transformers(tmp_path):
    from transformers import AutoTokenizer

    extended = tl.extend(small("bpe"), special_tokens=["<|tool|>"])
    assert len(extended) == len(AutoTokenizer.from_pretrained(extended.save(tmp_path / "saved"))) == 601


def test_a_printed_table_has_no_escape_for_a_terminal_to_obey():
    tokenizer, text = small("bpe"), "a \x1b[31m zxqwv"
    for table in (tl.explain_ids(tokenizer, tokenizer.encode("\x1b")), tl.costly_words(tokenizer, [text])):
        assert "\x1b" in table.to_string()
        assert "\x1b" not in repr(table) + str(table) and "␛" in repr(table)
