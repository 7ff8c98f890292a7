"""Whether text comes back: exactly, up to a normalisation, and without characters lost.

With a corpus, only the corpus can fail these. The probes hold scripts that its owner may never meet, so they warn.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from tokenizer_lib.analysis.health.equivalence import Equivalence
from tokenizer_lib.analysis.health.finding import Finding, Status, smallest_failing
from tokenizer_lib.analysis.scores.changes import changes_among, lost_characters, round_trip
from tokenizer_lib.analysis.scores.tally import tally
from tokenizer_lib.corpus import Corpus
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.probes import PROBES
from tokenizer_lib.wording import counted, listed, percent

_KEPT_EXAMPLES = 40


@dataclass
class Failures:
    """How many texts, or characters, fail in one way, and the shortest texts that do."""

    number: int = 0
    texts: list[str] = field(default_factory=list)

    def keep(self, texts: Sequence[str]) -> None:
        self.texts = sorted(dict.fromkeys([*self.texts, *texts]), key=len)[:_KEPT_EXAMPLES]


@dataclass
class Trial:
    """What became of the probes, or of a corpus."""

    scope: str
    """Such as "36 probes" or "9,141 lines"."""
    visible_characters: int
    changes: tuple[str, ...]
    changed: Failures
    unequal: Failures
    lost: Failures
    specials_matched: int = 0


def refused_text(tokenizer: Tokenizer) -> Finding | None:
    """A WordPiece or Unigram model without an unknown token raises on a character that it lacks."""

    def raises(text: str) -> bool:
        try:
            tokenizer.encode(text, special_as_text=True)
        except TokenizerError:
            return True
        return False

    if not (refused := list(filter(raises, PROBES.values()))):
        return None
    finding = f"Encoding raises an error on {len(refused)} of {len(PROBES)} probes. Give the model an unknown token."
    return Finding("fail", finding, smallest_failing(refused, raises), "(error)")


def try_probes(tokenizer: Tokenizer, same: Equivalence) -> Trial:
    probes = list(PROBES.values())
    changed = {text: decoded for text in probes if (decoded := round_trip(tokenizer, text)) != text}
    unequal = [text for text, decoded in changed.items() if not same.holds(text, decoded)]
    losses = {text: lost for text in changed if (lost := lost_characters(tokenizer, text))}
    return Trial(
        counted(len(probes), "edge-case probe"),
        sum(not character.isspace() for text in probes for character in text),
        changes_among(tokenizer, changed),
        Failures(len(changed), list(changed)),
        Failures(len(unequal), unequal),
        Failures(sum(losses.values()), list(losses)),
    )


def try_corpus(tokenizer: Tokenizer, corpus: Corpus, same: Equivalence, progress: Progress) -> Trial:
    """The totals are those that ``compare`` reports. Only a corpus that changes is read again, for examples."""
    totals = tally({"": tokenizer}, corpus, progress)
    own = totals.tokenizers[""]
    trial = Trial(
        counted(totals.documents, corpus.unit),
        totals.visible_characters,
        own.changes.kinds,
        Failures(totals.documents - own.exact_documents),
        Failures(),
        Failures(own.lost_characters),
        own.specials_matched,
    )
    done = 0
    for batch in corpus.batches() if trial.changed.number else ():
        rows = tokenizer.encode_batch(batch, add_special_tokens=False, special_as_text=True)
        changed = {at: decoded for at, decoded in enumerate(tokenizer.decode_batch(rows)) if decoded != batch[at]}
        trial.changed.keep([batch[at] for at in changed])
        unequal = [batch[at] for at, decoded in changed.items() if not same.holds(batch[at], decoded)]
        trial.unequal.number += len(unequal)
        trial.unequal.keep(unequal)
        if trial.lost.number and not trial.lost.texts:
            trial.lost.keep(list(_losing(tokenizer, [(batch[at], rows[at]) for at in changed])))
        done += len(batch)
        progress(Step("Checking round trips", done, totals.documents, f"{corpus.unit}s"))
    return trial


def exact_round_trip(tokenizer: Tokenizer, trials: Sequence[Trial]) -> Finding:
    return _judge(
        tokenizer,
        trials,
        lambda trial: trial.changed,
        lambda text: round_trip(tokenizer, text) != text,
        passed="{scope}: all come back exactly.",
        failed=lambda trial: f"Changes {trial.changed.number:,} of {trial.scope} ({', '.join(trial.changes)}).",
    )._replace(status="warn" if any(trial.changed.number for trial in trials) else "pass")


def normalised_round_trip(tokenizer: Tokenizer, trials: Sequence[Trial], same: Equivalence) -> Finding:
    allowed = f"with no change beyond {same.name}" if same.folds else "exactly"
    beyond = f" by more than {same.name}" if same.folds else ""
    return _judge(
        tokenizer,
        trials,
        lambda trial: trial.unequal,
        lambda text: not same.holds(text, round_trip(tokenizer, text)),
        passed=f"{{scope}}: all come back {allowed}.",
        failed=lambda trial: f"Changes {trial.unequal.number:,} of {trial.scope}{beyond}.",
    )


def no_lost_characters(tokenizer: Tokenizer, trials: Sequence[Trial]) -> Finding:
    def failed(trial: Trial) -> str:
        share = percent(trial.lost.number / trial.visible_characters)
        return f"Loses {counted(trial.lost.number, 'character')} ({share}) of {trial.scope}."

    return _judge(
        tokenizer,
        trials,
        lambda trial: trial.lost,
        lambda text: lost_characters(tokenizer, text) > 0,
        passed="{scope}: no character is lost.",
        failed=failed,
    )


def _judge(
    tokenizer: Tokenizer,
    trials: Sequence[Trial],
    failures: Callable[[Trial], Failures],
    fails: Callable[[str], bool],
    *,
    passed: str,
    failed: Callable[[Trial], str],
) -> Finding:
    """The first trial decides, and a later one can only warn."""
    for place, trial in enumerate(trials):
        if failures(trial).number:
            status: Status = "warn" if place else "fail"
            finding = f"{passed.format(scope=trials[0].scope)} {failed(trial)}" if place else failed(trial)
            if not failures(trial).texts:
                return Finding(status, finding)
            example = smallest_failing(failures(trial).texts, fails)
            return Finding(status, finding, example, round_trip(tokenizer, example))
    return Finding("pass", passed.format(scope=listed(trial.scope for trial in trials)))


def _losing(tokenizer: Tokenizer, encoded: Sequence[tuple[str, list[int]]]) -> Iterator[str]:
    """Splitting all would be slow. A text with a loss has an unknown id, or a character that is lost anywhere."""
    characters = sorted({character for text, _ in encoded for character in text})
    splits = tokenizer.split_batch([f"a{character}" for character in characters], special_as_text=True)
    doomed = {one for one, split in zip(characters, splits, strict=True) if any(s.lost_characters for s in split)}
    suspects = [text for text, ids in encoded if tokenizer.unknown_id in ids or not doomed.isdisjoint(text)]
    return (text for text in sorted(suspects, key=len)[: 5 * _KEPT_EXAMPLES] if lost_characters(tokenizer, text))
