"""What the new rows are trained to do. Each loss is a sum over a batch of snippets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import torch
from torch.nn import functional

from tokenizer_lib.adapting.model_running import encoder_of, is_language_model, opening_ids
from tokenizer_lib.adapting.new_rows.overlay import RowOverlay
from tokenizer_lib.adapting.new_rows.snippets import Ids, ScoredText, old_split
from tokenizer_lib.tokenizer import Tokenizer

# A snippet starts in mid-sentence, so its first tokens cannot be predicted.
_UNSCORED = 2
_COMMON_IDS, _SAMPLED_IDS = 4_000, 2_000
_RESTRAINED_POSITIONS = 2_000
# An encoder is used through the mean of its states, in which the parts of a word counted once each.
_POOLED_WEIGHT = 10


class NextToken:
    """A language model's own loss, on real text and on the second half of runs that are said twice.

    Logits for a whole vocabulary can cost more than the model's layers. So they are computed for the common ids and
    those of the batch, and a random sample stands in for the rest.
    """

    def __init__(
        self, model: Any, tokenizer: Tokenizer, overlay: RowOverlay, counts: Counter[int], sample: Sequence[Ids]
    ) -> None:
        """``counts`` are of the corpus, and ``sample`` is some of the snippets that are drawn from it."""
        self.model, self.overlay, self.opening = model, overlay, opening_ids(tokenizer)
        # Snippets are richer in new tokens than the corpus. With this added to their logits in training, the rows learn
        # the corpus's rates, as in a case-control study.
        drawn, ids = Counter(one for snippet in sample for one in snippet[_UNSCORED:]), overlay.ids.tolist()
        old_drawn, old_counted = (max(each.total() - sum(each[one] for one in ids), 1) for each in (drawn, counts))
        ratios = [drawn[one] / old_drawn / (counts[one] / old_counted) if drawn[one] else 1.0 for one in ids]
        self.excess = torch.tensor(ratios).log()
        self.is_old = torch.ones(tokenizer.highest_id + 1, dtype=torch.bool)
        self.is_old[ids] = False
        # A new token's strongest rivals are its own parts.
        parts = chain.from_iterable(tokenizer.provenance.new_token_parts.values())
        self.common = [*dict(counts.most_common(_COMMON_IDS)), *parts, *tokenizer.special_tokens.values()]

    def __call__(self, snippets: Sequence[Ids], runs: Sequence[Ids]) -> torch.Tensor:
        start = len(self.opening)
        real = [ScoredText([*self.opening, *one], start + min(_UNSCORED, len(one) - 1)) for one in snippets]
        rows = [*real, *(ScoredText([*self.opening, *run, *run], start + len(run) + 1) for run in runs)]
        columns, weights = self._columns(rows)
        logits, targets = scored_logits(self.model, self.overlay, rows, columns)
        offsets = torch.cat([weights.log(), torch.zeros_like(self.excess)]).repeat(len(logits), 1)
        offsets[: sum(len(row.ids) - row.first for row in real), len(columns) :] = self.excess
        places = torch.zeros(len(self.is_old), dtype=torch.long)
        places[torch.cat([columns, self.overlay.ids.cpu()])] = torch.arange(offsets.shape[1])
        device = logits.device
        return functional.cross_entropy(logits + offsets.to(device), places.to(device)[targets], reduction="sum")

    def _columns(self, rows: Sequence[ScoredText]) -> tuple[torch.Tensor, torch.Tensor]:
        """Old ids, and how many each stands for. Outside training they are all there, so that losses compare."""
        certain = torch.zeros_like(self.is_old)
        certain[[*self.common, *chain.from_iterable(row.ids for row in rows)]] = True
        sure, others = ((self.is_old & mask).nonzero()[:, 0] for mask in (certain, ~certain))
        drawn = others[torch.randperm(len(others))[:_SAMPLED_IDS]] if torch.is_grad_enabled() else others
        weights = torch.full((len(drawn),), len(others) / max(len(drawn), 1))
        return torch.cat([sure, drawn]), torch.cat([torch.ones(len(sure)), weights])


class Restraint:
    """Keeps new tokens to their places in some texts. The hidden states are computed once, so it is nearly free."""

    def __init__(self, model: Any, overlay: RowOverlay, rows: Sequence[ScoredText]) -> None:
        self.overlay, pieces = overlay, []
        for at in range(0, len(rows), 8):
            with torch.no_grad():
                logits, targets = scored_logits(model, overlay, rows[at : at + 8])
            states, *self.layer = overlay.last_output_call
            ids = overlay.ids.to(logits.device)
            # Some models scale their logits after the output layer.
            raw = overlay.new_logits(states[0], *self.layer).detach()
            self.scale = float((logits[:, ids] * raw).sum() / raw.square().sum().clamp(min=1e-30))
            logits[:, ids] = -torch.inf
            pieces.append(
                (states[0], logits.logsumexp(dim=1, keepdim=True), overlay.places.to(ids.device)[targets] + 1)
            )
        self.states, self.old_logit, self.targets = map(torch.cat, zip(*pieces, strict=True))

    def __call__(self) -> torch.Tensor:
        """The mean loss of choosing between each new token and "an old one", at a sample of the positions."""
        chosen = torch.randperm(len(self.states))[:_RESTRAINED_POSITIONS]
        new = self.scale * self.overlay.new_logits(self.states[chosen], *self.layer)
        return functional.cross_entropy(torch.cat([self.old_logit[chosen], new], dim=1), self.targets[chosen])


class Distillation:
    """The new split should give the last hidden states of the old (Token Distillation, Dobler et al., 2025)."""

    def __init__(self, model: Any, tokenizer: Tokenizer, overlay: RowOverlay) -> None:
        self.encoder, self.overlay, writes = encoder_of(model), overlay, is_language_model(model)
        self.parts: Mapping[int, Sequence[int]] = tokenizer.provenance.new_token_parts
        self.opening = opening_ids(tokenizer) if writes else tokenizer.layout.opening
        self.closing = [] if writes else tokenizer.layout.special_ids[len(self.opening) :]
        # CLIP, and encoders that were made from a language model, also read only to the left.
        one, other = self._states([[10, 11], [10, 12]])
        self.causal = writes or torch.allclose(one[0], other[0])

    def __call__(self, snippets: Sequence[Ids]) -> torch.Tensor:
        rows = [[*self.opening, *snippet, *self.closing] for snippet in snippets]
        olds, ends = zip(*(old_split(row, self.parts) for row in rows), strict=True)
        with torch.no_grad():
            wanted = self._states(olds)
        with self.overlay:
            found = self._states(rows)
        return torch.stack([self._distance(*each) for each in zip(found, wanted, ends, strict=True)]).sum()

    def _states(self, rows: Sequence[Ids]) -> list[torch.Tensor]:
        ids, mask = padded(rows, self.overlay.ids.device)
        states = self.encoder(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
        return [one[: len(row)] for one, row in zip(states, rows, strict=True)]

    def _distance(self, found: torch.Tensor, wanted: torch.Tensor, ends: list[int]) -> torch.Tensor:
        if self.causal:  # only a word's last part has seen all of it
            return _relative_error(found, wanted[ends]).sum()
        spans = torch.stack([part.mean(dim=0) for part in wanted.tensor_split([end + 1 for end in ends[:-1]])])
        pooled = _relative_error(found.mean(dim=0), wanted.mean(dim=0))
        return _relative_error(found, spans).mean() + _POOLED_WEIGHT * pooled


def _relative_error(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    return (found - wanted).square().sum(dim=-1) / wanted.square().sum(dim=-1).clamp(min=1e-30)


def scored_logits(
    model: Any, overlay: RowOverlay, rows: Sequence[ScoredText], columns: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    """The logits that predict the scored ids of all rows, and those ids. ``columns`` are the overlay's."""
    ids, filled = padded([row.ids for row in rows], overlay.ids.device)
    firsts = torch.tensor([row.first for row in rows])[:, None]
    scored = (filled & (torch.arange(ids.shape[1]) >= firsts).to(filled.device))[:, 1:]
    overlay.scored, overlay.columns = scored, columns
    with overlay:
        logits = model(input_ids=ids[:, :-1], attention_mask=filled[:, :-1].long(), use_cache=False).logits
    return logits.squeeze(0).float(), ids[:, 1:][scored].to(logits.device)


def padded(rows: Sequence[Ids], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """The rows at one length, and the mask of their own tokens."""
    length = max(map(len, rows))
    ids = torch.tensor([row + row[-1:] * (length - len(row)) for row in rows], device=device)
    return ids, torch.tensor([[place < len(row) for place in range(length)] for row in rows], device=device)
