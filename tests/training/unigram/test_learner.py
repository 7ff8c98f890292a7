import tokenizer_lib as tl
from tests.support.training import learnt_pieces, manual, trained


def test_every_entry_encodes_to_itself():
    tokenizer = trained(kind="unigram", vocab_size=2000)
    model = tokenizer.library.model
    assert [piece for piece in learnt_pieces(tokenizer) if len(model.tokenize(piece)) > 1] == []


def test_new_text_needs_fewer_tokens_than_under_the_librarys_trainer():
    unseen = manual(20_000, skip=30_000)
    ours, theirs = (
        sum(map(len, trained(kind="unigram", engine=engine).encode_batch(unseen)))
        for engine in ("workbench", "tokenizers")
    )
    assert ours < theirs


def test_progress_counts_the_rounds_to_the_end():
    steps = []
    tl.train(manual(), kind="unigram", vocab_size=600, progress=steps.append)
    rounds = [step for step in steps if step.unit == "rounds"]
    assert len(rounds) > 3
    assert [step.done for step in rounds] == list(range(rounds[0].total + 1))


def test_text_without_spaces_gets_its_repeated_phrases():
    lines = [f"{chr(0x4E00 + number)}今天天气很好{chr(0x5E00 + number)}" for number in range(50)]
    tokenizer = tl.train(lines, kind="unigram")
    assert "今天天气很好" in [segment.text for segment in tokenizer.split("啊今天天气很好")]
