import json
import random
import re
from collections import Counter
from itertools import pairwise

import pytest
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models

import tokenizer_lib as tl
from tests.support.training import PHRASE_KINDS, manual, round_trip, same_files, trained
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.export.formats import FORMATS
from tokenizer_lib.progress import silent
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.training.learners import LEARNERS
from tokenizer_lib.training.phrases.stretches import LONGEST_STRETCH, read_stretches
from tokenizer_lib.training.train import learn
from tokenizer_lib.words.byte_alphabet import from_byte_alphabet
from tokenizer_lib.words.table import Spans

every_kind = pytest.mark.parametrize("kind", PHRASE_KINDS)
SECRET = "quokka owes wombat money"


def entries(tokenizer):
    learnt = range(len(tokenizer.provenance.recipe.added_tokens), tokenizer.vocab_size)
    return [tokenizer.token_bytes(token_id).decode(errors="replace") for token_id in learnt]


def phrases(tokenizer):
    return [entry for entry in entries(tokenizer) if len(entry.split()) > 1]


def stretches_of(documents, share):
    words = read_stretches(as_corpus(documents), tl.Recipe(kind="superword-bpe"), share, silent).words
    return dict(zip(Spans(words.text, words.offsets[:-1], words.offsets[1:]).each(), words.counts, strict=True))


def joined(pieces, pair):
    result = []
    for piece in pieces:
        if result and (result[-1], piece) == pair:
            result[-1] += piece
        else:
            result.append(piece)
    return result


def slow_merges(documents, recipe):
    """The twin of ``superword-bpe``: count every pair again before each merge."""
    cut_words = build_pipeline(recipe).pre_tokenizer.pre_tokenize_str
    cut_stretches = build_pipeline(recipe, models.BPE()).pre_tokenizer.pre_tokenize_str
    order = sorted(tl.train(["a"], vocab_size=256, special_tokens=[]).get_vocab())
    merges, room = [], recipe.vocab_size - 257

    def is_allowed(pair, holders):
        text = from_byte_alphabet("".join(pair)).decode(errors="ignore")
        return len(text.split()) <= 4 and (len(holders) >= 3 or len(cut_words(text)) <= 1)

    for cut, last in ((cut_words, round(0.7 * room)), (cut_stretches, room)):
        texts = [(document, list(text)) for document in documents for text, _ in cut(document)]
        for pair in merges:
            texts = [(document, joined(pieces, pair)) for document, pieces in texts]
        while len(merges) < last:
            counts, holders = Counter(), {}
            for document, pieces in texts:
                for pair in pairwise(pieces):
                    counts[pair] += 1
                    holders.setdefault(pair, set()).add(document)
            short = (pair for pair in counts if len("".join(pair)) <= recipe.max_token_length)
            ranked = sorted(short, key=lambda pair: (-counts[pair], *map(order.index, pair)))
            best = next((pair for pair in ranked if cut is cut_words or is_allowed(pair, holders[pair])), None)
            if best is None:
                break
            merges.append(best)
            order.append("".join(best))
            texts = [(document, joined(pieces, best)) for document, pieces in texts]
    return merges


@pytest.mark.parametrize("seed", range(8))
def test_the_merges_are_those_of_a_slow_twin(seed):
    chance = random.Random(seed)
    parts = [" a", " a", " a", " ab", " ba", " é", " cab", "b", ",", " ", "12", ".\n", " aaaa", "語"]
    distinct = ["".join(chance.choices(parts, k=chance.randint(1, 25))) for _ in range(25)]
    documents = distinct + chance.choices(distinct[:4], k=12)
    splitting = ("gpt4", "gpt2", "o200k", "whitespace")[seed % 4]
    recipe = tl.Recipe(
        kind="superword-bpe", vocab_size=270 + 15 * seed, splitting=splitting, max_token_length=12, phrases_only=True
    )
    saved = json.loads(tl.train(documents, recipe=recipe).library.to_str())
    assert list(map(tuple, saved["model"]["merges"])) == slow_merges(documents, recipe)


@every_kind
def test_plain_tokenizers_needs_fewer_tokens_from_the_saved_file_than_with_bpe(kind, tmp_path):
    def tokens(**recipe):
        folder = tl.train(manual(150_000), vocab_size=2000, **recipe).save(tmp_path / recipe["kind"])
        encodings = LibraryTokenizer.from_file(str(folder / "tokenizer.json")).encode_batch(manual(20_000, 150_000))
        return sum(len(encoding.ids) for encoding in encodings)

    assert tokens(kind=kind) < 0.97 * tokens(kind="bpe", splitting="gpt4")


@every_kind
def test_a_token_holds_four_words_at_most_crosses_no_line_end_and_keeps_digits_apart(kind):
    text = "one\u00a0two three\tfour five six seven in 20245 or ٣x.\r\n/just four words here\n\n  it ends\rhere"
    learnt = entries(tl.train([f"{text} {letter}" for letter in "abcdefgh"], kind=kind, splitting="o200k"))
    assert max(len(entry.split()) for entry in learnt) == 4
    assert [entry for entry in learnt if re.search(r"[\r\n][^\r\n]", entry)] == []
    assert "202" in learnt
    assert [entry for entry in learnt if re.search(r"\d", entry) and not re.fullmatch(r"\d{1,3}", entry)] == []


@every_kind
@pytest.mark.parametrize(
    ("documents", "learnt"),
    [
        ([f"{SECRET}\n" * 200], False),
        ([SECRET] * 200, False),
        ([f"{SECRET} 1", f"{SECRET} 2"] * 100, False),
        ([f"{SECRET} 1", f"{SECRET} 2", f"{SECRET} 3"] * 60, True),
        ([f"{start} {SECRET}" for start in ("so", "and", "but")] * 60, True),
    ],
    ids=["one document", "copies", "two documents", "three with one stretch", "three with their own stretches"],
)
def test_a_phrase_must_occur_in_three_distinct_documents(kind, documents, learnt):
    tokenizer = tl.train([*manual(8000), *documents], kind=kind, vocab_size=900)
    assert any("owes wombat" in phrase or "quokka owes" in phrase for phrase in phrases(tokenizer)) == learnt


@every_kind
def test_the_parts_of_one_persons_address_are_not_joined_either(kind):
    tokenizer = tl.train([*manual(8000), *["zq.kx@example.org"] * 200], kind=kind, vocab_size=900)
    assert [entry for entry in entries(tokenizer) if "zq" in entry] == ["zq"]


@every_kind
def test_one_document_gives_no_phrase_but_fills_the_size_and_says_so(kind):
    tokenizer = tl.train(tl.Corpus.from_text("\n".join(manual()), unit="file"), kind=kind, vocab_size=600)
    assert (phrases(tokenizer), tokenizer.vocab_size) == ([], 600)
    assert "must occur in 3 distinct documents" in tokenizer.provenance.notes[0]


@every_kind
def test_no_entry_holds_an_added_token(kind):
    documents = [f"so <think>it is {letter}<|endoftext|>" for letter in "abcdefgh"]
    tokenizer = tl.train(documents, kind=kind, whole_tokens=["<think>"], reserved=2)
    assert [entry for entry in entries(tokenizer) if "<think>" in entry or "<|endoftext|>" in entry] == []
    assert tokenizer.token_to_id("<think>") in tokenizer.encode(documents[0])
    assert round_trip(tokenizer, documents[0]) == documents[0]


def test_every_merged_entry_can_be_reached():
    assert tl.check(trained(kind="superword-bpe", vocab_size=2500)).loc["unreachable entries", "status"] == "pass"


@every_kind
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": r"\w+"}, "cannot cut words by a pattern"),
        ({"engine": "tokenizers"}, "Pick workbench"),
        ({"vocab_size": 100}, "or pick char-bpe without byte fallback"),
        ({"merge_across_spaces": True}, "always spans words"),
    ],
)
def test_what_it_cannot_do_is_refused(kind, options, message):
    with pytest.raises(tl.RecipeError, match=message):
        tl.train(["a b"], kind=kind, **options)


def test_a_sample_takes_its_share_of_every_part_and_of_every_rhythm():
    documents = [
        f"{part} {'odd' if line % 2 else 'even'}" for part in ("start", "middle", "end") for line in range(2000)
    ]
    counts = stretches_of(documents, 0.1)
    assert len(counts) == 6
    assert all(95 <= count <= 105 for count in counts.values())


@pytest.mark.parametrize("word", ["word ", "語"])
def test_one_endless_line_is_sampled_too(word):
    line = word * 100_000
    whole, tenth = (stretches_of([line], share) for share in (1, 0.1))
    assert sum(len(text.decode()) * count for text, count in whole.items()) == len(line)
    assert max(map(len, whole)) <= LONGEST_STRETCH
    assert sum(len(text) * count for text, count in tenth.items()) == pytest.approx(len(line.encode()) / 10, rel=0.2)


@every_kind
def test_past_its_limit_it_learns_from_a_sample_whatever_holds_the_text_and_says_so(kind, monkeypatch, tmp_path):
    whole = trained(kind=kind)
    monkeypatch.setattr(LEARNERS[kind], "sample_bytes", 10_000)
    lines = [line for line in manual() if line.strip()]
    for name, part in (("a.txt", lines[:100]), ("b.txt", lines[100:])):
        (tmp_path / name).write_text("\n".join(part), encoding="utf-8")
    sampled = learn(lines, tl.Recipe(kind=kind, vocab_size=600)).at()
    assert sampled.provenance.notes[0].startswith("Phrases were learnt from an even sample of 10")
    assert phrases(sampled)
    assert phrases(sampled) != phrases(whole)
    assert same_files(sampled, tl.train(tl.read_corpus(tmp_path), kind=kind, vocab_size=600))


def test_the_health_check_finds_a_name_among_the_phrases():
    def finding(closing):
        letters = [f"{line} {closing}" for line in manual(6000)[:60]]
        return tl.check(tl.train([*manual(), *letters], kind="superword-bpe", vocab_size=900)).loc["private entries"]

    signed, plain = finding("Quokka Wombat"), finding("with love")
    assert (signed["status"], plain["status"]) == ("warn", "pass")
    assert "Quokka Wombat" in signed["example"]
    assert re.search(r"Of its \d+ phrases, none looks like a name", plain["finding"])


def test_the_health_check_finds_a_sentence_that_another_trainer_made_an_entry():
    library = LibraryTokenizer(models.Unigram([("<unk>", 0.0), ("we owe the bank a lot", -1.0)], 0))
    finding = tl.check(tl.Tokenizer(library)).loc["private entries"]
    assert (finding["status"], finding["example"]) == ("warn", "we owe the bank a lot")
    assert "1 part of a sentence" in finding["finding"]


@every_kind
def test_the_vocabulary_table_tells_phrases_from_other_entries(kind):
    table = tl.vocabulary(trained(kind=kind)).set_index("text")
    assert tuple(table.loc[" of the", ["type", "script"]]) == ("phrase", "Latin")
    assert table.loc[" the", "type"] == "word"


@pytest.mark.parametrize(("kind", "split_digits"), [*((kind, False) for kind in PHRASE_KINDS), ("superword-bpe", True)])
def test_every_export_that_takes_it_is_read_back_with_the_same_ids(kind, split_digits, tmp_path):
    tokenizer, written = trained(kind=kind, split_digits=split_digits), []
    for name, form in FORMATS.items():
        if form.refusal(tokenizer) is None:
            written.append(name)
            assert tl.export_tokenizer(tokenizer, name, tmp_path / name, texts=manual(3000, 30_000)).read_back.agrees
    by_merges = ["tiktoken", "merges"] if tokenizer.model_type == "BPE" else []
    assert sorted(written) == sorted(["transformers", "json", *by_merges, *["gguf"] * split_digits])
