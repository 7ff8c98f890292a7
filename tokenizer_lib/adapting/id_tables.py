"""Find and resize the tensors that have a place for each token id.

The model's own class says which they are. It is built twice without weights, for two sizes of vocabulary, and the
tensors whose shapes differ are the tables: embeddings, output layers, their biases, Gemma's embeddings for each layer.
"""

import copy
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from tokenizer_lib.adapting.model_settings import Edit, configs_in, size_settings
from tokenizer_lib.errors import TokenizerError


class IdTable(NamedTuple):
    name: str
    tensor: Any
    """The model's own parameter or buffer."""
    axis: int

    @property
    def rows(self) -> Any:
        """A view of the tensor that is indexed by id."""
        return self.tensor.detach().movedim(self.axis, 0)


def row_count(model: Any) -> int:
    with suppress(NotImplementedError, AttributeError):  # CLIP has two kinds of input, and a CTC model takes no ids
        return int(model.get_input_embeddings().num_embeddings)
    if size := getattr(model.config.get_text_config(), "vocab_size", None):
        return int(size)
    raise TokenizerError(f"A {type(model).__name__} has no vocabulary. Give a model that reads or writes tokens.")


def id_tables(model: Any) -> list[IdTable]:
    """Tied tables come once."""
    model = _unwrapped(model)
    larger = copy.deepcopy(model.config)
    for config, name, size in size_settings(configs_in(larger), row_count(model)):
        setattr(config, name, size + 1)
    own, now, then = _tensors(model), _tensors(_blueprint(model, model.config)), _tensors(_blueprint(model, larger))
    tables: dict[int, IdTable] = {}
    for name, tensor in now.items():
        if axes := [axis for axis, length in enumerate(then[name].shape) if length != tensor.shape[axis]]:
            if len(axes) > 1 or name not in own or own[name].shape != tensor.shape:
                raise TokenizerError(
                    f"The model's {name} depends on the vocabulary, but is no plain table with a row for each id. "
                    "If the model is quantized or has an adapter, give it in full precision with the adapter merged."
                )
            tables.setdefault(id(own[name]), IdTable(name, own[name], axes[0]))
    return list(tables.values())


def resize_tables(model: Any, edits: Sequence[Edit], new_rows: Callable[[Any, int], Any]) -> list[IdTable]:
    """Make the ``edits`` to the model's configs, and have its tables and layers follow. A refusal changes nothing.

    ``new_rows`` makes a table's rows from its old ones and the number that it now needs.
    """
    model = _unwrapped(model)
    tables, before = id_tables(model), _blueprint(model, model.config)
    undoing = [(config, name, getattr(config, name)) for config, name, _ in edits]
    try:
        _make(edits)
        after = _blueprint(model, model.config)
    except TokenizerError:
        _make(undoing)
        raise
    planned = _tensors(after)
    for table in tables:
        if (rows := new_rows(old := table.rows, planned[table.name].shape[table.axis])) is not old:
            table.tensor.data, table.tensor.grad = rows.movedim(0, table.axis).contiguous(), None
    # Layers copy settings when they are built: num_embeddings, padding_idx, image_token_id.
    layers, earlier = dict(model.named_modules(remove_duplicate=False)), dict(before.named_modules())
    for path, layer in after.named_modules():
        for name, value in vars(layer).items():
            if isinstance(value, int | None) and path in layers and value != getattr(earlier[path], name, None):
                setattr(layers[path], name, value)
    return tables


def _make(edits: Sequence[Edit]) -> None:
    for config, name, value in edits:
        try:
            setattr(config, name, value)
        except Exception as error:  # each config checks its own values
            raise TokenizerError(f"The model's {name} cannot become {value}. Keep the whole vocabulary.") from error


def _unwrapped(model: Any) -> Any:
    """The model inside a wrapper such as PEFT's."""
    from transformers import PreTrainedModel

    return next(part for part in model.modules() if isinstance(part, PreTrainedModel))


def _blueprint(model: Any, config: Any) -> Any:
    """The model's class built from ``config``, with shapes but no weights."""
    import torch

    try:
        with torch.device("meta"), warnings.catch_warnings(action="ignore"):
            return type(model)(copy.deepcopy(config))
    except Exception as error:  # each model type has its own code, which may raise anything
        raise TokenizerError(
            f"A {type(model).__name__} cannot be built for another vocabulary ({str(error)[:200]}). "
            "Use it with its own tokenizer."
        ) from error


def _tensors(model: Any) -> dict[str, Any]:
    return dict([*model.named_parameters(remove_duplicate=False), *model.named_buffers(remove_duplicate=False)])
