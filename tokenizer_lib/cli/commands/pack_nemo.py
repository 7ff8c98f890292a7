"""The flags of NeMo 1.x's ``create_tarred_parallel_dataset.py``, so that its commands run as they are."""

from dataclasses import make_dataclass
from typing import Annotated, Any

import typer

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.packing.options import USUAL
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.wording import listed

_SIDES = {"encoder": "src", "decoder": "tgt"}
_OF_A_SIDE = {
    "vocab_size": ("vocab_size", int),
    "coverage": ("coverage", float),
    "bpe_dropout": ("dropout", float),
    "r2l": ("right_to_left", bool),
    "legacy": ("add_missing_tokens", bool),
}
# NeMo's spelling, our name and the type. --clean and --coverage are spelt alike.
_RENAMED: dict[str, tuple[str, type]] = {
    "src_fname": ("src", str),
    "tgt_fname": ("tgt", str),
    "out_dir": ("out", str),
    "shared_tokenizer": ("shared_tokenizer", bool),
    "tar_file_prefix": ("prefix", str),
    "max_seq_length": ("max_length", int),
    "min_seq_length": ("min_length", int),
    "tokens_in_batch": ("tokens_per_batch", int),
    "lines_per_dataset_fragment": ("lines_per_fragment", int),
    "num_batches_per_tarfile": ("batches_per_shard", int),
    "n_preproc_jobs": ("jobs", int),
    "byte_fallback": ("byte_fallback", bool),
    "split_digits": ("split_digits", bool),
    "no_split_by_whitespace": ("merge_across_spaces", bool),
    "bpe_dropout": ("dropout", float),
    **{
        f"{coder}_tokenizer_{theirs}": (f"{side}_{ours}", kind)
        for coder, side in _SIDES.items()
        for theirs, (ours, kind) in _OF_A_SIDE.items()
    },
}
_ONLY_FOR_YTTM = ("bpe_dropout", "r2l")
_CHOOSING = [f"{coder}_{name}" for coder in _SIDES for name in ("model_name", "tokenizer_model", "tokenizer_name")]
_TYPES: dict[str, Any] = {flag: kind for flag, (_, kind) in _RENAMED.items()} | dict.fromkeys(_CHOOSING, str)

NemoFlags = make_dataclass(
    "NemoFlags",
    [
        (f"nemo_{flag}", Annotated[kind | None, typer.Option(f"--{flag}", hidden=True)], None)
        for flag, kind in _TYPES.items()
    ],
    frozen=True,
)


def with_nemo_flags(ours: dict[str, Any], nemo: object) -> tuple[dict[str, Any], list[str]]:
    """All options under our names, and what the user should be told about the translation."""
    given = {flag: value for flag in _TYPES if (value := getattr(nemo, f"nemo_{flag}")) is not None}
    plain, notes = _sides_without_variation(given)
    unused = [f"{coder}_tokenizer_{flag}" for coder in plain for flag in _ONLY_FOR_YTTM]
    translated = [
        (flag, name, given[flag]) for flag, (name, _) in _RENAMED.items() if flag in given and flag not in unused
    ]
    for coder, side in _SIDES.items():
        translated += _chosen_tokenizer(given, coder, side)
    options = {name: value for name, value in ours.items() if value is not None}
    for flag, name, value in translated:
        if options.setdefault(name, value) != value:
            raise WorkbenchError(f"--{flag} and --{name.replace('_', '-')} set the same thing, and differ. Give one.")
    if "dropout" not in ours:
        options = {f"{_SIDES[coder]}_dropout": 0.0 for coder in plain} | options
    if "src_fname" in given:
        options = _what_nemo_leaves_unsaid(options) | options
    if any(given.get(f"{coder}_tokenizer_name") == "yttm" for coder in _SIDES):
        notes.append("YouTokenToMe no longer installs, so yttm stands for SentencePiece BPE.")
    return options, notes


def _what_nemo_leaves_unsaid(options: dict[str, Any]) -> dict[str, Any]:
    """A command line with its ``--src_fname`` is NeMo's, and means what it does there."""
    unsaid: dict[str, Any] = {"dropout": 0.1, "add_missing_tokens": False, "clean": False}
    trained = [side for side in _SIDES.values() if not (options.get(f"{side}_tokenizer") or options.get("tokenizer"))]
    if options.get("shared_tokenizer") and len(trained) < len(_SIDES):
        return unsaid
    kinds = {side: KINDS.get(options.get(f"{side}_kind") or options.get("kind") or USUAL["kind"]) for side in trained}
    if not any(name.endswith("coverage") for name in options if options.get("shared_tokenizer") or name == "coverage"):
        unsaid |= {f"{side}_coverage": 0.999 for side, kind in kinds.items() if kind and not kind.byte_level}
    return unsaid | ({"byte_fallback": False, "min_documents": 1} if trained else {})


def _sides_without_variation(given: dict[str, Any]) -> tuple[list[str], list[str]]:
    """Those that NeMo would encode with neither dropout nor reversal, and a note on each flag that it would ignore."""
    libraries = {coder: given.get(f"{coder}_tokenizer_name") for coder in _SIDES}
    if given.get("shared_tokenizer"):
        libraries["decoder"] = libraries["decoder"] or libraries["encoder"]
    plain = [coder for coder, library in libraries.items() if library in ("sentencepiece", "huggingface", "megatron")]
    notes = []
    for coder in plain:
        flags = ["bpe_dropout", *(f"{coder}_tokenizer_{flag}" for flag in _ONLY_FOR_YTTM)]
        if ignored := [f"--{flag}" for flag in flags if given.get(flag)]:
            notes.append(
                f"As in NeMo, {libraries[coder]} ignores {listed(ignored)} for the {coder}. "
                f"To have that here, give --{_SIDES[coder]}-dropout or --{_SIDES[coder]}-right-to-left."
            )
    return plain, notes


def _chosen_tokenizer(given: dict[str, Any], coder: str, side: str) -> list[tuple[str, str, Any]]:
    name_flag, file_flag, hub_flag = f"{coder}_tokenizer_name", f"{coder}_tokenizer_model", f"{coder}_model_name"
    library = given.get(name_flag, "sentencepiece")
    # As in NeMo, the library's name says which of the two counts when both are given.
    pretrained = library in ("huggingface", "megatron")
    for flag in (hub_flag, file_flag) if pretrained else (file_flag, hub_flag):
        if given.get(flag, "None") != "None":
            return [(flag, f"{side}_tokenizer", given[flag])]
    if pretrained:
        raise WorkbenchError(f"--{name_flag} {library} needs a pretrained model. Give its Hub id with --{hub_flag}.")
    if library in ("sentencepiece", "yttm"):
        return []
    if library not in KINDS:
        choices = listed(["sentencepiece", "yttm", "huggingface", *KINDS], "or")
        raise WorkbenchError(f"--{name_flag} is {library!r}. Pick {choices}.")
    return [(name_flag, f"{side}_kind", library)]
