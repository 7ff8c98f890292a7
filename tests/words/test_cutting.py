"""The counts equal what the library's own normalizer and pre-tokenizer give."""

import itertools
import random
import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from tests.support import needs
from tokenizer_lib.corpus.blocks import joined
from tokenizer_lib.recipe import KINDS, Recipe
from tokenizer_lib.recipe.pipeline import CONTRACTION, PATTERNS, build_pipeline
from tokenizer_lib.training.counts import WordCounts, count_cut_words, count_words, cutting_of
from tokenizer_lib.words.byte_alphabet import to_byte_alphabet
from tokenizer_lib.words.cutter import cutter_for
from tokenizer_lib.words.cutting import RULE_NAMES, word_cutting

EVERY_CHARACTER = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
AWKWARD = [
    *"  '\r\n\t\0\x1f\x7f\x85\xa0\u2003▁aAsSſtdmrevlLİΣß1٣²½#-.!éἀ語🦩\u0301\ufffd\U0010ffff",
    "'ll",
    "'RE",
    "--",
]

SPLITTING_RECIPES = [
    Recipe(kind=kind, splitting=splitting, split_digits=digits)
    for kind in ("bpe", "char-bpe", "wordpiece", "superword-bpe")
    for splitting in KINDS[kind].splittings
    for digits in (False, True)
]
NORMALISING_RECIPES = [
    Recipe(lowercase=True, unicode_form="NFKC"),
    Recipe(kind="unigram", strip_accents=True, replacements=[("--", ""), ("a", " b")]),
    Recipe(kind="char-bpe", bert_cleanup=True, unicode_form="NFC"),
    Recipe(kind="wordpiece", bert_cleanup=True, lowercase=True, strip_accents=True),
]


def pipeline_of(*cuts, normalizer=None):
    pipeline = Tokenizer(models.BPE())
    pipeline.normalizer = normalizer
    pipeline.pre_tokenizer = pre_tokenizers.Sequence(list(cuts)) if cuts else None
    return pipeline


QWEN_PATTERN = PATTERNS["gpt4"].replace("{1,3}", "")
BORROWED = {
    "nothing": pipeline_of(),
    "prefix space": pipeline_of(pre_tokenizers.ByteLevel(add_prefix_space=True)),
    "digits first": pipeline_of(pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(add_prefix_space=False)),
    "qwen": pipeline_of(pre_tokenizers.Split(Regex(QWEN_PATTERN), "isolated"), normalizer=normalizers.NFC()),
    "t5": pipeline_of(pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()),
    "unsplit": pipeline_of(pre_tokenizers.Metaspace(split=False), normalizer=normalizers.Strip()),
    "regex": pipeline_of(pre_tokenizers.Metaspace(), normalizer=normalizers.Replace(Regex(" {2,}"), " ")),
    "words and signs": pipeline_of(pre_tokenizers.Whitespace(), normalizer=normalizers.NFKD()),
    "runs of marks": pipeline_of(pre_tokenizers.Split(Regex("▁+[^▁]*"), "isolated")),
    "no twin": pipeline_of(pre_tokenizers.Digits(False), normalizer=normalizers.Lowercase()),
    "no twin, bytes": pipeline_of(pre_tokenizers.Punctuation("contiguous"), pre_tokenizers.ByteLevel()),
    "no twin for the normalizer": pipeline_of(
        pre_tokenizers.ByteLevel(), normalizer=normalizers.Replace(Regex("a+"), "b")
    ),
    "bytes, then digits": pipeline_of(pre_tokenizers.ByteLevel(), pre_tokenizers.Digits(True)),
}


def by_library(pipeline, documents):
    counts = Counter()
    for text in documents:
        text = pipeline.normalizer.normalize_str(text) if pipeline.normalizer else text
        cut = pipeline.pre_tokenizer.pre_tokenize_str(text) if pipeline.pre_tokenizer else [(text, None)]
        counts.update(word for word, _ in cut if word)
    return dict(counts)


def by_workbench(pipeline, documents):
    counts = count_cut_words(documents, cutting_of(pipeline))
    if counts.byte_level:
        return {to_byte_alphabet(word.encode(errors="surrogateescape")): count for word, count in counts.items()}
    return dict(counts.items())


def awkward_documents(number=1500):
    chance = random.Random(0)
    short = ("".join(three) for three in itertools.product(" \n\r'sa1.", repeat=3))
    return ["", *short, *("".join(chance.choices(AWKWARD, k=chance.randrange(12))) for _ in range(number))]


def name_of(recipe):
    return f"{recipe.kind}-{recipe.splitting}{'-digits' * recipe.split_digits}"


@pytest.mark.parametrize("recipe", SPLITTING_RECIPES + NORMALISING_RECIPES, ids=name_of)
def test_every_recipe_is_compiled_and_cuts_awkward_text_as_the_library_does(recipe):
    pipeline, documents = build_pipeline(recipe), awkward_documents()
    assert cutting_of(pipeline) == word_cutting(recipe)
    assert cutter_for(word_cutting(recipe)).compiled
    assert by_workbench(pipeline, documents) == by_library(pipeline, documents)


@pytest.mark.parametrize("name", ["gpt2", "gpt4", "qwen", "qwen35", "o200k", "tekken"])
def test_the_words_found_64_bytes_at_a_time_are_those_of_the_library(name):
    chance, everything = random.Random(name), [*map(chr, range(128)), *AWKWARD]
    alphabets = [" \n.a", "  \t\n\r./aA1", "aAsl'' 1.\n", "ab AB 123,/\n" * 3 + "é語ſ'\u0301\xa0", everything]
    tekken = PATTERNS["o200k"].replace(CONTRACTION, "").replace("{1,3}", "")
    patterns = {**PATTERNS, "qwen": QWEN_PATTERN, "tekken": tekken}
    pipeline = pipeline_of(pre_tokenizers.Split(Regex(patterns[name]), "isolated"))
    cutter = cutter_for(cutting_of(pipeline))
    assert cutter.compiled
    for alphabet in alphabets:
        texts = ["".join(chance.choices(alphabet, k=chance.choice((0, 3, 20, 200)))) for _ in range(600)]
        words = [word.decode() for spans in cutter.words(joined(map(str.encode, texts))) for word in spans.each()]
        assert words == [word for text in texts for word, _ in pipeline.pre_tokenizer.pre_tokenize_str(text)]


@pytest.mark.parametrize("name", BORROWED)
def test_any_other_pipeline_cuts_as_the_library_does(name):
    documents = awkward_documents()
    assert by_workbench(BORROWED[name], documents) == by_library(BORROWED[name], documents)


@pytest.mark.parametrize("repo", [needs.GPT2, needs.BERT, needs.T5, needs.SMOLLM2])
def test_a_pretrained_pipeline_cuts_as_the_library_does(repo):
    pipeline, documents = needs.pretrained(repo).library, awkward_documents(400)
    assert by_workbench(pipeline, documents) == by_library(pipeline, documents)


@pytest.mark.parametrize(
    "recipe",
    [Recipe(kind="char-bpe", splitting="gpt4"), Recipe(kind="wordpiece", split_digits=True)],
    ids=name_of,
)
@pytest.mark.slow
def test_all_of_unicode_is_cut_as_the_library_does(recipe):
    # In order, a character of the wrong kind cuts its run in two or moves the run's end.
    documents = ["".join(EVERY_CHARACTER[start : start + 1000]) for start in range(0, len(EVERY_CHARACTER), 999)]
    pipeline = build_pipeline(recipe)
    assert by_workbench(pipeline, documents) == by_library(pipeline, documents)


@pytest.mark.parametrize("pattern", RULE_NAMES, ids=RULE_NAMES.values())
@pytest.mark.slow
def test_every_short_text_is_cut_as_its_pattern_does(pattern):
    documents = ["".join(five) for five in itertools.product("aS語\u0301 \n1'/", repeat=5)]
    pipeline = pipeline_of(pre_tokenizers.Split(Regex(pattern), "isolated"))
    assert cutter_for(cutting_of(pipeline)).compiled
    assert by_workbench(pipeline, documents) == by_library(pipeline, documents)


NORMALIZERS = {
    "NFC": normalizers.NFC,
    "NFKC": normalizers.NFKC,
    "BERT": normalizers.BertNormalizer,
    "SentencePiece's table": lambda: needs.pretrained(needs.T5).library.normalizer,
}


@pytest.mark.parametrize("name", NORMALIZERS)
@pytest.mark.slow
def test_no_character_changes_a_neighbour_outside_its_cluster(name):
    assigned = [one for one in EVERY_CHARACTER[:0x20000] if unicodedata.category(one) not in ("Cn", "Co")]
    # Ideographs and Hangul's syllables are all alike. SentencePiece's table changes ª, and with it its grapheme.
    characters = [
        one for one in assigned if unicodedata.east_asian_width(one) != "W" or not one.isalpha() or ord(one) % 16 < 2
    ]
    decomposed = [unicodedata.normalize("NFD", one) for one in assigned]
    contexts = [*(f"ª{one}ª {one}\u0323" for one in characters), *(parts for parts in decomposed if len(parts) > 1)]
    documents = [" ".join(contexts[start : start + 50]) for start in range(0, len(contexts), 50)]
    pipeline = pipeline_of(normalizer=NORMALIZERS[name]())
    assert by_workbench(pipeline, documents) == by_library(pipeline, documents)


def test_no_character_but_the_long_s_folds_into_a_contraction():
    cased = [one for one in EVERY_CHARACTER[:0x20000] if one.casefold() != one or one.upper() != one]
    documents = [f"'{one}x '{one}ex '{one}lx 'r{one}x 'l{one}x" for one in cased]
    pipeline = build_pipeline(Recipe(splitting="gpt4"))
    assert by_workbench(pipeline, documents) == by_library(pipeline, documents)


@settings(max_examples=120)
@given(
    st.sampled_from([*SPLITTING_RECIPES[:13:3], *NORMALISING_RECIPES[1:]]),
    st.lists(st.lists(st.characters(codec="utf-8") | st.sampled_from(AWKWARD)).map("".join)),
)
def test_any_text_is_cut_as_the_library_does(recipe, documents):
    pipeline = build_pipeline(recipe)
    assert by_workbench(pipeline, ["word", *documents]) == by_library(pipeline, ["word", *documents])


def test_words_that_end_inside_a_character_can_be_saved(tmp_path):
    counts = count_cut_words(["x²"], cutting_of(BORROWED["bytes, then digits"]))
    counts.save(tmp_path / "counts.parquet")
    assert len(counts) == 3
    assert WordCounts.load(tmp_path / "counts.parquet") == counts


def test_a_word_that_spells_a_special_token_is_counted_as_text():
    counts = count_words(["a <unk> b <unk>"], Recipe(kind="char-bpe"))
    assert dict(counts.items()) == {"▁<unk>": 2, "▁a": 1, "▁b": 1}


@pytest.mark.parametrize("block", [b"no end", b"cut short \xe8\xff", b"\xf0"])
def test_a_broken_block_is_refused_before_a_kernel_reads_past_it(block):
    with pytest.raises(ValueError, match="0xFF"):
        list(cutter_for(word_cutting(Recipe())).words(block))
