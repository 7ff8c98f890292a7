"""English and French files: a tokenizer for each, shards, and a batch fed to a small PyTorch model."""

import json
from collections import Counter

import pytest
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.needs import needs_torch
from tests.support.parallel_text import flores, write_pairs


@pytest.fixture
def pairs():
    return list(zip(flores("eng_Latn"), flores("fra_Latn"), strict=True))


def check_shards(folder, pairs):
    """Uses nothing but the folder, as someone who was sent it would."""
    metadata = json.loads((folder / "metadata.tokens.1000.json").read_text())
    src, tgt = metadata["src"], metadata["tgt"]
    english, french = tl.load(folder / src["tokenizer"]), tl.load(folder / tgt["tokenizer"])
    assert len(english.encode("through the")) < len(french.encode("through the"))
    batches = list(tl.read_batches(folder))
    sources = [text for batch in batches for text in english.decode_batch(batch["src"], skip_special_tokens=True)]
    targets = [text for batch in batches for text in french.decode_batch(batch["tgt"], skip_special_tokens=True)]
    assert Counter(zip(sources, targets, strict=True)) == Counter(pairs)
    losses = train_a_little(batches[len(batches) // 2], src, tgt)
    assert losses[-1] < 0.8 * losses[0]


def train_a_little(batch, src, tgt):
    torch = needs_torch()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    nn, width = torch.nn, 16
    transformer = nn.Transformer(width, 2, 1, 1, width, dropout=0, batch_first=True)
    embed_src, embed_tgt = nn.Embedding(src["vocab_size"], width), nn.Embedding(tgt["vocab_size"], width)
    head = nn.Linear(width, tgt["vocab_size"])
    optimizer = torch.optim.Adam(nn.ModuleList([transformer, embed_src, embed_tgt, head]).parameters(), lr=0.05)
    source, target = torch.from_numpy(batch["src"]), torch.from_numpy(batch["tgt"])
    padding, future = source == src["pad_id"], transformer.generate_square_subsequent_mask(target.shape[1] - 1)
    losses = []
    for _ in range(10):
        hidden = transformer(
            embed_src(source),
            embed_tgt(target[:, :-1]),
            tgt_mask=future,
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
        )
        loss = nn.functional.cross_entropy(head(hidden).transpose(1, 2), target[:, 1:], ignore_index=tgt["pad_id"])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def test_from_the_command_line(cli, pairs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path / "data", pairs)
    assert cli("train", "data", "--languages", "en,fr", "--vocab-size", 2000, "--out", "vocabs").code == 0
    packed = cli(
        *("pack", "--src", "data/train.en", "--tgt", "data/train.fr", "--out", "shards", "--tokens-per-batch", 1000),
        *("--src-tokenizer", "vocabs/vocab_en.json", "--tgt-tokenizer", "vocabs/vocab_fr.json"),
    )
    assert "Packed all 2,009 pairs" in packed.out
    check_shards(tmp_path / "shards", pairs)


def test_in_the_browser(visit, pairs, tmp_path):
    files = dict(zip(("src", "tgt"), write_pairs(tmp_path, pairs), strict=True))
    visitor = visit()
    visitor.enter("train-rival", "sample-manual-bpe")
    visitor.fill("train-size", 2000)
    trained = {}
    for side, file in files.items():
        visitor.upload_corpus("train-corpus", file)
        expect(visitor.run("train")).to_have_text("")
        trained[side] = visitor.trained_name()

    visitor.tab("Pack", "Parallel text")
    for side, file in files.items():
        visitor.upload(f"pack-{side}", file)
        expect(visitor[f"pack-{side}"].get_by_role("status")).to_have_text(file.name)
        visitor.choose(f"pack-{side}-tokenizer", trained[side])
    visitor.fill("pack-tokens-per-batch", 1000)
    expect(visitor.run("pack")).to_have_text("")
    expect(visitor["pack-result"]).to_contain_text("Packed all 2,009 pairs")
    link = visitor["pack-result"].get_by_role("link", name="Download shards")
    check_shards(visitor.download_folder(link, tmp_path), pairs)
