"""Write a base's GGUF file again, with the vocabulary and the rows of a folder that was extended or trimmed from it.

The tables that have a row for each id are made anew. Every other tensor goes from disk to disk as it is.
"""

import math
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
from gguf import GGML_QUANT_SIZES, GGUFValueType, GGUFWriter, quantize
from gguf import GGMLQuantizationType as Type

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.export.gguf.fitting import fit_like_base
from tokenizer_lib.export.gguf.tensors import Tensor, alignment, folder_tensors, gguf_tensors
from tokenizer_lib.export.gguf.vocabulary import add_values, vocabulary_values
from tokenizer_lib.hub.gguf_header import GgufHeader, read_header
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.gguf_names import KEY, TEMPLATE_KEY
from tokenizer_lib.tokenizer.probes import spread
from tokenizer_lib.tokenizer.sentencepiece_proto import UNUSED

_EMBEDDINGS, _OUTPUT = "token_embd.weight", "output.weight"
# The converter reorders or rescales many tensors, but hardly ever these.
_COMPARED = ("attn_norm.weight", "output_norm.weight", "ffn_down.weight")
_COMPARED_ROWS, _ROWS_AT_ONCE = 1024, 4096
_GIVE_THE_BASE = "Give a GGUF of the very model that the folder was made from."


def open_adapted(tokenizer: Tokenizer, folder: Path, base: Path) -> "AdaptedModel":
    """Makes every check, so that nothing is written for a wrong file."""
    if not any(folder.glob("model*.safetensors")):
        raise TokenizerError(f"{folder} holds no model.safetensors. Give a folder from extend --model or trim --model.")
    try:
        return AdaptedModel(tokenizer, folder, base)
    except TokenizerError as error:
        raise TokenizerError(f"Cannot use {base} for the model in {folder}. ", error.message) from error
    except NotImplementedError as error:
        raise TokenizerError(f"The gguf package cannot read the quantisation of {base}. Give another.") from error
    except OSError as error:
        raise TokenizerError(f"Cannot read {error.filename}: {error.strerror}. Check its name.") from error


class AdaptedModel:
    def __init__(self, tokenizer: Tokenizer, folder: Path, base: Path) -> None:
        with base.open("rb") as file:
            self._header = header = read_header(file)
        _check_is_whole_model(header)
        self._tensors = gguf_tensors(base, header)
        self._architecture = str(header.values.get("general.architecture"))
        blocks = header.values.get(f"{self._architecture}.block_count", 0)
        ours = folder_tensors(folder, self._architecture, min(blocks, len(self._tensors)))
        if _EMBEDDINGS not in ours:
            raise TokenizerError(f"Its architecture, {self._architecture}, is not the folder's. {_GIVE_THE_BASE}")
        size = _vocabulary_size(tokenizer, ours[_EMBEDDINGS])
        settings = {key.removeprefix(KEY): value for key, value in header.values.items() if key.startswith(KEY)}
        fit = fit_like_base(tokenizer, settings)
        self._values = vocabulary_values(tokenizer, settings["model"], size)
        self._values |= {KEY + name: value for name, value in fit.settings.items()}
        self._old_ids = _old_ids(settings["tokens"], self._values[f"{KEY}tokens"], self._values[f"{KEY}token_type"])
        old_entries = tokenizer.vocab_size - len(tokenizer.provenance.new_token_parts)
        if 2 * len(self._old_ids) < min(old_entries, len(settings["tokens"])):
            raise TokenizerError(f"It has another vocabulary than the base of the folder. {_GIVE_THE_BASE}")
        self._tables = _tables(self._tensors, ours, len(settings["tokens"]), size)
        self._check_same_model(ours)
        self._types = {name: self._type_for(name) for name in self._tables}
        self.notes = [*fit.limits]
        for name, new_type in self._types.items():
            if new_type != (old_type := self._tensors[name].type):
                self.notes.append(
                    f"{name} is now {new_type.name}, which is larger and more exact: "
                    f"only llama.cpp itself can write new rows as {old_type.name}."
                )

    def write(self, path: Path, progress: Progress) -> None:
        with closing(GGUFWriter(path, self._architecture)) as writer:
            writer.data_alignment = alignment(self._header)
            for key, value in self._kept_values().items():
                writer.add_key_value(key, value, *map(GGUFValueType, self._header.types[key]))
            add_values(writer, self._values)
            for name, tensor in self._tensors.items():
                shape, stored = self._tables.get(name, tensor).shape, self._types.get(name, tensor.type)
                block_numbers, block_bytes = GGML_QUANT_SIZES[stored]
                size = math.prod(shape) // block_numbers * block_bytes
                writer.add_tensor_info(name, shape, np.dtype(np.float32), size, stored)
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            for done, (name, tensor) in enumerate(self._tensors.items()):
                progress(Step("Writing the model", done, len(self._tensors), "tensors"))
                writer.write_tensor_data(self._new_table(name) if name in self._tables else tensor.data)

    def _check_same_model(self, ours: dict[str, Tensor]) -> None:
        """A fine-tuned model has its base's shapes and vocabulary, so the numbers are compared."""
        shared = list(spread(list(self._old_ids), _COMPARED_ROWS))
        for name, theirs in self._tensors.items():
            if name in self._tables:
                same = _are_close(theirs, [self._old_ids[new_id] for new_id in shared], self._tables[name], shared)
            elif name.endswith(_COMPARED) and name in ours and ours[name].shape == theirs.shape:
                rows = slice(None if len(theirs.shape) == 1 else 16)
                same = _are_close(theirs, rows, ours[name], rows)
            else:
                continue
            if not same:
                raise TokenizerError(
                    f"It is another model: its {name} differs from the folder's by more than quantising explains. "
                    f"{_GIVE_THE_BASE} A folder that was fine-tuned since needs llama.cpp's converter."
                )

    def _only_old_rows(self) -> bool:
        return len(self._old_ids) == len(self._values[f"{KEY}tokens"])

    def _type_for(self, name: str) -> Type:
        old_type = self._tensors[name].type
        return old_type if _can_write(old_type) or self._only_old_rows() else Type.Q8_0

    def _new_table(self, name: str) -> Any:
        ours, new_type = self._tables[name], self._types[name]
        if not _can_write(new_type):
            return self._tensors[name].rows[list(self._old_ids.values())]
        parts = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, ours.shape[0], _ROWS_AT_ONCE))
        return np.concatenate([quantize(ours.numbers(rows), new_type) for rows in parts])

    def _kept_values(self) -> dict[str, Any]:
        """The base's other keys. An id among them follows its entry, or goes with it."""
        new_ids = {old_id: new_id for new_id, old_id in self._old_ids.items()}
        stale = ("general.architecture", f"{KEY}scores", *self._values)
        kept: dict[str, Any] = {}
        for key, value in self._header.values.items():
            if key in stale or key.startswith(("split.", "tokenizer.huggingface.")):
                continue
            if key.startswith(TEMPLATE_KEY) and TEMPLATE_KEY in self._values:
                continue
            if key.endswith("_token_id"):
                value = new_ids.get(value)
            elif key == f"{KEY}suppress_tokens":
                value = [new_ids[old_id] for old_id in value if old_id in new_ids]
            elif key == f"{self._architecture}.vocab_size":
                value = len(self._values[f"{KEY}tokens"])
            if value is not None and value != []:  # the writer refuses an empty list
                kept[key] = value.encode(errors="surrogateescape") if isinstance(value, str) else value
        return kept


def _check_is_whole_model(header: GgufHeader) -> None:
    if header.values.get("split.count", 1) > 1:
        raise TokenizerError("It is one of several parts. Join them first, with llama-gguf-split --merge.")
    has_vocabulary = {f"{KEY}model", f"{KEY}tokens"} <= header.values.keys()
    if not has_vocabulary or all(tensor.name != _EMBEDDINGS for tensor in header.tensors):
        raise TokenizerError(f"It holds no language model. {_GIVE_THE_BASE}")


def _vocabulary_size(tokenizer: Tokenizer, embeddings: Tensor) -> int:
    """llama.cpp wants an entry for each row. Gemma 3 has a special token past its last."""
    rows, history = embeddings.shape[0], tokenizer.provenance
    old_specials = set(tokenizer.special_tokens.values()) - set(history.new_token_parts)
    is_uncut = bool(history.old_ids) and rows >= (history.base or {})["vocab_size"]
    if is_uncut or not old_specials.issuperset(range(rows, tokenizer.highest_id + 1)):
        raise TokenizerError(
            f"The folder's model has {rows:,} rows for {tokenizer.highest_id + 1:,} ids. "
            "Write the folder with extend --model or trim --model, or give its model to resize_embeddings."
        )
    return rows


def _old_ids(old_pieces: list[str], pieces: list[str], types: list[int]) -> dict[int, int]:
    """For each entry that the base has too, its id there. Converters differ in how they spell an added space."""
    known = {piece.replace(" ", SPACE_MARK): old_id for old_id, piece in enumerate(old_pieces)}
    found = (
        None if one == UNUSED else known.get(piece.replace(" ", SPACE_MARK))
        for piece, one in zip(pieces, types, strict=True)
    )
    return {new_id: old_id for new_id, old_id in enumerate(found) if old_id is not None}


def _tables(theirs: dict[str, Tensor], ours: dict[str, Tensor], old_size: int, size: int) -> dict[str, Tensor]:
    """The folder's tensor for each of the base's that has a row for each id."""
    embeddings = ours[_EMBEDDINGS]
    if _OUTPUT in ours and _OUTPUT not in theirs and not np.array_equal(ours[_OUTPUT].data, embeddings.data):
        raise TokenizerError(f"Its output layer is tied to its embeddings, and the folder's is not. {_GIVE_THE_BASE}")
    ours, tables = {_OUTPUT: embeddings} | ours, {}
    for name, tensor in theirs.items():
        if tensor.shape[0] != old_size and name != _EMBEDDINGS:
            continue
        own = ours.get(name)
        if own and name.startswith("blk.") and own.shape == tensor.shape:
            continue  # a layer that happens to be as wide as the vocabulary
        if own is None or own.shape != (size, *tensor.shape[1:]) or tensor.shape[0] != old_size:
            raise TokenizerError(f"The folder has no tensor of the shape of its {name}. {_GIVE_THE_BASE}")
        tables[name] = own
    return tables


def _are_close(theirs: Tensor, their_rows: Any, ours: Tensor, our_rows: Any) -> bool:
    """Quantising to b bits moves numbers by about 2 * 2^-b of their size. Gemma's norms are stored with 1 added."""
    found, expected = theirs.numbers(their_rows), ours.numbers(our_rows)
    error = min(np.linalg.norm(found - added - expected) for added in (0, 1))
    rounding = 2**-8 if theirs.type == Type.BF16 else 2**-11
    return bool(error <= min(0.8, max(rounding, 6 * 2**-theirs.bits)) * np.linalg.norm(expected))


def _can_write(stored: Type) -> bool:
    with suppress(NotImplementedError):
        quantize(np.ones((1, 256), np.float32), stored)
        return True
    return False
