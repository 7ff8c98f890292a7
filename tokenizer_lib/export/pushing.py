"""Push a tokenizer to the Hub, with its card, in one commit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.export.card import Scores, model_card
from tokenizer_lib.export.exporting import check_fit, export_notes, verify_files
from tokenizer_lib.export.formats import FORMATS, Format, find_format
from tokenizer_lib.export.formats.native import TransformersFolder
from tokenizer_lib.export.read_back import CheckTexts, ReadBack, texts_to_check
from tokenizer_lib.hub import upload
from tokenizer_lib.hub.tokenizer_files import MAIN_FILES, SETTINGS_FILES
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import counted, listed

if TYPE_CHECKING:
    import pandas as pd

# Left over from an earlier tokenizer, any of these would be mixed into the new one when it is loaded.
_TOKENIZER_FILES = frozenset({*MAIN_FILES, *SETTINGS_FILES}) - {"config.json"}


@dataclass(frozen=True)
class Pushed:
    repo: str
    url: str
    commit: str
    private: bool
    files: tuple[str, ...]
    read_back: ReadBack
    snippet: str
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "read_back": self.read_back.to_dict()}


def check_push(repo: str, *, private: bool = True, token: str | None = None, overwrite: bool = False) -> str:
    """Raise now what ``push`` would raise about the login or the repo, before a long run. Returns its full id."""
    return _target(repo, private, token, overwrite).repo


def push(
    tokenizer: Tokenizer,
    repo: str,
    *,
    private: bool = True,
    token: str | None = None,
    overwrite: bool = False,
    format: str = "transformers",
    texts: Iterable[str] | None = None,
    scores: "pd.DataFrame | None" = None,
    progress: Progress = silent,
) -> Pushed:
    """Upload a folder that ``AutoTokenizer`` loads. Without a ``token``, the user's login is used.

    The folder is first read back on ``texts``. The card shows ``scores``, ``compare``'s table for the held-out
    text; without one it shows the scores on ``texts``, or else those saved at training.
    """
    form = _pushable(format)
    check_fit(tokenizer, form)
    progress(Step("Looking at the repo"))
    target = _target(repo, private, token, overwrite)
    files, checked = form.files(tokenizer), texts_to_check(tokenizer, texts)
    result = verify_files(tokenizer, form, files, checked, progress)
    snippet = form.snippet(tokenizer, target.repo)
    table, scored_on = _scores(tokenizer, scores, checked)
    card = model_card(tokenizer, target.repo, snippet=snippet, read_back=result, scores=table, scored_on=scored_on)
    files[_card_name(target)] = card.encode()
    progress(Step(f"Uploading to {target.repo}"))
    change = upload.Change("Upload a tokenizer from Tokenizer Workbench", files, _TOKENIZER_FILES)
    commit = upload.commit(target, change, token=token, overwrite=overwrite)
    notes = export_notes(tokenizer, form, result)
    if target.private and not private:
        notes += (f"{target.repo} was private, and stays so. Make it public in its settings on the Hub.",)
    return Pushed(target.repo, target.url, commit, target.private, tuple(files), result, snippet, notes)


def _pushable(name: str) -> Format:
    if not isinstance(form := find_format(name), TransformersFolder):
        able = [name for name, form in FORMATS.items() if isinstance(form, TransformersFolder)]
        raise TokenizerError(f"A pushed repo is one that AutoTokenizer loads. Choose {listed(able, 'or')}.")
    return form


def _target(repo: str, private: bool, token: str | None, overwrite: bool) -> upload.Target:
    target = upload.find_target(repo, private=private, token=token)
    target.check_replacing({*_TOKENIZER_FILES, _card_name(target)}, overwrite=overwrite)
    return target


def _card_name(target: upload.Target) -> str:
    """In a model's repo the README is the model's, whether or not it has one yet."""
    return "TOKENIZER.md" if "config.json" in target.files else "README.md"


def _scores(tokenizer: Tokenizer, table: "pd.DataFrame | None", checked: CheckTexts) -> tuple[Scores, str]:
    from tokenizer_lib.analysis.compare.comparison import compare

    history = tokenizer.provenance
    held_out = "the held-out part of its corpus"
    if table is not None:
        unsure = "text that it may have trained on, since no held-out part is on record"
        return table.to_dict("index"), held_out if history.holdout else unsure
    if checked.given:
        table = compare({tokenizer.name: tokenizer}, checked.texts, basic=True)
        return table.to_dict("index"), counted(len(checked.texts), checked.noun)
    return ({tokenizer.name: history.scores} if history.scores else {}), held_out
