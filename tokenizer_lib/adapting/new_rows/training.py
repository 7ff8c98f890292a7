"""Train the rows that ``resize_embeddings`` gave a model. PyTorch is imported only when that begins."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tokenizer_lib.adapting.checks import check_is_tokenizer, check_steps
from tokenizer_lib.adapting.id_tables import id_tables, row_count
from tokenizer_lib.adapting.model_folder import quiet_models
from tokenizer_lib.adapting.model_running import ready_to_run
from tokenizer_lib.adapting.new_rows.snippets import find_uses
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer

_STEPS_PER_ROW, _LEAST_STEPS = 0.7, 60


class CannotTrainError(TokenizerError):
    """The model does not run on text alone, or not in a way that its rows can learn from."""


@dataclass(frozen=True)
class RowTraining:
    """What ``train_new_rows`` did. The losses are on held-out snippets, and compare only with each other."""

    rows: int = 0
    steps: int = 0
    best_step: int = 0
    """The step whose rows were kept. At 0, training did not help and nothing has changed."""
    loss_before: float | None = None
    loss_after: float | None = None


def train_new_rows(
    model: Any,
    tokenizer: Tokenizer,
    corpus: Iterable[str] | None = None,
    steps: int | None = None,
    *,
    progress: Progress | bool = silent,
) -> RowTraining:
    """Train in place the rows that ``resize_embeddings`` gave ``model``. Every other weight stays bit for bit.

    New tokens that ``corpus`` lacks learn to stand for their old split, except special ones, which stay as they are.
    ``steps`` is by default 0.7 for each row, and at least 60. On a CPU, the same steps give the same rows.
    """
    check_is_tokenizer(tokenizer, "The tokenizer")
    check_steps(steps, "steps")
    if not tokenizer.provenance.new_token_parts:
        raise TokenizerError(f"{tokenizer.name} has no new tokens. Give a result of extend(), before any trim.")
    if not hasattr(model, "resize_token_embeddings"):
        raise TokenizerError(f"A {type(model).__name__} is not a transformers model. Give one from from_pretrained().")
    if row_count(model) <= tokenizer.highest_id:
        raise TokenizerError(f"The model has no rows yet for {tokenizer.name}. Give both to resize_embeddings first.")
    with reporting(progress) as report:
        return train_rows(model, tokenizer, _latest_or_untrained(model, tokenizer), corpus, steps, report)


def train_rows(
    model: Any,
    tokenizer: Tokenizer,
    ids: Sequence[int],
    corpus: Iterable[str] | None,
    steps: int | None,
    progress: Progress,
) -> RowTraining:
    """The model changes only at the very end, so an error or Ctrl-C leaves it as it was."""
    import torch

    from tokenizer_lib.adapting.new_rows.descent import descend
    from tokenizer_lib.adapting.new_rows.lessons import Lessons
    from tokenizer_lib.adapting.new_rows.overlay import RowOverlay

    if steps == 0:
        return RowTraining()
    training, held_out = find_uses(tokenizer, () if corpus is None else as_corpus(corpus), ids, progress)
    special = set(tokenizer.special_tokens.values())
    if not (ids := [one for one in ids if one not in special or training.counts[one]]):
        return RowTraining()
    steps = int(steps or max(round(_STEPS_PER_ROW * len(ids)), _LEAST_STEPS))
    progress(Step("Preparing to train the new rows"))
    gpus = range(torch.cuda.device_count())
    with (
        quiet_models(),
        torch.inference_mode(False),  # first, or the widened weights could never be trained again
        ready_to_run(model),
        torch.random.fork_rng(gpus),
        torch.enable_grad(),
    ):
        torch.manual_seed(0)
        try:
            overlay = RowOverlay(model, ids)
            lessons = Lessons(model, tokenizer, overlay, training, held_out, steps)
            start, best = descend(overlay, lessons, steps, progress)
        except (TypeError, ValueError, AttributeError, LookupError, RuntimeError) as error:  # from the model's own code
            reason = " ".join(str(error).split())[:200]
            raise CannotTrainError(
                f"The new rows of this {type(model).__name__} could not be trained on text alone ({reason}). "
                "They are averages of old ones, so fine-tune the model before you use it."
            ) from error
    overlay.write(best.rows)
    return RowTraining(len(ids), steps, best.step, start.loss, best.loss)


def _latest_or_untrained(model: Any, tokenizer: Tokenizer) -> list[int]:
    """The rows of an earlier extension are left alone, unless they are still the means that they started as."""
    table, history = id_tables(model)[0].rows, tokenizer.provenance
    first = (history.base or {}).get("vocab_size", 0)
    return [
        one
        for one, parts in sorted(history.new_token_parts.items())
        if one >= first or table[one].equal(table[list(parts)].float().mean(dim=0).to(table.dtype))
    ]
