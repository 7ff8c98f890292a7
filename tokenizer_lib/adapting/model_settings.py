"""The settings that depend on the vocabulary: its size, and the token ids in a model's configs and other files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer

Edit = tuple[Any, str, Any]
"""A config, the name of one of its settings, and a value."""

# These names say that they hold a token: eos_token_id, image_token_index, DeBERTa's pad_index, Whisper's lang_to_id.
_TOKEN = re.compile(r".*token_(ids?|index)|(bos|eos|pad|unk|mask)_index|(lang|task)_to_id|vocabulary_map")
# These do if their value is too large to count layers or languages: image_patch_id, vocab_offset.
_PERHAPS_TOKEN, _LEAST_UNNAMED_ID = re.compile(r".*_ids?|(.*token|vocab)_offset"), 256
# One vocabulary can have several sizes, with and without padding or image tokens.
_SIZES_DIFFER_BY = 0.05


def configs_of(model: Any) -> list[Any]:
    """A model's parts can have configs of their own, which may be the same object or a copy."""
    found = [getattr(part, name, None) for part in model.modules() for name in ("config", "generation_config")]
    return list({id(config): config for outer in found for config in configs_in(outer)}.values())


def configs_in(config: Any) -> Iterator[Any]:
    if hasattr(config, "to_dict"):
        yield config
        for value in vars(config).values():
            yield from configs_in(value)


def size_settings(configs: Iterable[Any], rows: int) -> list[Edit]:
    """Those that give the size of the vocabulary with about ``rows`` ids. Token types and audio codes have others."""
    return [
        (config, name, value)
        for config in configs
        for name, value in vars(config).items()
        if "vocab_size" in name and isinstance(value, int) and _is_about(value, rows)
    ]


def _is_about(size: int, rows: int) -> bool:
    return abs(size - rows) <= _SIZES_DIFFER_BY * rows


class Renumbering:
    """What a trim does to the ids in settings. It refuses to drop a token that a setting needs."""

    def __init__(self, old_ids: Iterable[int], ids_before: int, owner: str = "The model's") -> None:
        self._new_ids = {old_id: new_id for new_id, old_id in enumerate(old_ids)}
        self._ids_before, self._owner = ids_before, owner

    def edits(self, model: Any, rows: int) -> list[Edit]:
        """A part with a vocabulary of its own, such as an audio codec, keeps its ids."""
        return [
            (config, name, new)
            for config in configs_of(model)
            if config is model.config or _is_about(vars(config).get("vocab_size") or rows, rows)
            for name, value in vars(config).items()
            if (new := self.of(name, value)) is not value and new != value
        ]

    def of(self, name: str, value: Any) -> Any:
        """The setting's value after the trim. A ban on an entry that was dropped goes with it."""
        if _TOKEN.fullmatch(name):
            return self._needed(name, value)
        if not value or name == "label2id":  # a label has any name
            return value
        if name == "forced_decoder_ids":
            return [[place, self._needed(name, old_id)] for place, old_id in value]
        if name.endswith("suppress_tokens"):
            return [self._new_ids[old_id] for old_id in value if old_id in self._new_ids]
        if name == "bad_words_ids":
            return list(filter(None, map(self._all_kept, value))) or None
        if name == "sequence_bias":
            pairs = value.items() if isinstance(value, dict) else value
            return [[kept, bias] for ids, bias in pairs if (kept := self._all_kept(ids))] or None
        if isinstance(value, dict):
            return {key: self.of(str(key), inner) for key, inner in value.items()}
        values = value if isinstance(value, list) else [value]
        if _PERHAPS_TOKEN.fullmatch(name) and all(isinstance(one, int) for one in values):
            return self._needed(name, value) if _LEAST_UNNAMED_ID <= max(values) < self._ids_before else value
        return [self.of("", one) for one in value] if isinstance(value, list) else value

    def _needed(self, name: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._needed(name, one) for key, one in value.items()}
        if isinstance(value, list | tuple):
            return [new_id for one in value if (new_id := self._needed(name, one)) is not None]
        if type(value) is not int or value < 0:
            return value
        if value < self._ids_before and value not in self._new_ids:
            raise TokenizerError(
                f"{self._owner} {name} is {value}, an ordinary entry that the trim dropped. Make that token a special "
                "one with extend, or add its text to the corpus, and trim again."
            )
        return self._new_ids.get(value)  # an id past the vocabulary meant nothing before either

    def _all_kept(self, ids: Iterable[int]) -> list[int] | None:
        return [self._new_ids[old_id] for old_id in ids] if set(ids) <= self._new_ids.keys() else None


def check_no_times_past(model: Any, ids: int, rows_needed: int) -> None:
    """Whisper takes every id after ``<|notimestamps|>`` for a time, whether or not its tokenizer lists that id."""
    last_word = getattr(getattr(model, "generation_config", None), "no_timestamps_token_id", None)
    if last_word is not None and rows_needed > ids:
        raise TokenizerError(
            f"{type(model).__name__} reads every id after {last_word:,} as a time. The ids from {ids:,} on cannot be "
            "added or dropped, or words and times would go missing from its transcripts. To teach it new words, "
            "fine-tune it or give them in its prompt."
        )


def give_roles(model: Any, tokenizer: Tokenizer) -> None:
    """Tell the model of the roles that an extension gave. It still stops at its old EOS too."""
    given: set[str] = set()
    base = tokenizer.provenance.base
    while base:
        given.update(base.get("new_roles", ()))
        base = base.get("base")
    # RoBERTa counts positions from its padding id, so another one would shift them all.
    if hasattr(getattr(model.base_model, "embeddings", None), "padding_idx"):
        given.discard("pad")
    generation = getattr(model, "generation_config", None)
    for role in given.intersection(("pad", "bos", "eos")):
        name = f"{role}_token_id"
        if (token_id := getattr(tokenizer, name)) is None:
            continue
        setattr(model.config.get_text_config(), name, token_id)
        if generation is not None:
            old = getattr(generation, name, None) if role == "eos" else None
            stops = [one for one in (old if isinstance(old, list) else [old]) if one not in (None, token_id)]
            setattr(generation, name, [token_id, *stops] if stops else token_id)


def name_clips_eos(model: Any, tokenizer: Tokenizer) -> None:
    """Under the placeholder ``eos_token_id=2``, CLIP takes a text's largest id for its end. New ids are larger."""
    for config in configs_of(model):
        if getattr(config, "model_type", "") == "clip_text_model" and config.eos_token_id == 2:
            for holder in (config, *(part for part in model.modules() if vars(part).get("eos_token_id") == 2)):
                holder.eos_token_id = tokenizer.eos_token_id or 2
