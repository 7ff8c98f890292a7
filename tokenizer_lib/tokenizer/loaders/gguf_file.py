"""The tokenizer inside a GGUF file, rebuilt to give the ids that llama.cpp gives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import AddedToken, Regex, models, normalizers, pre_tokenizers
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import Setting, TokenizerError
from tokenizer_lib.hub.gguf_header import read_header
from tokenizer_lib.recipe.own_pattern import check_pattern, check_pattern_ends
from tokenizer_lib.recipe.pipeline import PATTERNS, SPACE_MARK
from tokenizer_lib.tokenizer import sentencepiece_proto
from tokenizer_lib.tokenizer.chat.template import note_stop_tokens
from tokenizer_lib.tokenizer.gguf_names import (
    APPROXIMATE,
    DIGIT,
    GPT2,
    KEY,
    ROLE_KEYS,
    TEMPLATE_KEY,
    WORD_RULES,
    WordRule,
)
from tokenizer_lib.tokenizer.loaders import completion
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.sentencepiece_proto import CONTROL, NORMAL, UNKNOWN, UNUSED, USER_DEFINED
from tokenizer_lib.tokenizer.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.transformers_config import GENERIC_CLASS
from tokenizer_lib.wording import counted, listed

# What llama.cpp takes where a file names no id. Its default for byte-level BPE, id 11, is an ordinary entry.
_USUAL_IDS = {
    "llama": {"unk": 0, "bos": 1, "eos": 2},
    "t5": {"pad": 0, "eos": 1, "unk": 2},
    "bert": {"pad": 0, "unk": 100, "bos": 101, "sep": 102, "mask": 103},
    "gpt2": {},
    "gemma4": {},
}
# llama.cpp stops at these, whatever the file says.
_ALWAYS_STOP = (
    *("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end|>", "<|return|>", "<|call|>", "<|endoftext|>"),
    *("<end_of_turn>", "<end_of_utterance>", "<turn|>", "<|tool_response>"),
)


class _Entry(NamedTuple):
    piece: str
    score: float
    type: int


class _Built(NamedTuple):
    library: LibraryTokenizer
    add_bos: bool
    sentencepiece_model: bytes | None = None
    notes: tuple[str, ...] = ()


def open_gguf(path: Path, pattern: str | None = None) -> Tokenizer:
    """``pattern`` takes the place of the one that the file names."""
    with path.open("rb") as file:
        values = read_header(file).values
    settings = {key.removeprefix(KEY): value for key, value in values.items() if key.startswith(KEY)}
    model = _model_name(settings, values)
    if pattern is not None and model != "gpt2":
        raise TokenizerError("It is not byte-level BPE, so it takes no ", Setting("pattern"), ". Leave that out.")
    ids = _role_ids(model, values)
    entries, notes = _entries(settings, ids)
    if model == "gpt2":
        built = _byte_level(entries, settings, pattern)
    elif model == "gemma4":
        built = _marked_spaces(entries, settings)
    elif model == "bert":
        built = _wordpiece(entries, settings, ids)
    else:
        built = _scored_pieces(entries, settings, ids, str(values.get("general.name", "")))
    roles = {role: built.library.id_to_token(token_id) for role, token_id in ids.items()}
    if model == "bert":
        roles["cls"] = roles.pop("bos")
    config = {"tokenizer_class": GENERIC_CLASS, **{f"{role}_token": token for role, token in roles.items()}}
    provenance = Provenance(notes=(*notes, *built.notes))
    tokenizer = completion.complete(built.library, config | _templates(values), provenance, built.sentencepiece_model)
    _set_template(tokenizer, model, settings.get("add_bos_token", built.add_bos), settings)
    if "chat_template" in tokenizer.config:
        note_stop_tokens(tokenizer, _stop_ids(tokenizer, settings))
    return tokenizer


def _stop_ids(tokenizer: Tokenizer, settings: Mapping[str, Any]) -> list[int]:
    stated = [tokenizer.eos_token_id, settings.get("eot_token_id"), settings.get("eom_token_id")]
    return [one for one in (*stated, *map(tokenizer.special_tokens.get, _ALWAYS_STOP)) if isinstance(one, int)]


def _model_name(settings: Mapping[str, Any], values: Mapping[str, Any]) -> str:
    if not settings.get("tokens"):
        part = "the first of its parts" if values.get("split.no") else "the language model's own GGUF file"
        raise TokenizerError(f"It is a GGUF file without a tokenizer. Give {part}.")
    if (model := str(settings.get("model"))) not in _USUAL_IDS:
        raise TokenizerError(
            f"Its tokenizer is of llama.cpp's type {model[:40]!r}, and only {listed(_USUAL_IDS)} are opened. "
            "Give the repo that it was converted from."
        )
    return model


def _role_ids(model: str, values: Mapping[str, Any]) -> dict[str, int]:
    """A usual id is not taken where the file has an ordinary entry, which would then be matched in any text."""
    ordinary = {token_id for token_id, one in enumerate(values.get(f"{KEY}token_type", ())) if one == NORMAL}
    ids = {role: token_id for role, token_id in _USUAL_IDS[model].items() if role == "unk" or token_id not in ordinary}
    ids |= {role: values[key] for role, key in ROLE_KEYS.items() if key in values}
    return {role: token_id for role, token_id in ids.items() if 0 <= token_id < len(values[f"{KEY}tokens"])}


def _entries(settings: Mapping[str, Any], ids: Mapping[str, int]) -> tuple[list[_Entry], list[str]]:
    """Without those at the end that only fill the model's spare rows."""
    pieces = settings["tokens"]
    scores, types = settings.get("scores", [0.0] * len(pieces)), settings.get("token_type", [NORMAL] * len(pieces))
    if min(len(scores), len(types)) < len(pieces):
        raise TokenizerError("It has fewer scores or types than entries. Download or convert it again.")
    entries, seen, broken = [], set(), 0
    for token_id, entry in enumerate(map(_Entry, pieces, scores, types)):
        if not entry.piece or entry.piece in seen or entry.piece.encode(errors="replace").decode() != entry.piece:
            entry, broken = _Entry(f"[PAD{token_id}]", 0.0, UNUSED), broken + 1
        elif entry.type == UNKNOWN and token_id != ids.get("unk"):  # Phi-3 fills its spare rows with these
            entry = entry._replace(type=UNUSED if entry.piece.startswith("[PAD") else CONTROL)
        elif token_id in ids.values() and entry.type == UNUSED:
            entry = entry._replace(type=CONTROL)
        seen.add(entry.piece)
        entries.append(entry)
    while entries and entries[-1].type == UNUSED:
        entries.pop()
    note = f"{counted(broken, 'entry is', 'entries are')} empty, repeated or not UTF-8, and left unused."
    return entries, [note] if broken else []


def _byte_level(entries: list[_Entry], settings: Mapping[str, Any], pattern: str | None) -> _Built:
    rule, notes = _word_rule(settings.get("pre"), pattern)
    library = _numbered(models.BPE(_vocab(entries), _merges(settings), ignore_merges=rule.ignore_merges), entries)
    by_gpt2 = rule.patterns[-1] == GPT2  # ByteLevel has this one built in
    steps = [
        pre_tokenizers.Digits(individual_digits=True) if one == DIGIT else pre_tokenizers.Split(Regex(one), "isolated")
        for one in (rule.patterns[:-1] if by_gpt2 else rule.patterns)
    ]
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=by_gpt2)
    library.pre_tokenizer = pre_tokenizers.Sequence([*steps, to_bytes]) if steps else to_bytes
    return _Built(library, rule.add_bos, notes=notes)


def _word_rule(name: str | None, pattern: str | None) -> tuple[WordRule, tuple[str, ...]]:
    rule = WORD_RULES.get(name or "default")
    if pattern is not None:
        if pattern not in PATTERNS:
            check_pattern(pattern)
            check_pattern_ends(pattern)
        return (rule or WordRule(()))._replace(patterns=(PATTERNS.get(pattern, pattern),)), ()
    if rule is None:
        raise TokenizerError(
            f"It names its pattern {str(name)[:40]!r}, which is not known here. Give the repo that it was converted "
            "from, or that repo's regular expression as ",
            Setting("pattern"),
            ".",
        )
    if rule is WORD_RULES["default"]:
        return rule, ("It names no pattern, so words are cut by llama.cpp's default, which is seldom the model's own.",)
    said = f"{APPROXIMATE.format(name=name)} The ids here are those of the true pattern."
    return rule, (said,) if rule.approximate else ()


def _marked_spaces(entries: list[_Entry], settings: Mapping[str, Any]) -> _Built:
    """Gemma 4's, which has merges like byte-level BPE and pieces like SentencePiece."""
    library = _numbered(models.BPE(_vocab(entries), _merges(settings), byte_fallback=True), entries)
    library.normalizer = normalizers.Replace(" ", SPACE_MARK)
    return _Built(library, add_bos=True)


def _wordpiece(entries: list[_Entry], settings: Mapping[str, Any], ids: Mapping[str, int]) -> _Built:
    """The file marks the pieces that start a word, and BERT those that do not."""
    if not {"unk", "bos", "sep"} <= ids.keys():
        raise TokenizerError("It is WordPiece without BERT's special tokens. Give the repo that it was converted from.")
    entries = [
        entry._replace(piece=entry.piece[1:] if entry.piece.startswith(SPACE_MARK) else f"##{entry.piece}")
        if entry.type == NORMAL and not (entry.piece.startswith("[") and entry.piece.endswith("]"))
        else entry
        for entry in entries
    ]
    library = _numbered(models.WordPiece(_vocab(entries), unk_token=entries[ids["unk"]].piece), entries)
    lowercase = settings.get("normalizer.lowercase", True)
    strip_accents = settings.get("normalizer.strip_accents", lowercase)
    library.normalizer = normalizers.BertNormalizer(lowercase=lowercase, strip_accents=strip_accents)
    library.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    note = "The ids are BERT's own. llama.cpp strips accents in another way, which shows in Korean and at vowel signs."
    return _Built(library, add_bos=True, notes=(note,))


def _scored_pieces(entries: list[_Entry], settings: Mapping[str, Any], ids: Mapping[str, int], name: str) -> _Built:
    bpe = settings["model"] == "llama"
    pieces = [entry._replace(piece=entry.piece.replace(" ", SPACE_MARK)) for entry in entries]
    pieces[ids["unk"]] = pieces[ids["unk"]]._replace(type=UNKNOWN)
    proto = sentencepiece_proto.new_model(
        pieces,
        bpe=bpe,
        prefix=settings.get("add_space_prefix", bpe),
        one_space=not bpe and settings.get("remove_extra_whitespaces", False),
        table=bytes(byte & 0xFF for byte in settings.get("precompiled_charsmap", ()) if not bpe),
    )
    library = sentencepiece_proto.convert(proto)
    if "phi-3" not in name.lower() and "phi3" not in name.lower():
        return _Built(library, bpe, proto.SerializeToString())
    # llama.cpp knows by the model's name that its markers swallow the spaces after them. SentencePiece cannot do that.
    markers = [entry for entry in entries if entry.type in (CONTROL, USER_DEFINED)]
    library.add_tokens(
        [_added(entry, rstrip=entry.piece not in ("<s>", "<|endoftext|>")) for entry in markers],
    )
    return _Built(library, bpe)


def _vocab(entries: list[_Entry]) -> dict[str, int]:
    return {entry.piece: token_id for token_id, entry in enumerate(entries)}


def _merges(settings: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Those that can apply. llama.cpp lets a file list others, and ``tokenizers`` does not."""
    known = set(settings["tokens"])
    pairs = ((merge[:cut], merge[cut + 1 :]) for merge in settings.get("merges", ()) for cut in [merge.find(" ", 1)])
    return [(left, right) for left, right in pairs if left in known and right in known and left + right in known]


def _numbered(model: models.Model, entries: list[_Entry]) -> LibraryTokenizer:
    library = LibraryTokenizer(model)
    library.add_tokens([_added(entry) for entry in entries if entry.type in (UNKNOWN, CONTROL, USER_DEFINED)])
    return library


def _added(entry: _Entry, *, rstrip: bool = False) -> AddedToken:
    return AddedToken(entry.piece, special=entry.type != USER_DEFINED, normalized=False, rstrip=rstrip)


def _templates(values: Mapping[str, Any]) -> dict[str, Any]:
    named = {
        key.removeprefix(TEMPLATE_KEY)[1:]: text for key, text in values.items() if f"{TEMPLATE_KEY}." in f"{key}."
    }
    if len(named) > ("" in named):
        return {"chat_template": [{"name": name or "default", "template": text} for name, text in named.items()]}
    return {"chat_template": named[""]} if named else {}


def _set_template(tokenizer: Tokenizer, model: str, add_bos: bool, settings: Mapping[str, Any]) -> None:
    roles = tokenizer.roles
    if model == "bert":
        words = [roles.cls, "A", roles.sep]
    else:
        words = [
            roles.bos if add_bos else None,
            "A",
            roles.eos if settings.get("add_eos_token", model == "t5") else None,
        ]
    if words != [None, "A", None]:
        completion.set_template(tokenizer.library, " ".join(filter(None, words)))
