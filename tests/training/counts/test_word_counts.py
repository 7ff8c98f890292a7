import json
import pickle
import random
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from tokenizer_lib.corpus import as_corpus, read_corpus
from tokenizer_lib.errors import CorpusError, OutputError, RecipeError
from tokenizer_lib.progress import Step
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.training.counts import WordCounts, add_counts, count_words
from tokenizer_lib.words.cutting import word_cutting

BY_SPACES = Recipe(kind="wordpiece", splitting="whitespace")


def counts_of(text):
    return count_words([text], BY_SPACES)


@pytest.fixture(scope="module")
def many_words():
    """Of every length around the table's key sizes, with long shared starts and with NUL bytes."""
    chance = random.Random(0)
    starts = ["", "", "\0", "sharedstart", "a much longer shared start".replace(" ", "_")]
    return [chance.choice(starts) + "".join(chance.choices("ab\0é", k=chance.randint(1, 12))) for _ in range(250_000)]


def test_words_are_counted_exactly_and_sorted_by_their_bytes(many_words):
    counts = count_words(many_words, BY_SPACES)
    assert list(counts.items()) == sorted(Counter(many_words).items(), key=lambda item: item[0].encode())
    assert counts == WordCounts.from_items(Counter(many_words), word_cutting(BY_SPACES))


def test_one_huge_document_is_counted_like_its_words(many_words):
    recipe = BY_SPACES.changed(split_digits=True)
    assert count_words([" ".join(many_words)], recipe) == count_words(many_words, recipe)


def test_any_number_of_cores_saves_the_same_file(many_words, monkeypatch, tmp_path):
    for cores in (1, 5):
        monkeypatch.setenv("TOKENIZER_WORKBENCH_CORES", str(cores))
        count_words(many_words).save(tmp_path / f"{cores}.parquet")
    assert (tmp_path / "1.parquet").read_bytes() == (tmp_path / "5.parquet").read_bytes()


def test_progress_counts_the_bytes_of_the_file(many_words, tmp_path):
    (tmp_path / "words.txt").write_text("\n".join([*many_words, ""]).replace("\0", "0"), encoding="utf-8")
    steps = []
    count_words(read_corpus(tmp_path / "words.txt"), progress=steps.append)
    size = (tmp_path / "words.txt").stat().st_size
    assert steps[-1] == Step("Counting words", size, size, "bytes")
    assert 0 < steps[0].done < size


def test_byte_level_words_are_true_text():
    assert dict(count_words(["é é"]).items()) == {"é": 1, " é": 1}


def test_characters_have_their_own_offsets():
    codes, offsets = counts_of("é🦩 ab 語").characters()
    assert ("".join(map(chr, codes)), offsets.tolist()) == ("abé🦩語", [0, 2, 4, 5])


def test_a_corpus_without_words_is_refused():
    with pytest.raises(CorpusError, match="no words"):
        counts_of("  \t ")


def test_sentencepiece_cannot_be_counted_for():
    with pytest.raises(RecipeError, match="Pick unigram"):
        count_words(["a"], Recipe(kind="sentencepiece-unigram"))


def test_adding_equals_counting_together():
    both = counts_of("a b b") + counts_of("b c")
    assert both == counts_of("a b b b c")
    assert both != counts_of("a b b c")
    assert (both.fingerprint()["bytes"], len(both.fingerprint()["sources"])) == (8, 2)


def test_one_source_keeps_the_fingerprint_of_its_corpus():
    assert counts_of("a b").fingerprint() == as_corpus(["a b"]).fingerprint()


def test_counts_of_two_pipelines_do_not_add():
    with pytest.raises(RecipeError, match="WhitespaceSplit cannot be added to words cut by ByteLevel"):
        counts_of("a") + count_words(["a"])


def test_counts_fit_only_recipes_that_cut_alike():
    counts = count_words(["a"], Recipe(kind="char-bpe"))
    assert counts.fits(Recipe(kind="unigram", vocab_size=500))
    with pytest.raises(RecipeError, match="the recipe cuts by Lowercase"):
        counts.check_fits(Recipe(kind="char-bpe", lowercase=True))


@pytest.mark.parametrize("weights", [(1, 4), (0.25, 1), (0.2, 0.8)])
def test_a_weight_counts_as_copies_and_rounds_no_word_away(weights):
    mixed = add_counts([counts_of("a b b"), counts_of("b c")], weights)
    assert dict(mixed.items()) == {"a": 1, "b": 6, "c": 4}
    assert [source.get("weight") for source in mixed.sources] == [None, 4]


def test_a_fractional_weight_keeps_the_total_of_rare_words():
    rare = counts_of(" ".join(map(str, range(1000))))
    assert (rare.weighted(1.5).total, rare.weighted(0.1).total, len(rare.weighted(0.1))) == (1500, 100, 100)


@pytest.mark.parametrize("weights", [[0, 1], [-1, 1], [float("nan"), 1], ["2", 1], [1], [1e30, 1], [1e-320, 1]])
def test_senseless_weights_are_refused(weights):
    with pytest.raises(CorpusError, match="weight"):
        add_counts([counts_of("a"), counts_of("b")], weights)


def test_rare_words_can_be_left_out():
    assert dict(counts_of("a b b").at_least(2).items()) == {"b": 2}
    with pytest.raises(CorpusError, match="No word occurs 3 times"):
        counts_of("a b b").at_least(3)


@pytest.fixture
def saved(tmp_path):
    counts_of("a é b b").weighted(2).save(tmp_path / "counts.parquet")
    return tmp_path / "counts.parquet"


def test_counts_come_back_from_parquet_and_from_a_pickle(saved):
    counts = counts_of("a é b b").weighted(2)
    for copy in (WordCounts.load(saved), pickle.loads(pickle.dumps(counts))):
        assert (copy, copy.sources) == (counts, counts.sources)
    assert pq.read_table(saved).drop_columns("documents").to_pydict() == {
        "word": ["a", "b", "é"],
        "count": [2, 4, 2],
        "unweighted": [1, 2, 1],
    }


def test_saving_overwrites_nothing_unasked(saved):
    with pytest.raises(OutputError, match="already exists"):
        counts_of("a").save(saved)


def test_rows_that_another_program_reordered_or_repeated_are_added_up(saved):
    pq.write_table(pq.read_table(saved).take([2, 0, 2]), saved, row_group_size=1)
    assert list(WordCounts.load(saved).items()) == [("a", 2), ("é", 4)]


def with_about(table, **changes):
    ((key, about),) = table.schema.metadata.items()
    return table.replace_schema_metadata({key: json.dumps(json.loads(about) | changes)})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.replace_schema_metadata({}), "not one of word counts"),
        (lambda table: with_about(table, format_version=3), "format version 3. Upgrade"),
        (lambda table: with_about(table, cutting={"normalizer": {"type": "?"}}), "how its words were cut"),
        (lambda table: table.drop_columns("count"), "is damaged"),
        (lambda table: table.slice(0, 0), "holds no words"),
        (lambda table: table.set_column(1, "count", pc.negate(table["count"])), "count under 1"),
        (lambda table: table.set_column(0, "word", pa.array(["a", None, ""])), "no word"),
        (lambda table: table.set_column(0, "word", pa.array([b"a", b"\xff", b"c"])), "is damaged"),
    ],
)
def test_a_spoilt_file_is_refused_with_the_reason(saved, spoil, message):
    pq.write_table(spoil(pq.read_table(saved)), saved)
    with pytest.raises(CorpusError, match=message):
        WordCounts.load(saved)


def test_a_missing_or_cut_off_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:-20])
    with pytest.raises(CorpusError, match="is damaged"):
        WordCounts.load(saved)
    with pytest.raises(CorpusError, match="Cannot read the word counts"):
        WordCounts.load(saved.with_name("other.parquet"))
