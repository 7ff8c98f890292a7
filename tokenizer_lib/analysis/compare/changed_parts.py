"""What differs between the files of two tokenizers, part by part."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

from tokenizer_lib.internals import Json, stage_steps
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.inputs.template_layout import Layout
from tokenizer_lib.tokenizer.loaders.sentencepiece_model import TEMPLATE_GUESS
from tokenizer_lib.tokenizer.model_tables import bpe_merges, once_per_tokenizer, sentencepiece_pieces, unigram_scores
from tokenizer_lib.tokenizer.saving import switched_on
from tokenizer_lib.tokenizer.spelling import BYTE_PIECE, readable
from tokenizer_lib.tokenizer.transformers_config import TOKEN_FLAGS, chat_templates, named_tokens, token_text

Effect = Literal["same", "adds", "breaks"]

_MODEL_SETTINGS = ("ignore_merges", "byte_fallback", "fuse_unk", "max_input_chars_per_word")
_IDLE_SETTINGS = ("type", "trim_offsets")
_SHOWN, _BEFORE_A_CHANGE = 120, 30
_NOT_HELD = "not in this format"


class ChangedPart(NamedTuple):
    part: str
    old: str
    new: str
    effect: Effect = "same"
    """What it does to a model by itself. With "same", only a text can show an effect."""


def changed_entries(old: Tokenizer, new: Tokenizer) -> list[tuple[str, str, int | None, int | None]]:
    """Entries are matched by the text that they stand for, however each file spells it.

    A row has the change, that text, and the old and the new id.
    """
    before, after = _by_meaning(old), _by_meaning(new)
    keys = {
        "renumbered": [key for key, token_id in before.items() if after.get(key, token_id) != token_id],
        "removed": [key for key in before if key not in after],
        "added": [key for key in after if key not in before],
    }
    return [(how, readable(key[0]), before.get(key), after.get(key)) for how in keys for key in keys[how]]


@once_per_tokenizer
def _by_meaning(tokenizer: Tokenizer) -> dict[tuple[bytes, int], int]:
    """Entries can stand for the same text, as "a" and "<0x61>" do. The number tells those apart."""
    ids: dict[tuple[bytes, int], int] = {}
    added, true_bytes = tokenizer.added_tokens, tokenizer.spelling.true_bytes
    for piece, token_id in tokenizer.get_vocab().items():
        text = piece.encode() if token_id in added else true_bytes(piece)
        nth = int(len(text) == 1 < len(piece) and bool(BYTE_PIECE.fullmatch(piece)))
        while (text, nth) in ids:
            nth += 2
        ids[text, nth] = token_id
    return ids


def changed_table(old: Tokenizer, new: Tokenizer) -> list[ChangedPart]:
    """The merges or the scores. No list of texts can vouch for other Unigram scores, so those break by themselves."""
    (name, before), (new_name, after) = _table(old), _table(new)
    if name != new_name or before == after:
        return []
    kept = [key for key in before if key in after]
    if name == "merges":
        moved = sum(key != other for key, other in zip(kept, (key for key in after if key in before), strict=True))
    else:
        moved = sum(abs(before[key] - after[key]) > 1e-6 * max(1, abs(before[key])) for key in kept)
    counts = {"added": len(after) - len(kept), "removed": len(before) - len(kept), "changed": moved}
    said = ", ".join(f"{number:,} {how}" for how, number in counts.items() if number)
    effect: Effect = "breaks" if moved and old.model_type == "Unigram" else "same"
    return [ChangedPart(name, f"{len(before):,}", f"{len(after):,} ({said})", effect)] if said else []


def _table(tokenizer: Tokenizer) -> tuple[str, Mapping[Any, float]]:
    if tokenizer.model_type == "Unigram":
        scores, added = unigram_scores(tokenizer).of_piece, {one.content for one in tokenizer.added_tokens.values()}
        return "scores", {piece: score for piece, score in scores.items() if piece not in added and piece[:3] != "<0x"}
    if tokenizer.sentencepiece_model is not None:
        return "scores", sentencepiece_pieces(tokenizer).of_piece
    return "merges", bpe_merges(tokenizer).ranks if tokenizer.model_type == "BPE" else {}


def contested_texts(old: Tokenizer, new: Tokenizer) -> Iterator[str]:
    """Such as "abc", if the merges of "a b" and "b c" have changed places, or one of them is gone."""
    (name, before), (new_name, after) = _table(old), _table(new)
    if (name, new_name) != ("merges", "merges") or before.items() <= after.items():
        return
    starting_with = defaultdict(list)
    for merge in before:
        starting_with[merge[0]].append(merge)
    never = len(after)
    for first in before:
        for second in starting_with[first[1]]:
            if (before[first] < before[second]) != (after.get(first, never) < after.get(second, never)):
                yield old.spelling.true_bytes("".join([*first, second[1]])).decode(errors="ignore")


def spelt_out_texts(tokenizer: Tokenizer) -> list[str]:
    """The strings that its stages replace or split at, alone and inside a word."""
    steps = [*_steps(tokenizer, "normalizer"), *_steps(tokenizer, "pre_tokenizer")]
    strings = filter(None, (settings.get("pattern", {}).get("String") for _, settings in steps))
    return [text for string in strings for text in (string, f"a{string}b")]


def changed_switches(old: Tokenizer, new: Tokenizer) -> list[ChangedPart]:
    """Switching padding, truncation or dropout on changes the ids in other programs. Switching it off does no harm."""
    before, after = switched_on(old), switched_on(new)
    return [
        *(ChangedPart(name, "off", "on", "breaks") for name in after if name not in before),
        *(ChangedPart(name, "on", "off") for name in before if name not in after),
    ]


def changed_stages(old: Tokenizer, new: Tokenizer) -> list[ChangedPart]:
    """The stages that lead to ids."""
    return [change for stage in ("normalizer", "pre_tokenizer", "model") for change in changed_stage(old, new, stage)]


def changed_stage(old: Tokenizer, new: Tokenizer, stage: str) -> list[ChangedPart]:
    before, after = _steps(old, stage), _steps(new, stage)
    return (
        [] if before == after else [ChangedPart(stage.replace("_", "-"), _spelt(before, after), _spelt(after, before))]
    )


def _steps(tokenizer: Tokenizer, stage: str) -> list[tuple[str, Json]]:
    part = getattr(tokenizer.library, stage)
    if stage == "model":
        return [(tokenizer.model_type, {name: getattr(part, name) for name in _MODEL_SETTINGS if hasattr(part, name)})]
    steps = [
        {"type": "ByteLevel"} if (stage, one["type"]) == ("decoder", "ByteLevel") else one for one in stage_steps(part)
    ]
    return [(step["type"], {name: step[name] for name in step if name not in _IDLE_SETTINGS}) for step in steps]


def _spelt(steps: list[tuple[str, Json]], others: list[tuple[str, Json]]) -> str:
    """A setting is shown only where the other side has a step of that name with another value."""
    words = []
    for name, settings in steps:
        alike = [its for other, its in others if other == name]
        own = [
            f"{key}={_from_first_change(_text(value), _text(alike[0].get(key)))}"
            for key, value in settings.items()
            if alike and all(its.get(key) != value for its in alike)
        ]
        words.append(f"{name}({', '.join(own)})" if own else name)
    return " + ".join(words) or "none"


def _text(value: object) -> str:
    return str(next(iter(value.values()))) if isinstance(value, dict) else json.dumps(value, ensure_ascii=False)


def changed_conventions(old: Tokenizer, new: Tokenizer) -> list[ChangedPart]:
    """What a model relies on besides the ids of a text: special tokens, roles and templates."""
    before, after = _conventions(old, new), _conventions(new, old)
    changes = []
    for part in before | after:
        was, now = before.get(part, "none"), after.get(part, "none")
        if was == now:
            continue
        old_holds, new_holds = _holds(old, part), _holds(new, part)
        if old_holds != new_holds:
            changes.append(
                ChangedPart(part, was[:_SHOWN] if old_holds else _NOT_HELD, now[:_SHOWN] if new_holds else _NOT_HELD)
            )
        else:
            effect: Effect = "adds" if was == "none" else "breaks"
            changes.append(ChangedPart(part, _from_first_change(was, now), _from_first_change(now, was), effect))
    return changes


def _conventions(tokenizer: Tokenizer, other: Tokenizer) -> dict[str, str]:
    """Without the flags of tokens that the ``other`` lacks, which are added or removed entries."""
    found = {
        f"special token {token.content}": ", ".join(flag for flag in TOKEN_FLAGS if getattr(token, flag))
        for token in tokenizer.added_tokens.values()
        if token.special and other.token_to_id(token.content) is not None
    }
    found |= {f"{role} role": token for role, token in tokenizer.roles.assigned().items()}
    for name, token in named_tokens(tokenizer.config).items():
        found[f"{name.removesuffix('_token')} role"] = token_text(token)
    found["template"] = _template(tokenizer, tokenizer.layout)
    found["pair template"] = _template(tokenizer, tokenizer.pair_layout)
    for name, template in chat_templates(tokenizer.config).items():
        found["chat template" if name == "default" else f"chat template {name}"] = template
    return found


def _holds(tokenizer: Tokenizer, part: str) -> bool:
    """A file that came without a config says nothing of roles or chat, and loading could only guess."""
    history = tokenizer.provenance
    if part == "template":
        return not any(note.startswith(TEMPLATE_GUESS) for note in history.notes)
    return bool(tokenizer.config or history.recipe or history.base)


def _template(tokenizer: Tokenizer, layout: Layout) -> str:
    names = (tokenizer.id_to_token(part.token_id) if part.text is None else "AB"[part.text] for part in layout.parts)
    pairs = zip(names, layout.parts, strict=True)
    return " ".join(f"{name}:{part.type_id}" if part.type_id else name for name, part in pairs)


def _from_first_change(text: str, other: str) -> str:
    alike = next((at for at, pair in enumerate(zip_longest(text, other)) if pair[0] != pair[1]), 0)
    start = max(alike - _BEFORE_A_CHANGE, 0) if len(text) > _SHOWN else 0
    return "…" * bool(start) + text[start : start + _SHOWN] + "…" * (len(text) > start + _SHOWN)
