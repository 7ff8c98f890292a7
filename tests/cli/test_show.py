from tests.support.needs import BERT, GPT2, pretrained


def test_splits_read_without_colour(cli):
    pretrained(GPT2), pretrained(BERT)
    lines = cli("show", GPT2, BERT, "--text", "Hi 🦩 you", "--ids").out.splitlines()
    assert lines[:3] == ["gpt2  5 tokens, exact", "Hi│ 🦩³│ you", "17250 12520 99 102 345"]
    assert lines[4:6] == ["bert-base-uncased  3 tokens, loses 1 character", "Hi ⟦🦩⟧ you"]


def test_escape_sequences_and_markup_stay_text(cli):
    pretrained(GPT2)
    printed = cli("show", GPT2, "--text", "\x1b[2J[bold]:smile:").out
    assert printed.splitlines()[1].replace("│", "") == "␛[2J[bold]:smile:"


def test_json_holds_the_ids_and_the_segments(cli):
    pretrained(GPT2)
    (row,) = cli("show", GPT2, "--text", "Hello world", "--json").json
    assert row["ids"] == [15496, 995]
    assert row["segments"][1] == {"text": " world", "start": 5, "ids": [995], "pieces": ["Ġworld"], "status": "plain"}
