"""A flag for every field of ``PackOptions``. A flag that is left out is None, and the library's default holds."""

from dataclasses import dataclass
from typing import Annotated, Any

from tokenizer_lib.cli.groups import option
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.wording import listed

_FILES, _BOTH, _ONE, _CLEANING, _BATCHES = "Files", "Tokenizers", "One side only", "Cleaning", "Batches and shards"


def _one_side(flag: str, metavar: str | None) -> Any:
    side = "source" if flag.startswith("--src") else "target"
    return option(_ONE, flag, metavar, f"`-{flag[5:]}` for the {side}.")


@dataclass(frozen=True)
class PackFlags:
    src: Annotated[str | None, option(_FILES, "--src", "FILE", "The source text, one sentence a line.")] = None
    tgt: Annotated[str | None, option(_FILES, "--tgt", "FILE", "Its translation, line for line.")] = None
    out: Annotated[str | None, option(_FILES, "--out", "DIR", "The folder for shards and tokenizers.")] = None
    encoding: Annotated[str | None, option(_FILES, "--encoding", "NAME", "Of both files. Default: found out.")] = None

    tokenizer: Annotated[
        str | None, option(_BOTH, "--tokenizer", "TOKENIZER", "A file, a folder or a Hub id. Default: train one.")
    ] = None
    shared_tokenizer: Annotated[
        bool | None, option(_BOTH, "--shared-tokenizer", None, "One tokenizer for both sides.")
    ] = None
    kind: Annotated[
        str | None, option(_BOTH, "--kind", "KIND", f"{listed(KINDS, 'or')}. Default: sentencepiece-bpe.")
    ] = None
    vocab_size: Annotated[int | None, option(_BOTH, "--vocab-size", "N", "The most entries. Default: 32000.")] = None
    coverage: Annotated[
        float | None, option(_BOTH, "--coverage", "SHARE", "Of the characters that get an entry. Default: 0.999.")
    ] = None
    byte_fallback: Annotated[
        bool | None, option(_BOTH, "--byte-fallback", None, "Spell the other characters in bytes, and lose none.")
    ] = None
    split_digits: Annotated[bool | None, option(_BOTH, "--split-digits", None, "One token a digit.")] = None
    merge_across_spaces: Annotated[
        bool | None, option(_BOTH, "--merge-across-spaces", None, "Let a token span several words.")
    ] = None
    dropout: Annotated[
        float | None, option(_BOTH, "--dropout", "CHANCE", "BPE dropout. Default: 0.1 for sentencepiece-bpe, else 0.")
    ] = None
    add_missing_tokens: Annotated[
        bool | None, option(_BOTH, "--add-missing-tokens", None, "Add pad, BOS or EOS to a tokenizer that lacks one.")
    ] = None

    src_tokenizer: Annotated[str | None, _one_side("--src-tokenizer", "TOKENIZER")] = None
    tgt_tokenizer: Annotated[str | None, _one_side("--tgt-tokenizer", "TOKENIZER")] = None
    src_kind: Annotated[str | None, _one_side("--src-kind", "KIND")] = None
    tgt_kind: Annotated[str | None, _one_side("--tgt-kind", "KIND")] = None
    src_vocab_size: Annotated[int | None, _one_side("--src-vocab-size", "N")] = None
    tgt_vocab_size: Annotated[int | None, _one_side("--tgt-vocab-size", "N")] = None
    src_coverage: Annotated[float | None, _one_side("--src-coverage", "SHARE")] = None
    tgt_coverage: Annotated[float | None, _one_side("--tgt-coverage", "SHARE")] = None
    src_dropout: Annotated[float | None, _one_side("--src-dropout", "CHANCE")] = None
    tgt_dropout: Annotated[float | None, _one_side("--tgt-dropout", "CHANCE")] = None
    src_add_missing_tokens: Annotated[bool | None, _one_side("--src-add-missing-tokens", None)] = None
    tgt_add_missing_tokens: Annotated[bool | None, _one_side("--tgt-add-missing-tokens", None)] = None
    src_right_to_left: Annotated[
        bool | None, option(_ONE, "--src-right-to-left", None, "Reverse the source's ids between BOS and EOS.")
    ] = None
    tgt_right_to_left: Annotated[
        bool | None, option(_ONE, "--tgt-right-to-left", None, "Reverse the target's ids between BOS and EOS.")
    ] = None

    clean: Annotated[
        bool | None, option(_CLEANING, "--clean", None, "Drop pairs with an empty side, or past a limit below.")
    ] = None
    min_length: Annotated[
        int | None, option(_CLEANING, "--min-length", "N", "In tokens, with BOS and EOS. Default: 1.")
    ] = None
    max_length: Annotated[int | None, option(_CLEANING, "--max-length", "N", "Default: 512.")] = None
    max_gap: Annotated[int | None, option(_CLEANING, "--max-gap", "N", "The longer side less the shorter.")] = None
    max_ratio: Annotated[
        float | None, option(_CLEANING, "--max-ratio", "RATIO", "The longer side over the shorter.")
    ] = None
    drop_identical: Annotated[
        bool | None, option(_CLEANING, "--drop-identical", None, "Drop pairs whose sides are the same text.")
    ] = None
    drop_duplicates: Annotated[
        bool | None, option(_CLEANING, "--drop-duplicates", None, "Keep only the first of equal pairs.")
    ] = None
    save_dropped: Annotated[
        bool | None, option(_CLEANING, "--save-dropped", None, "Write them to dropped.jsonl, with line and reason.")
    ] = None

    tokens_per_batch: Annotated[
        int | None, option(_BATCHES, "--tokens-per-batch", "N", "Both sides, with padding. Default: 16000.")
    ] = None
    lines_per_fragment: Annotated[
        int | None, option(_BATCHES, "--lines-per-fragment", "N", "Sorted together, in memory. Default: 1000000.")
    ] = None
    batches_per_shard: Annotated[
        int | None, option(_BATCHES, "--batches-per-shard", "N", "The most in one tar file. Default: 1000.")
    ] = None
    prefix: Annotated[str | None, option(_BATCHES, "--prefix", "NAME", "Of the tar files. Default: parallel.")] = None
    jobs: Annotated[
        int | None, option(_BATCHES, "--jobs", "N", "-1 is one a core, -2 one fewer. It changes no byte. Default: -1.")
    ] = None
    seed: Annotated[int | None, option(_BATCHES, "--seed", "N", "For dropout. Default: 0.")] = None
