"""The tables of the Train, Extend and Pack tabs, as their CSV buttons give them."""

import base64
import io
import re

import pandas as pd

import tokenizer_lib as tl
from tests.support.small import prose, small
from tokenizer_lib import ExtensionRequest
from tokenizer_lib.render.extension import extension_details
from tokenizer_lib.render.packing import packed_details
from tokenizer_lib.render.run import run_view
from tokenizer_lib.workflows.extend.run import run_extension
from tokenizer_lib.workflows.pack import decoded_batch
from tokenizer_lib.workflows.requests.training import Plan
from tokenizer_lib.workflows.train.from_text import train_and_score


def downloads(html):
    links = re.findall(r'download="(.+?)" href="data:text/csv;base64,(.+?)"', html)
    return {name: pd.read_csv(io.BytesIO(base64.b64decode(content))) for name, content in links}


def test_a_run_offers_its_scores_and_shows_what_each_size_costs():
    corpus = tl.sample_corpus("manual")
    run = train_and_score(corpus, Plan(tl.Recipe(vocab_size=500)), against={"rival": small("wordpiece")})
    html = run_view(run).details
    scores, curve = (downloads(html)[name] for name in ("scores.csv", "size-curve.csv"))
    assert scores["tokens"].tolist() == run.scores["tokens"].tolist()
    assert curve["tokenizer"].tolist() == ["bpe", "bpe", "bpe", small("wordpiece").name]
    assert curve["embedding_parameters"].tolist() == [768 * size for size in (500, 1000, 2000, 600)]
    assert "1,536,000" in html


def test_an_extension_offers_its_curve_terms_and_general_text():
    corpus = tl.Corpus.from_text("\n".join(prose()))
    report = run_extension(small("bpe"), corpus, ExtensionRequest(new_tokens=20, terms=["ibuprofen"])).report
    tables = downloads(extension_details(report))
    assert tables["saving-curve.csv"]["tokens"].tolist() == report.scores.curve["tokens"].tolist()
    assert tables["terms.csv"]["term"].tolist() == ["ibuprofen"]
    assert tables["general-text.csv"]["tokens_after"].tolist() == report.general["tokens_after"].tolist()


def test_a_packed_result_offers_its_lengths_sides_and_drops(tmp_path):
    (tmp_path / "src").write_text("a\na a a\n\n")
    (tmp_path / "tgt").write_text("a a\na a\na\n")
    packed = tl.pack(
        tmp_path / "src",
        tmp_path / "tgt",
        tmp_path / "out",
        tokenizer=small("bpe"),
        add_missing_tokens=True,
        clean=True,
    )
    tables = downloads(packed_details(packed, decoded_batch(packed)))
    assert tables["lengths.csv"].to_dict("list") == {"length": [3, 4, 5], "source": [1, 0, 1], "target": [0, 2, 0]}
    assert tables["sides.csv"][["side", "tokens"]].to_numpy().tolist() == [["Source", 8], ["Target", 8]]
    assert tables["drops.csv"].to_dict("records") == [{"reason": "empty", "pairs": 1}]
