"""Prove that an adapted model computes what the original did, wherever a text is split as before.

The original is run on such texts, on random runs of the entries that both vocabularies have, and on their special
tokens. Entries are matched by their pieces, so the proof does not rest on the map of ids that made the model.
"""

import random
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from tokenizer_lib.adapting.id_tables import IdTable, id_tables, row_count
from tokenizer_lib.corpus.samples.general import general_text
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import counted, listed

_TEXTS, _CANDIDATES, _CHARACTERS, _TOKENS = 4, 500, 100, 24
# Logits take a megabyte a position in a large vocabulary. The last positions have seen all the others.
_SCORED_POSITIONS = 4
# A matrix of another size is summed in another order. As a share of the largest output, in 32 bits:
_ROUNDING = 1e-4

Outputs = dict[str, Any]


class Probe(NamedTuple):
    part: str
    """The path of the module that was run. It is empty for the whole model."""
    ids: list[int]
    outputs: Outputs
    is_text: bool


@dataclass(frozen=True)
class OriginalOutputs:
    probes: list[Probe]
    new_ids: Mapping[int, int]
    """By old id, for the entries that both vocabularies have."""
    added_id: int | None
    """The last id that only the new vocabulary has."""
    table_lengths: frozenset[int]
    unchecked: tuple[str, ...]


class Proof(NamedTuple):
    summary: str
    """Empty if nothing could be run."""
    unchecked: tuple[str, ...]


def record_outputs(model: Any, base: Tokenizer, made: Tokenizer, texts: Sequence[str]) -> OriginalOutputs:
    """Call it while ``model`` still belongs to ``base``."""
    old, new, rows, tables = base.get_vocab(), made.get_vocab(), row_count(model), id_tables(model)
    new_ids = {old_id: new[piece] for piece, old_id in old.items() if piece in new and old_id < rows}
    inputs = [(ids, False) for ids in _random_runs(base, new_ids)]
    inputs += [(ids, True) for ids in islice(_same_splits(base, made, new_ids, texts), _TEXTS)]
    probes: list[Probe] = []
    failures: list[str] = []
    used: set[int] = set()
    # A model that needs an image or a sound usually has a part that reads or writes text by itself.
    for path in _parts_with_tables(model, tables):
        if used.issuperset(id(table.tensor) for table in _tables_in(model.get_submodule(path), tables)):
            continue
        for ids, is_text in inputs:
            try:
                with _weights_noted(model, used):
                    probes.append(Probe(path, ids, _run(model.get_submodule(path), ids), is_text))
            except Exception as error:  # each model type has its own code, which may raise anything
                failures.append(" ".join(str(error).split())[:100])
    unchecked = _unchecked(model, tables, used) if probes else [_not_run(model, failures)]
    added_id = max((new_id for piece, new_id in new.items() if piece not in old), default=None)
    return OriginalOutputs(probes, new_ids, added_id, frozenset(len(table.rows) for table in tables), tuple(unchecked))


def prove_same(original: OriginalOutputs, model: Any) -> Proof:
    """Raises unless the adapted ``model`` gives the original's outputs."""
    if not original.probes:
        return Proof("", original.unchecked)
    for probe in original.probes:
        ids = [original.new_ids[old_id] for old_id in probe.ids]
        if difference := _difference(original, probe, model, ids):
            raise _refusal(model, f"On input that is split as before, {difference}")
    if original.added_id is not None:
        # Given an old id's rows, a new id must act like it. Some models take all high ids for sounds or for an end.
        probe = original.probes[0]
        ids = [original.new_ids[old_id] for old_id in probe.ids]
        middle = len(ids) // 2
        with _rows_lent(model, ids[middle], original.added_id):
            ids[middle] = original.added_id
            if difference := _difference(original, probe, model, ids):
                raise _refusal(model, f"It does not read a new id as text: given the rows of an old one, {difference}")
    texts = len({tuple(probe.ids) for probe in original.probes if probe.is_text})
    on_texts = f"on {counted(texts, 'text')} split as before, and " if texts else ""
    return Proof(f"It gives the original's outputs {on_texts}on random runs of its old tokens.", original.unchecked)


def _refusal(model: Any, problem: str) -> TokenizerError:
    return TokenizerError(
        f"The adapted {type(model).__name__} is not the same model, so nothing was written. {problem}. "
        "Something in it depends on the ids in a way that cannot be followed. Use it with its own tokenizer."
    )


def _same_splits(
    base: Tokenizer, made: Tokenizer, new_ids: Mapping[int, int], texts: Sequence[str]
) -> Iterator[list[int]]:
    for text in (*texts[:_CANDIDATES], *general_text()):
        start = text[:_CHARACTERS]
        before, after = (one.encode(start, add_special_tokens=False) for one in (base, made))
        if before and [new_ids.get(old_id) for old_id in before] == after:
            yield [old_id for old_id in base.encode(start) if old_id in new_ids]


def _random_runs(base: Tokenizer, new_ids: Mapping[int, int]) -> list[list[int]]:
    """One of ordinary entries and one of added tokens, each between the tokens that open and close a text."""
    frame, draw = [old_id for old_id in base.encode(".") if old_id in new_ids], random.Random(0)
    added = base.added_tokens.keys() | base.special_tokens.values()
    pools = (sorted(new_ids.keys() - added), sorted(new_ids.keys() & added))
    return [[*frame[:1], *draw.sample(pool, min(len(pool), _TOKENS)), *frame[1:]] for pool in pools if pool]


def _parts_with_tables(model: Any, tables: Sequence[IdTable]) -> list[str]:
    """The model and the models inside it, the outer ones first."""
    from transformers import PreTrainedModel

    parts = model.named_modules()
    return [path for path, part in parts if isinstance(part, PreTrainedModel) and _tables_in(part, tables)]


def _tables_in(part: Any, tables: Sequence[IdTable]) -> list[IdTable]:
    own = set(map(id, (*part.parameters(), *part.buffers())))
    return [table for table in tables if id(table.tensor) in own]


def _run(part: Any, ids: list[int]) -> Outputs:
    import torch

    tokens = torch.tensor([ids], device=part.device)
    inputs: dict[str, Any] = {"input_ids": tokens}
    if part.main_input_name != "input_ids" and part.config.is_encoder_decoder:
        inputs = {"encoder_outputs": _encoder_states(part), "decoder_input_ids": tokens}
    elif part.config.is_encoder_decoder and hasattr(part, "get_decoder") and part.get_decoder() is not part:
        inputs["decoder_input_ids"] = tokens
    # Some models draw random numbers even when they are not training.
    with torch.no_grad(), torch.random.fork_rng([]), warnings.catch_warnings(action="ignore"):
        torch.default_generator.manual_seed(0)
        result = part(**inputs, return_dict=True)
    outputs = {
        name: (value[:, -_SCORED_POSITIONS:] if "logits" in name and value.ndim == 3 else value).to("cpu", copy=True)
        for name, value in result.items()
        if torch.is_tensor(value) and value.is_floating_point() and value.ndim
    }
    if not outputs:
        raise ValueError("it returns no numbers")
    return outputs


def _encoder_states(part: Any) -> Any:
    """Random states stand in for a sound or an image, so that the decoder can be run."""
    import torch
    from transformers.modeling_outputs import BaseModelOutput

    states = torch.randn(1, 4, part.get_encoder().config.hidden_size, generator=torch.Generator().manual_seed(0))
    return BaseModelOutput(last_hidden_state=states.to(part.device, part.dtype))


@contextmanager
def _weights_noted(model: Any, used: set[int]) -> Iterator[None]:
    """If the block succeeds, the weights of each layer that ran in it join ``used``."""
    ran: set[Any] = set()
    with ExitStack() as hooks:
        for layer in model.modules():
            hooks.enter_context(layer.register_forward_pre_hook(lambda layer, _: ran.add(layer)))
        yield
    used.update(id(one) for layer in ran for one in (*layer.parameters(recurse=False), *layer.buffers(recurse=False)))


def _unchecked(model: Any, tables: Sequence[IdTable], used: set[int]) -> list[str]:
    """Names the large parts, and the tables, that text alone did not reach."""
    idle: list[str] = []
    for path, part in model.named_modules():
        weights = set(map(id, part.parameters()))
        is_large = path.count(".") <= 1 and any(part.children())
        if is_large and weights and used.isdisjoint(weights) and path.partition(".")[0] not in idle:
            idle.append(path)
    parts = tuple(f"{path}." for path in idle)
    idle += [table.name for table in tables if id(table.tensor) not in used and not table.name.startswith(parts)]
    return [f"The model was run on text alone, so this was not checked: {listed(idle)}."] if idle else []


def _not_run(model: Any, failures: Sequence[str]) -> str:
    why = f" ({failures[0]})" if failures else ""
    return (
        f"{type(model).__name__} does not run on text alone{why}, so its outputs were not checked. "
        "Compare them with the original's before you use it."
    )


def _difference(original: OriginalOutputs, probe: Probe, model: Any, ids: list[int]) -> str | None:
    import torch

    try:
        outputs = _run(model.get_submodule(probe.part), ids)
    except Exception as error:  # as above
        return f"it fails ({' '.join(str(error).split())[:200]})"
    for name, before in probe.outputs.items():
        after = outputs[name]
        if "logits" in name and before.shape[-1] in original.table_lengths:
            columns = [pair for pair in original.new_ids.items() if pair[0] < before.shape[-1]]
            old_ids, new_ids = torch.tensor(columns).T
            if new_ids.max() >= after.shape[-1]:
                return f"its {name} lack some of the ids"
            before, after = before[..., old_ids], after[..., new_ids]
        if before.shape != after.shape:
            return f"its {name} have another shape"
        rounding = max(_ROUNDING, 2 * torch.finfo(model.dtype).eps)
        before, after = before.double(), after.double()
        scale = float(before.nan_to_num(0, 0, 0).abs().max())
        if not torch.allclose(after, before, rtol=0, atol=rounding * scale, equal_nan=True):
            return f"its {name} move by up to {float((after - before).abs().max()):.2g}"
    return None


@contextmanager
def _rows_lent(model: Any, lender: int, borrower: int) -> Iterator[None]:
    tables = [table.rows for table in id_tables(model) if borrower < len(table.rows)]
    own = [rows[borrower].clone() for rows in tables]
    try:
        for rows in tables:
            rows[borrower] = rows[lender]
        yield
    finally:
        for rows, row in zip(tables, own, strict=True):
            rows[borrower] = row
