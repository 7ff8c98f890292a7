import csv
import math
import pickle

import pytest

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, T5, XLMR, pretrained, shared_file, shared_lines
from tests.support.paper import bert_like, merging
from tokenizer_lib.analysis.compare.comparison import full_comparison
from tokenizer_lib.analysis.scores.glossary import SCORES
from tokenizer_lib.tokenizer import Provenance

# Under PAIRS: ab|c| |ab, then ab|., then c. That is 7 tokens for 10 characters, 4 words and 5 pre-tokens.
TEXTS = ["abc ab", "ab.", "c"]
LETTERS, PAIRS = merging(name="letters"), merging("a+b", name="pairs")


def scores_of(tokenizer, texts, **options):
    return tl.compare({"it": tokenizer}, texts, **options).loc["it"]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("tokens", 7),
        ("bytes_per_token", 10 / 7),
        ("characters_per_token", 10 / 7),
        ("fertility", 7 / 4),
        ("split_word_share", 2 / 4),  # "abc" and "ab."
        ("floor", 5),
        ("vocab_size", 6),
        ("vocabulary_use", 4 / 6),  # all but a and b
        ("renyi_efficiency", math.log((3 / 7) ** 2.5 + (2 / 7) ** 2.5 + 2 * (1 / 7) ** 2.5) / (-1.5 * math.log(6))),
        ("lost_share", 0),
        ("round_trip_share", 1),
        ("median_length", 2),
        ("p95_length", 4),
        ("max_length", 4),
        ("over_context_share", 1 / 3),
        ("saving", 1 - 7 / 10),
        ("boundary_agreement", 2 * 2 / (2 + 5)),  # ab|c and ab|. of the five cuts between letters
        ("unreachable", 0),
        ("rank", 1),
    ],
)
def test_each_score_is_what_paper_gives(column, expected):
    assert tl.compare([LETTERS, PAIRS], TEXTS, context_length=2).loc["pairs", column] == pytest.approx(expected)


def test_bytes_are_utf8_and_totals_are_divided():
    row = scores_of(merging("é+é", letters="é語"), ["éé", "語語語"])
    assert (row["bytes_per_token"], row["characters_per_token"]) == ((4 + 9) / 4, 5 / 4)


def test_an_entry_that_an_earlier_merge_always_beats_is_unreachable():
    assert scores_of(merging("a+b", "b+c", "a+bc"), ["abc"])["unreachable"] == 1


def test_an_unknown_word_loses_all_its_characters():
    row = scores_of(pretrained(BERT), ["hello🦩 you", "a" * 101, "fine"])
    assert row["lost_share"] == (6 + 101) / (9 + 101 + 4)
    assert (row["fidelity"], row["round_trip_share"]) == ("loses text", 1 / 3)


def test_a_character_that_vanishes_without_an_unknown_token_is_lost():
    assert scores_of(PAIRS, ["ab x c"])["lost_share"] == 1 / 4
    assert scores_of(LETTERS, ["a 語cc"])["lost_share"] == 1 / 4


def test_one_lost_character_in_a_thousand_is_a_change_and_more_is_a_loss():
    assert scores_of(LETTERS, ["a" * 999, "x"])["fidelity"] == "changes text"
    assert scores_of(LETTERS, ["a" * 998, "x"])["fidelity"] == "loses text"


def test_dropping_indentation_is_changed_text_and_never_a_plain_win():
    found = full_comparison([bert_like("a", "b"), LETTERS], ["a", "    b", "a    b"])
    assert found.scores[["fidelity", "changes", "tokens"]].to_numpy().tolist() == [
        ["exact", "", 12],
        ["changes text", "spacing", 4],
    ]
    assert found.verdict == (
        "On 3 documents, only letters brings all the text back, but it needs the most tokens. "
        "bert-like needs 67% fewer tokens than letters, but changes text (spacing)."
    )


def test_ranks_go_by_class_and_then_by_tokens_and_equals_share_one():
    tokenizers = {"loses": bert_like(), "changes": bert_like("ab"), "long": LETTERS, "short": PAIRS, "twin": PAIRS}
    ranks = tl.compare(tokenizers, ["ab  ab"])["rank"]
    assert list(ranks.items()) == [("short", 1), ("twin", 1), ("long", 3), ("changes", 4), ("loses", 5)]


def test_the_verdict_gives_an_interval_and_admits_chance():
    assert (
        "50.0% fewer tokens than letters (95% interval 50.0% to 50.0%)"
        in full_comparison([LETTERS, PAIRS], ["ab"] * 10).verdict
    )
    close = full_comparison([PAIRS, merging("b+c")], ["ab"] * 11 + ["bc"] * 10)
    assert "which may be chance" in close.verdict
    assert close.scores.loc["merging", "saving_low"] < 0 < close.scores.loc["merging", "saving_high"]


def test_the_length_distribution_counts_documents_that_fit():
    shares = full_comparison([PAIRS], TEXTS).length_distribution()["pairs"]
    assert shares.to_dict() == {0: 0, 1: 1 / 3, 2: 2 / 3, 3: 2 / 3, 4: 1}


def test_every_column_is_explained_and_basic_agrees_with_full():
    full, basic = (tl.compare([LETTERS, PAIRS], TEXTS, basic=basic) for basic in (False, True))
    assert all(SCORES[column].meaning for column in full)
    assert "saving" not in basic and basic.equals(full[basic.columns])


def test_a_comparison_survives_pickling_and_takes_a_generator():
    found = pickle.loads(pickle.dumps(full_comparison([PAIRS, PAIRS], (text for text in TEXTS))))
    assert found.lengths.to_dict("list") == {"pairs": [4, 2, 1], "pairs (2)": [4, 2, 1]}


@pytest.mark.parametrize("repo", [GPT2, XLMR])
@pytest.mark.slow
def test_the_published_counts_are_reproduced(repo):
    with shared_file("flores200/published_token_counts.csv").open() as table:
        published = {row["language"]: int(row[repo]) for row in csv.DictReader(table)}
    counted = {}
    for language in published:
        files = [shared_file(f"flores200/{language}.{part}.txt").read_bytes().decode() for part in ("dev", "devtest")]
        text = " ".join(line for content in files for line in content.split("\n"))
        counted[language] = scores_of(pretrained(repo), [text], basic=True)["tokens"]
    assert len(published) == 10 and counted == published


def test_t5_is_marked_as_losing_most_of_chinese():
    found = full_comparison([pretrained(T5), pretrained(GPT2)], shared_lines("flores200/zho_Hans.dev.txt")[:200])
    t5 = found.scores.loc["t5-small"]
    assert (t5["fidelity"], t5["rank"]) == ("loses text", 2) and t5["lost_share"] > 0.8
    assert "but loses most of the text" in found.verdict
    assert math.isnan(t5["fertility"]) and math.isnan(t5["split_word_share"])


def test_fertility_is_counted_in_context():
    assert round(scores_of(pretrained(GPT2), shared_lines("flores200/eng_Latn.dev.txt"))["fertility"], 2) == 1.23


def test_the_floor_of_hindi_under_gpt2s_pattern_is_explained():
    found = full_comparison([pretrained(GPT2), pretrained(XLMR)], ["किताब किताब"], basic=True)
    assert found.scores["floor"].to_dict() == {"gpt2": 10, "xlm-roberta-base": 2}
    assert "The pattern of gpt2 does not count vowel signs" in found.notes[0]
    assert "किताब becomes क | ि | त | ा | ब" in found.notes[0]


def test_a_control_character_at_the_start_is_all_that_is_lost():
    assert scores_of(pretrained(T5), ["\x07the cat sat"], basic=True)["lost_share"] == 1 / 10


def test_special_token_text_is_ordinary_text_and_counted_where_unigram_matches_it():
    found = full_comparison([pretrained(GPT2), pretrained(T5)], ["a<|endoftext|>b", "one </s> two </s>"])
    assert found.lengths["gpt2"][0] == 9
    assert found.scores["specials_matched"].to_dict() == {"gpt2": 0, "t5-small": 2}
    assert any("t5-small matched a special token in the text 2 times" in note for note in found.notes)


def test_dropout_that_was_saved_in_a_file_is_off(tmp_path):
    saved = merging("a+b").library
    saved.model.dropout = 0.9
    saved.save(str(tmp_path / "tokenizer.json"))
    assert scores_of(tl.load(tmp_path / "tokenizer.json"), ["ab" * 200])["tokens"] == 200


class TestTextThatWasTrainedOn:
    corpus = tl.Corpus.from_text("\n".join(f"{'ab ' * (number % 30)}{'c' * (number // 30)}." for number in range(600)))
    split = tl.hold_out(corpus)
    fair = PAIRS.replace(name="fair", provenance=Provenance(corpus=corpus.fingerprint(), holdout=split.rule))
    greedy = PAIRS.replace(name="greedy", provenance=Provenance(corpus=corpus.fingerprint()))

    def test_only_the_held_out_part_is_scored(self):
        found = full_comparison([self.fair, LETTERS], self.corpus)
        assert found.lengths["letters"].tolist() == list(map(len, self.split.held_out))
        assert found.scope.endswith("held-out lines") and "only the part that was held out" in found.notes[0]

    def test_one_that_held_nothing_out_is_named(self):
        assert "greedy trained on text that is scored here" in tl.compare([self.greedy], self.corpus).attrs["notes"][0]
        assert full_comparison([self.fair, self.greedy], self.corpus).notes[1].startswith("greedy trained on text")

    def test_the_whole_corpus_can_be_asked_for_and_is_said_to_flatter(self):
        found = full_comparison([self.fair], self.corpus, held_out=False)
        assert len(found.lengths) == 600 and "flatters" in found.notes[0]

    def test_another_corpus_is_scored_whole_without_a_note(self):
        assert full_comparison([self.fair], TEXTS).notes == ()


@pytest.mark.parametrize(
    ("tokenizers", "texts", "options", "message"),
    [
        ({}, TEXTS, {}, "at least one"),
        (["gpt2"], TEXTS, {}, "Open it with load"),
        ([PAIRS], "abc", {}, "got one str"),
        ([PAIRS], ["", ""], {}, "no text to score"),
        ([PAIRS], ["a\ud800"], {}, "surrogate"),
        ([PAIRS], TEXTS, {"baseline": "other"}, "Pick pairs"),
        ([PAIRS], TEXTS, {"context_length": 0}, "at least 1"),
    ],
)
def test_bad_input_is_explained(tokenizers, texts, options, message):
    with pytest.raises(tl.WorkbenchError, match=message):
        tl.compare(tokenizers, texts, **options)


def test_a_tokenizer_that_gives_no_tokens_has_no_ratios():
    row = scores_of(LETTERS, ["xyz"])
    assert (row["tokens"], row["lost_share"]) == (0, 1) and math.isnan(row["bytes_per_token"])
