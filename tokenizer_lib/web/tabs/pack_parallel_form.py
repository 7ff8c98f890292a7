"""The controls for packing parallel text, under the names of the options that they set."""

from collections.abc import Mapping
from typing import Any

from tokenizer_lib.options import options_of
from tokenizer_lib.packing.options import SIDES, USUAL, PackOptions
from tokenizer_lib.web.components.form import KIND_CHOICES, control, given_in
from tokenizer_lib.web.components.tokenizer_picker import tokenizer_picker, tokenizer_upload
from tokenizer_lib.web.page import Page
from tokenizer_lib.web.parts import PagePart, fold, row

TRAIN_ONE = "Train a new one"

_OPTIONS = options_of(PackOptions)
# The form shows what will hold, where the options themselves leave it open.
SHOWN = {name: USUAL[name] for name in ("kind", "vocab_size")} | {
    f"{side}_{name}": USUAL[name] for side in SIDES for name in ("coverage", "dropout")
}
_EXPLAINED = ("clean", "min_length", "max_length", "max_gap", "max_ratio", "lines_per_fragment")
_STEPS = {"coverage": 0.0001, "dropout": 0.05, "ratio": 0.1}


def pack_controls(page: Page) -> dict[str, Any]:
    controls: dict[str, Any] = {f"{side}_tokenizer": _picker(page, side) for side in SIDES}
    controls |= _rows("vocab_size tokens_per_batch", "shared_tokenizer", "clean")
    with fold("Training options"):
        controls |= _rows("kind", "byte_fallback min_documents", "split_digits", "merge_across_spaces")
    for side, title in SIDES.items():
        with fold(f"Options for the {title}"):
            controls |= _rows(f"{side}_vocab_size", f"{side}_coverage {side}_dropout", f"{side}_right_to_left")
            tokenizer_upload(page, controls[f"{side}_tokenizer"])
    with fold("What cleaning drops"):
        controls |= _rows("min_length max_length", "max_gap max_ratio", "drop_identical", "drop_duplicates")
    with fold("Shards"):
        controls |= _rows("lines_per_fragment batches_per_shard", "prefix seed")
    with fold("Reading options"):
        controls |= _rows("src_column tgt_column", "column header", "format encoding")
    return controls


def options_from(form: Mapping[str, Any]) -> PackOptions:
    """Only what the visitor changed."""
    return PackOptions(**given_in(form, _OPTIONS, SHOWN))


def _rows(*rows: str) -> dict[str, Any]:
    """Each row names the options that stand side by side."""
    controls: dict[str, Any] = {}
    for names in map(str.split, rows):
        with row():
            controls |= {name: _control(name) for name in names}
    return controls


def _control(name: str) -> Any:
    look: dict[str, Any] = {"elem_id": "pack-" + name.replace("_", "-")}
    if name in SHOWN:
        look["value"] = SHOWN[name]
    if step := _STEPS.get(name.rpartition("_")[2]):
        look["step"] = step
    if name in _EXPLAINED:
        look["info"] = _OPTIONS[name].help
    if name == "kind":
        look["choices"] = KIND_CHOICES
    return control(_OPTIONS[name], **look)


def _picker(page: Page, side: str) -> PagePart:
    label = _OPTIONS[f"{side}_tokenizer"].label
    info = "Train one, pick from the list, or type any Hub id and press Enter." if side == "src" else None
    return tokenizer_picker(page, label, TRAIN_ONE, elem_id=f"pack-{side}-tokenizer", info=info, first=[TRAIN_ONE])
