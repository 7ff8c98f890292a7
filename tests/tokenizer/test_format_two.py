"""Files that tokenizers 1.0 saves. That library gives the expected ids."""

import json

import pytest

import tokenizer_lib as tl
from tests.support.exports import made
from tests.support.runtimes import in_newer_python
from tests.support.small import prose, small
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.tokenizer.probes import probe_texts

RESAVE = """
file, texts = sys.argv[1], json.loads(sys.argv[2])
tokenizer = Tokenizer.from_file(file)
{change}
tokenizer.save(file)
compiled = tokenizer.compile()
rows = compiled.encode_batch([*texts, ("a", "the")])
print(json.dumps([[row.ids for row in rows], rows[-1].type_ids, [compiled.decode(row, False) for row in rows[:-1]]]))
"""


def resaved(tokenizer, folder, change=""):
    file, texts = tokenizer.save(folder / "first") / "tokenizer.json", [*probe_texts(tokenizer), *prose()[:10]]
    file = file.rename(folder / "two.json")
    return file, texts, in_newer_python(RESAVE.format(change=change), file, json.dumps(texts))


def assert_opens_the_same(tokenizer, folder, change=""):
    file, texts, (rows, type_ids, decoded) = resaved(tokenizer, folder, change)
    assert json.loads(file.read_bytes())["version"] == "2.0"
    opened = tl.load(file)
    assert [*opened.encode_batch(texts), opened.encode("a", "the")] == rows
    assert opened("a", "the", return_token_type_ids=True)["token_type_ids"] == type_ids
    assert opened.decode_batch(rows[:-1]) == decoded


@pytest.mark.parametrize("name", [*KINDS, *tl.PRESETS])
@pytest.mark.slow
def test_every_kind_and_preset_opens_after_the_newer_library_saved_it(name, tmp_path):
    assert_opens_the_same(made(name), tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        "tokenizer.piece_normalizer = piece_normalizers.PrefixSpace()",
        r"tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r'^.|\p{N}{1,3}+|\s+$|[^\p{L}]'))",
        "tokenizer.add_tokens(['object', ' fox j']); tokenizer.add_special_tokens(['<end>'])\n"
        "tokenizer.post_processor = processors.TemplateProcessing([{'ids': [0, 0]}, {'seq': 'A'}])",
        "tokenizer.decoder = decoders.ByteLevel(); tokenizer.pre_tokenizer = None",
    ],
)
@pytest.mark.slow
def test_a_pipeline_that_was_built_in_the_newer_library_opens(change, tmp_path):
    assert_opens_the_same(small("bpe"), tmp_path, change)


@pytest.mark.parametrize(
    ("change", "part"),
    [
        (
            {
                "piece_normalizer": {
                    "type": "Metaspace",
                    "replacement": "_",
                    "prepend": "never",
                    "whitespace_match": "any_unicode",
                }
            },
            "piece_normalizer.*any_unicode",
        ),
        ({"normalizer": {"type": "CaseFold"}}, "CaseFold normalizer"),
        ({"normalizer": {"type": "NFC", "only": "Latin"}}, "NFC normalizer, with the setting 'only'"),
        (
            {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": {"pattern": "(?s).", "syntax": "fancy_regex"}}}},
            "Split pre-tokenizer, with the pattern",
        ),
        ({"healer": {"type": "Any"}}, "part 'healer'"),
        ({"version": "3.0"}, "Its format is '3.0'"),
    ],
)
def test_a_part_that_has_no_equal_is_named(change, part, tmp_path):
    saved = {"version": "2.0", "model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}}
    (tmp_path / "two.json").write_text(json.dumps(saved | change))
    with pytest.raises(tl.TokenizerError, match=part) as refusal:
        tl.load(tmp_path / "two.json")
    assert "damaged" not in str(refusal.value)


@pytest.mark.slow
def test_its_roles_are_read_and_the_command_line_opens_it(cli, tmp_path):
    file, _, _ = resaved(small("unigram"), tmp_path)
    assert cli("diff", tmp_path / "two.json", small("unigram").save(tmp_path / "one")).code == 0
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"role_to_token": {"eos_token": "<pad>"}}))
    assert tl.load(file).eos_token == "<pad>"
