import signal
import subprocess
import sys

import psutil
import pytest
from sentencepiece import SentencePieceProcessor

import tokenizer_lib as tl
from tests.support.needs import ROOT
from tests.support.training import SENTENCEPIECE_KINDS, learnt_pieces, manual, round_trip, trained
from tests.support.worker_tasks import eventually
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model
from tokenizer_lib.training.libraries import sentencepiece_process, sentencepiece_trainer

both_kinds = pytest.mark.parametrize("kind", SENTENCEPIECE_KINDS)

AWKWARD = [
    "CAFÉ and CAFE\u0301, İstanbul, ΟΔΟΣ",
    "Việt Vie\u0323\u0302t Vie\u0302\u0323t Viê\u0323t",
    "한국어 \u1112\u1161\u11ab 하\u11ab",
    "ｶﾞｷﾞ ﬁ x² Å ½",
    "``so'' 中文\u200b\tend",
]


@both_kinds
def test_the_model_file_knows_the_roles(kind):
    tokenizer = trained(kind=kind, special_tokens=("[PAD]", "[EOS]", "[MASK]", "[UNK]"))
    processor = SentencePieceProcessor(model_proto=tokenizer.sentencepiece_model)
    assert (processor.pad_id(), processor.eos_id(), processor.unk_id(), processor.bos_id()) == (0, 1, 3, -1)
    assert [processor.id_to_piece(number) for number in range(600)] == list(tokenizer.get_vocab())


@pytest.mark.parametrize(
    "options",
    [
        {"unicode_form": "NFC"},
        {"unicode_form": "NFD"},
        {"unicode_form": "NFKC"},
        {"lowercase": True},
        {"strip_accents": True},
        {"bert_cleanup": True, "lowercase": True, "replacements": (("``", '"'), ("''", '"'))},
    ],
    ids=str,
)
def test_the_model_file_and_its_json_normalise_as_the_other_kinds_do(options):
    tokenizer, reference = trained(kind="sentencepiece-bpe", **options), trained(kind="char-bpe", **options)
    # A rule table cannot put marks into canonical order unless they compose.
    texts = [text for text in AWKWARD if options.get("unicode_form") != "NFD" or "Việt" not in text]
    for text in texts:
        assert round_trip(tokenizer, text) == round_trip(reference, text)
        assert tokenizer.library.encode(text).ids == tokenizer.encode(text)


def test_the_model_holds_no_path():
    proto = parse_model(trained(kind="sentencepiece-bpe", lowercase=True).sentencepiece_model)
    assert not (proto.trainer_spec.input or proto.trainer_spec.model_prefix)
    assert not proto.normalizer_spec.normalization_rule_tsv


@both_kinds
def test_tokens_span_words_only_when_asked(kind):
    def spanning(tokenizer):
        return [piece for piece in learnt_pieces(tokenizer) if "▁" in piece.lstrip("▁")]

    assert "▁of▁the" in spanning(trained(kind=kind, merge_across_spaces=True, vocab_size=1000))
    assert spanning(trained(kind=kind)) == []


@both_kinds
def test_tabs_and_the_trainers_own_mark_get_entries(kind):
    tokenizer = tl.train(["one\ttwo ▅ three\nfour"] * 3, kind=kind, byte_fallback=False)
    assert round_trip(tokenizer, "three\tone▅\n") == "three\tone▅\n"


def test_a_corpus_too_large_to_hold_is_sampled_evenly_and_says_so(monkeypatch):
    monkeypatch.setattr(sentencepiece_trainer, "MOST_CHARACTERS", 12_000)
    lines = [*manual(), *["zyzzyva at the end", "zyzzyva at an end", "zyzzyva at no end"] * 33]
    tokenizer = tl.train(lines, kind="sentencepiece-bpe", vocab_size=600)
    assert "▁zyzzyva" in tokenizer.get_vocab()
    assert "25% of the corpus" in tokenizer.provenance.notes[0]


def test_a_cancelled_run_is_not_mistaken_for_a_bad_corpus():
    def cancel(step):
        if step.stage.startswith("Learning"):
            raise RuntimeError("cancelled")

    with pytest.raises(RuntimeError, match="cancelled"):
        tl.train(["a b"], kind="sentencepiece-bpe", progress=cancel)


@pytest.mark.parametrize("kind", SENTENCEPIECE_KINDS)
def test_a_process_of_its_own_gives_the_same_model(kind, monkeypatch):
    here = tl.train(manual(), kind=kind, vocab_size=500)
    monkeypatch.setattr(sentencepiece_process, "LEAST_CHARACTERS", 0)
    assert tl.train(manual(), kind=kind, vocab_size=500).sentencepiece_model == here.sentencepiece_model


def test_ctrl_c_ends_the_command_without_waiting_for_the_trainer(tmp_path):
    words = ["train", "--sample", "code", "--kind", "sentencepiece-unigram", "--out", tmp_path / "out"]
    command = psutil.Popen([sys.executable, "-m", "tokenizer_lib", *words], cwd=ROOT, stderr=subprocess.PIPE)

    def trainers():
        return [child for child in command.children() if child.cmdline()[-1:] == [sentencepiece_process.__file__]]

    eventually(trainers, 120)
    (trainer,) = trainers()
    trainer.suspend()  # so the command can only end by not waiting for it
    command.send_signal(signal.SIGINT)
    _, errors = command.communicate(timeout=120)
    assert (command.returncode, b"Traceback" in errors) == (130, False)
    eventually(lambda: not trainer.is_running() or trainer.status() == psutil.STATUS_ZOMBIE)
    assert not (tmp_path / "out").exists()
