"""The Pack tab's controls, under the names of the options that they set."""

from collections.abc import Mapping
from typing import Any

import gradio as gr

from tokenizer_lib.hub.names import SHORTLIST
from tokenizer_lib.packing.options import SIDES, USUAL, PackOptions
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_upload
from tokenizer_lib.web.page import Page
from tokenizer_lib.web.state.shelf import shipped_tokenizers

TRAIN_ONE = "Train a new one"

_ZERO_IS_UNSET = ("src_vocab_size", "tgt_vocab_size", "max_gap", "max_ratio")


def pack_controls(page: Page) -> dict[str, Any]:
    controls: dict[str, Any] = {f"{side}_tokenizer": _picker(page, side) for side in SIDES}
    with gr.Row():
        controls |= _number("vocab_size", "Vocabulary size") | _number("tokens_per_batch", "Tokens per batch")
    controls |= _switch("shared_tokenizer", "One tokenizer for both sides")
    controls |= _switch("byte_fallback", "Byte fallback, so that no text is lost")
    controls |= _switch("clean", "Clean: drop empty and overlong pairs")
    with gr.Accordion("Training options", open=False):
        kinds = [(traits.title, kind) for kind, traits in KINDS.items()]
        controls["kind"] = gr.Dropdown(kinds, value=USUAL["kind"], label="Kind", filterable=False, elem_id="pack-kind")
        controls |= _switch("split_digits", "Single digits") | _switch("merge_across_spaces", "Merge across spaces")
    for side, title in SIDES.items():
        with gr.Accordion(f"Options for the {title}", open=False):
            controls |= _number(f"{side}_vocab_size", "Its own vocabulary size (0 is as above)")
            with gr.Row():
                controls |= _number(f"{side}_coverage", "Character coverage", step=0.0001)
                controls |= _number(f"{side}_dropout", "BPE dropout", step=0.05)
            controls |= _switch(f"{side}_right_to_left", "Right to left: reverse the ids")
            tokenizer_upload(page, controls[f"{side}_tokenizer"])
    with gr.Accordion("What cleaning drops", open=False):
        with gr.Row():
            controls |= _number("min_length", "Shortest row") | _number("max_length", "Longest row")
        with gr.Row():
            controls |= _number("max_gap", "Largest gap (0 is any)")
            controls |= _number("max_ratio", "Largest ratio (0 is any)", step=0.1)
        controls |= _switch("drop_identical", "Identical sides") | _switch("drop_duplicates", "Duplicates")
    with gr.Accordion("Shards", open=False):
        with gr.Row():
            controls |= _number("lines_per_fragment", "Lines per fragment")
            controls |= _number("batches_per_shard", "Batches per shard")
        with gr.Row():
            controls["prefix"] = gr.Textbox(
                PackOptions.prefix, label="File prefix", max_lines=1, min_width=130, elem_id="pack-prefix"
            )
            controls |= _number("seed", "Seed for dropout")
        controls["encoding"] = gr.Textbox(label="Encoding of the files", placeholder="Found out", max_lines=1)
    return controls


def options_from(form: Mapping[str, Any]) -> dict[str, Any]:
    """Only what the visitor changed, so that the command stays short and a default never clashes with a kind."""
    changed = {name: value for name, value in form.items() if value not in (None, "", _shown_default(name))}
    return changed | ({"save_dropped": True} if changed.get("clean") else {})


def _shown_default(name: str) -> Any:
    if name in _ZERO_IS_UNSET:
        return 0
    return USUAL.get(name.removeprefix("src_").removeprefix("tgt_"), getattr(PackOptions, name))


def _elem_id(name: str) -> str:
    return "pack-" + name.replace("_", "-")


def _number(name: str, label: str, step: float = 1) -> dict[str, Any]:
    whole = 0 if step == 1 else None
    default = _shown_default(name)
    return {name: gr.Number(default, label=label, precision=whole, step=step, min_width=130, elem_id=_elem_id(name))}


def _switch(name: str, label: str) -> dict[str, Any]:
    return {name: gr.Checkbox(label=label, elem_id=_elem_id(name))}


def _picker(page: Page, side: str) -> gr.Dropdown:
    common = [*SHORTLIST, *shipped_tokenizers(page.settings)]
    picker = gr.Dropdown(
        [TRAIN_ONE, *common],
        value=TRAIN_ONE,
        label=f"{SIDES[side].capitalize()} tokenizer",
        info="Train one, pick from the list, or type any Hub id and press Enter." if side == "src" else None,
        allow_custom_value=True,
        interactive=True,
        elem_id=f"pack-{side}-tokenizer",
    )
    page.offers(picker, lambda visit: [TRAIN_ONE, *visit.shelf.own(), *common])
    return picker
