import json
import pickle
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokenizer_lib as tl
from tokenizer_lib.corpus import held_out_again, hold_out
from tokenizer_lib.corpus.mixing import MOST_GROWTH


def lines(letter, number):
    return [f"{letter} {index:05} {letter * (index % 23)}" for index in range(number)]


def size(documents):
    return sum(map(len, documents))


def shares_in(corpus):
    sizes = Counter()
    for document in corpus:
        sizes[document[0]] += len(document)
    return {letter: own / sizes.total() for letter, own in sizes.items()}


A, B = lines("a", 4000), lines("b", 500)


def test_without_shares_a_mix_is_its_sources_in_turn():
    mixed = tl.mix({"a": A, "b": iter(B)})
    assert isinstance(mixed, tl.Corpus)
    assert list(mixed) == list(mixed) == list(tl.mix({"a": A, "b": B}, temperature=1)) == A + B
    assert [document for part in mixed.parts(10_000) for document in part] == A + B


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(200, 2000), st.integers(1, 50)), min_size=1, max_size=3))
def test_each_source_has_its_share_of_the_bytes(asked):
    sources = {letter: lines(letter, number) for letter, (number, _) in zip("abc", asked, strict=False)}
    shares = {letter: share for letter, (_, share) in zip("abc", asked, strict=False)}
    mixed = tl.mix(sources, shares=shares)
    assert shares_in(mixed) == pytest.approx({key: one / sum(shares.values()) for key, one in shares.items()}, abs=0.01)
    assert size(mixed) == pytest.approx(mixed.streamed_bytes(), rel=0.01)


def test_a_short_source_is_repeated_evenly_and_nothing_is_dropped():
    times = Counter(tl.mix({"a": A, "b": B}, shares={"a": size(A), "b": 2.5 * size(B)}))
    assert {times[document] for document in A} == {1}
    for part in (B[:100], B[-100:], sorted(B, key=len)[:200], sorted(B, key=len)[-200:]):
        assert {times[document] for document in part} == {2, 3}
        assert sum(map(times.get, part)) / len(part) == pytest.approx(2.5, abs=0.15)


def test_a_temperature_takes_that_root_of_the_sizes():
    mixed = tl.mix({"a": ["a" * 10] * 900, "b": ["b" * 10] * 100}, temperature=2)
    assert shares_in(mixed) == {"a": 0.75, "b": 0.25}


def test_far_apart_shares_sample_the_plentiful_source_and_do_not_grow_without_end():
    mixed = tl.mix({"a": A, "b": B}, shares={"a": 1, "b": 99})
    assert size(mixed) == pytest.approx(MOST_GROWTH * size(A + B), rel=0.01)
    assert shares_in(mixed)["a"] == pytest.approx(0.01, rel=0.05)


def test_the_fingerprint_counts_each_document_once_and_holds_no_name():
    mixed = tl.mix({"secret": A, "b": B}, temperature=3)
    found = mixed.fingerprint()
    assert (found["documents"], found["bytes"], mixed.summary().bytes) == (4500, size(A + B), size(A + B))
    assert (
        found
        == tl.mix({"x": A, "y": B}, temperature=3).fingerprint()
        == pickle.loads(pickle.dumps(mixed)).fingerprint()
    )
    assert found["sha256"] != tl.mix({"x": A, "y": B}, temperature=2).fingerprint()["sha256"]


def test_each_source_is_read_in_its_own_way_and_named_in_its_notes(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"text": "one"}\n{broken\n{"text": "two"}\n')
    mixed = tl.mix({"a": ["plain"], "rows": tl.read_corpus(tmp_path / "rows.jsonl", skip_bad=True)})
    assert list(mixed) == [document for part in mixed.parts(5) for document in part] == ["plain", "one", "two"]
    assert mixed.summary().notes[0].startswith("rows: Skipped 1 ")


def test_each_source_holds_out_what_it_would_alone_and_the_shares_hold_for_the_rest():
    mixed = tl.mix({"a": A, "b": B, "c": ["c is too short"]}, shares={"a": 50, "b": 49, "c": 1})
    training, held_out, rule = hold_out(mixed)
    assert held_out == hold_out(A).held_out + hold_out(B).held_out
    assert set(training) == set(mixed) - set(held_out)
    assert shares_in(training) == pytest.approx({"a": 0.5, "b": 0.49, "c": 0.01}, abs=0.002)
    assert held_out_again(mixed, json.loads(json.dumps(rule))) == held_out


def test_what_one_source_holds_out_no_other_teaches():
    mixed = tl.mix({"a": A, "overlapping": B + A[:2000]})
    training, held_out, rule = hold_out(mixed)
    assert set(held_out) & set(A[:2000])
    assert set(held_out).isdisjoint(training)
    assert set(held_out) | set(training) == set(A + B)
    assert training.fingerprint()["bytes"] + rule["bytes"] == mixed.fingerprint()["bytes"]


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        ({}, {}, "no sources"),
        ([A, B], {}, "go by name"),
        ({"a": A, "b": "b.txt"}, {}, "b: Expected documents"),
        ({"a": A, "b": []}, {}, "b: The corpus has no documents"),
        ({"a": A, "b": [""]}, {"temperature": 2}, "No text .* in b"),
        ({"a=b": A}, {}, "cannot name a source"),
        ({1: A}, {}, "cannot name a source"),
        ({"a": tl.mix({"b": B})}, {}, "a mix itself"),
        ({"a": A, "b": B}, {"shares": {"a": 1}}, "nothing for b"),
        ({"a": A}, {"shares": {"a": 1, "c": 1}}, "names c, but the sources are a"),
        ({"a": A}, {"shares": [1]}, "goes by name"),
        ({"a": A}, {"shares": {"a": 0}}, "above 0"),
        ({"a": A}, {"shares": {"a": float("nan")}}, "above 0"),
        ({"a": A}, {"shares": {"a": 1}, "temperature": 2}, "Give one of them"),
        ({"a": A}, {"temperature": -1}, "above 0"),
        ({"a": A, "b": B}, {"temperature": 1e-320}, "more evenly"),
    ],
)
def test_a_mix_that_makes_no_sense_is_refused(sources, options, message):
    with pytest.raises(tl.CorpusError, match=message):
        tl.mix(sources, **options).fingerprint()
