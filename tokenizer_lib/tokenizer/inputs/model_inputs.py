"""Rows of ids cut, wrapped and padded into what a model takes. Names and results are those of ``transformers``."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer.inputs.model_tokens import ModelTokens
from tokenizer_lib.tokenizer.inputs.template_layout import Layout
from tokenizer_lib.wording import counted, listed

Side = Literal["left", "right"]
Texts = Sequence[list[int]]
"""The ids of one text, or of both texts of a pair."""

_CHOICES: dict[str, tuple[object, ...]] = {
    "padding": (False, True, "do_not_pad", "longest", "max_length"),
    "truncation": (None, False, True, "do_not_truncate", "longest_first", "only_first", "only_second"),
    "padding_side": (None, "left", "right"),
    "truncation_side": (None, "left", "right"),
    "return_tensors": (None, "np", "pt"),
}
_NO_LIMIT = 10**20  # transformers saves "no limit" as a model_max_length above this


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    padding: bool | str = False
    truncation: bool | str | None = None
    max_length: int | None = None
    """Special tokens included. The default is the tokenizer's ``model_max_length``, if it has one."""
    pad_to_multiple_of: int | None = None
    padding_side: Side | None = None
    truncation_side: Side | None = None
    return_tensors: Literal["np", "pt"] | None = None
    return_attention_mask: bool | None = None
    return_token_type_ids: bool | None = None
    return_special_tokens_mask: bool = False
    mask_eos: bool = False
    """Give the closing EOS an attention mask of 0."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise TokenizerError(f"{name} is {getattr(self, name)!r}. Give {listed(map(repr, choices), 'or')}.")
        for name in ("max_length", "pad_to_multiple_of"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) > 0):
                raise TokenizerError(f"{name} is {value!r}. Give a whole number above zero.")

    @property
    def pads(self) -> bool:
        return self.padding not in (False, "do_not_pad")

    @property
    def truncates(self) -> bool:
        if self.truncation is None:
            return self.max_length is not None and self.padding is False
        return self.truncation not in (False, "do_not_truncate")


OPTION_NAMES = tuple(option.name for option in fields(InputOptions))


def build_inputs(
    tokenizer: ModelTokens, rows: Sequence[Texts], layout: Layout, options: InputOptions
) -> dict[str, list[list[int]]]:
    limit = _length_limit(tokenizer, options)
    if options.truncates and limit is not None:
        side = options.truncation_side or tokenizer.config.get("truncation_side", "right")
        room = _room_for_text(limit, layout, options)
        rows = [_truncated(texts, room, options.truncation, side) for texts in rows]
    inputs = {"input_ids": [layout.ids(*texts) for texts in rows]}
    if _wanted(options.return_token_type_ids, "token_type_ids", tokenizer):
        inputs["token_type_ids"] = [layout.type_ids(*texts) for texts in rows]
    if _wanted(options.return_attention_mask, "attention_mask", tokenizer) or options.mask_eos:
        inputs["attention_mask"] = [[1] * len(ids) for ids in inputs["input_ids"]]
    if options.return_special_tokens_mask:
        inputs["special_tokens_mask"] = [layout.special_mask(*texts) for texts in rows]
    if options.mask_eos:
        _mask_closing_eos(tokenizer, inputs["attention_mask"], layout)
    if options.pads:
        _pad(tokenizer, inputs, limit, options)
    return inputs


def as_tensors(inputs: dict[str, list[list[int]]], kind: Literal["np", "pt"]) -> dict[str, Any]:
    import numpy as np

    rows = inputs["input_ids"]
    widths = set(map(len, rows)) or {0}
    if len(widths) > 1:
        raise TokenizerError(
            f"The rows have {min(widths)} to {max(widths)} ids, but a tensor needs one length. "
            "Pass padding=True, and with a max_length also truncation=True."
        )
    arrays = {name: np.array(values, np.int64).reshape(len(rows), *widths) for name, values in inputs.items()}
    if kind == "np":
        return arrays
    try:
        import torch
    except ImportError as error:
        raise TokenizerError("PyTorch is not installed. Install it, or pass return_tensors='np'.") from error
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _wanted(asked: bool | None, name: str, tokenizer: ModelTokens) -> bool:
    return name in tokenizer.model_input_names if asked is None else asked


def _length_limit(tokenizer: ModelTokens, options: InputOptions) -> int | None:
    limit = options.max_length or tokenizer.config.get("model_max_length")
    return int(limit) if limit and limit < _NO_LIMIT else None


def _room_for_text(limit: int, layout: Layout, options: InputOptions) -> int:
    if limit < len(layout.special_ids):
        raise TokenizerError(
            f"max_length is {limit}, but the template alone has {len(layout.special_ids)} special tokens. Raise it."
        )
    if options.pads and limit % (options.pad_to_multiple_of or 1):
        raise TokenizerError(
            f"Padding to a multiple of {options.pad_to_multiple_of} would pass the max_length of {limit}. "
            "Make max_length such a multiple."
        )
    return limit - len(layout.special_ids)


def _truncated(texts: Texts, room: int, strategy: bool | str | None, side: str) -> Texts:
    lengths = [len(ids) for ids in texts]
    excess = sum(lengths) - room
    if excess <= 0:
        return texts
    if strategy in ("only_first", "only_second") and room:
        target = int(strategy == "only_second")
        if target >= len(texts) or lengths[target] <= excess:
            raise TokenizerError(
                f"A row is {counted(excess, 'id')} too long, and truncation={strategy!r} would leave nothing of the "
                "text that it may cut. Raise max_length, or pass truncation=True."
            )
        lengths[target] -= excess
    elif len(texts) == 1:
        lengths = [room]
    else:
        shorter = min(*lengths, room // 2)
        lengths = [shorter, room - shorter] if lengths[0] <= lengths[1] else [room - shorter, shorter]
    return [ids[:kept] if side == "right" else ids[len(ids) - kept :] for ids, kept in zip(texts, lengths, strict=True)]


def _mask_closing_eos(tokenizer: ModelTokens, masks: list[list[int]], layout: Layout) -> None:
    closing = layout.parts[-1]
    if closing.text is not None or closing.token_id not in (tokenizer.eos_token_id, tokenizer.sep_token_id):
        raise TokenizerError(
            "mask_eos was asked for, but these rows do not close with EOS. Keep add_special_tokens on, and train "
            f"or load the tokenizer with template='A {tokenizer.eos_token or '</s>'}'."
        )
    for mask in masks:
        mask[-1] = 0


def _pad(tokenizer: ModelTokens, inputs: dict[str, list[list[int]]], limit: int | None, options: InputOptions) -> None:
    pad_id = tokenizer.require_id("pad", "Padding")
    width = limit if options.padding == "max_length" else max(map(len, inputs["input_ids"]), default=0)
    if width is None:
        raise TokenizerError("padding='max_length' needs a length. Pass max_length, or padding=True for the longest.")
    width += -width % (options.pad_to_multiple_of or 1)
    left = (options.padding_side or tokenizer.config.get("padding_side", "right")) == "left"
    for name, rows in inputs.items():
        filler = [{"input_ids": pad_id, "special_tokens_mask": 1}.get(name, 0)]
        for row in rows:
            edge = 0 if left else len(row)
            row[edge:edge] = filler * (width - len(row))
