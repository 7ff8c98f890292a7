"""The page's sweep. Nobody named its kinds, so none of them may keep a visitor waiting for long."""

from dataclasses import replace

from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.wording import byte_size
from tokenizer_lib.workflows.requests.training import SweepRequest
from tokenizer_lib.workflows.sweep import Sweep, run_sweep

MOST_BYTES_FOR_SLOW_KINDS = 3_000_000


def run_every_kind(request: SweepRequest, progress: Progress = silent) -> Sweep:
    large = request.corpus.open().streamed_bytes() > MOST_BYTES_FOR_SLOW_KINDS
    left_out = [kind for kind in request.kinds if large and KINDS[kind].slow]
    found = run_sweep(replace(request, kinds=tuple(kind for kind in request.kinds if kind not in left_out)), progress)
    notes = (
        f"{kind} was left out, because trying its sizes on over {byte_size(MOST_BYTES_FOR_SLOW_KINDS)} takes minutes. "
        "Pick it as the kind to train it at one size."
        for kind in left_out
    )
    return replace(found, notes=(*found.notes, *notes))
