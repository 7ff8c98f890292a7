"""Push a tokenizer to the Hub, with its card, in one commit."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.errors import Message, Setting, TokenizerError
from tokenizer_lib.export.card import Scores, is_our_card, model_card
from tokenizer_lib.export.exporting import RARE, check_fit, export_notes, verify_files
from tokenizer_lib.export.formats import FORMATS, Format, find_format
from tokenizer_lib.export.formats.native import TransformersFolder
from tokenizer_lib.export.read_back import CheckTexts, ReadBack, texts_to_check
from tokenizer_lib.export.review import check_shareable
from tokenizer_lib.hub import download, upload
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.hub.tokenizer_files import (
    MAIN_FILES,
    SETTINGS_FILES,
    TEMPLATE_FILE,
    TEMPLATES_FOLDER,
    is_named_template,
)
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.transformers_config import chat_templates
from tokenizer_lib.wording import counted, listed

if TYPE_CHECKING:
    import pandas as pd

# Left over from an earlier tokenizer, any of these would be mixed into the new one when it is loaded.
_TOKENIZER_FILES = frozenset({*MAIN_FILES, *SETTINGS_FILES}) - {"config.json"}
_MODEL_FILES = frozenset({"config.json", "adapter_config.json", "model_index.json"})


@dataclass(frozen=True)
class Pushed(Displayed):
    repo: str
    url: str
    commit: str
    private: bool
    files: tuple[str, ...]
    read_back: ReadBack
    snippet: str
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return short_repr(self, f"{self.url}. {self.read_back.summary}")

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "read_back": self.read_back.to_dict()}


def check_push(repo: str, *, private: bool = True, token: str | None = None, overwrite: bool = False) -> str:
    """Raise now what ``push`` would raise about the login or the repo, before a long run. Returns its full id."""
    target, _ = _target(repo, private, token, overwrite)
    return target.repo


def push(
    tokenizer: Tokenizer,
    repo: str,
    *,
    private: bool = True,
    token: str | None = None,
    overwrite: bool = False,
    reviewed: bool = False,
    format: str = "transformers",
    texts: Iterable[str] | None = None,
    scores: "pd.DataFrame | None" = None,
    progress: Progress | bool = silent,
) -> Pushed:
    """Upload a folder that ``AutoTokenizer`` loads. Without a ``token``, the user's login is used.

    The folder is first read back on ``texts``. The card shows ``scores``, ``compare``'s table for the held-out
    text; without one it shows the scores on ``texts``, or else those saved at training.

    The vocabulary holds words of its corpus. If some look like secrets, nothing is pushed until it is ``reviewed``.
    """
    form = _pushable(format)
    check_fit(tokenizer, form)
    if not reviewed:
        check_shareable(tokenizer)
    with reporting(progress) as report:
        report(Step("Looking at the repo"))
        target, card_name = _target(repo, private, token, overwrite)
        files, checked = form.files(tokenizer), texts_to_check(tokenizer, texts)
        result = verify_files(tokenizer, form, files, checked, report)
        if model := _model_config(target, token):
            alone, beside = result, files | {"config.json": json.dumps(model).encode()}
            try:
                result = verify_files(tokenizer, form, beside, checked, report)
            except TokenizerError as error:
                raise _unfit_for(target, model, tokenizer, str(error.__cause__ or error)) from error
            if result.rate > alone.rate + RARE:
                raise _unfit_for(target, model, tokenizer, result.summary)
        if TEMPLATE_FILE in target.files:
            files |= _template_files(tokenizer)
        snippet = form.snippet(tokenizer, target.repo)
        table, scored_on = _scores(tokenizer, scores, checked)
        card = model_card(tokenizer, target.repo, snippet=snippet, read_back=result, scores=table, scored_on=scored_on)
        files[card_name] = card.encode()
        report(Step(f"Uploading to {target.repo}"))
    change = upload.Change("Upload a tokenizer from Tokenizer Workbench", files, _old_tokenizer(target))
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


def _target(repo: str, private: bool, token: str | None, overwrite: bool) -> tuple[upload.Target, str]:
    """The repo, and the name that the card gets in it."""
    target = upload.find_target(repo, private=private, token=token)
    # In a model's repo the README is the model's, whether or not it has one yet.
    readme_is_free = target.files.isdisjoint(_MODEL_FILES) and (
        "README.md" not in target.files or is_our_card(_read(target, "README.md", token))
    )
    card_name = "README.md" if readme_is_free else "TOKENIZER.md"
    target.check_replacing({*_old_tokenizer(target), card_name}, overwrite=overwrite)
    return target, card_name


def _old_tokenizer(target: upload.Target) -> set[str]:
    return {name for name in target.files if name in _TOKENIZER_FILES or is_named_template(name)}


def _read(target: upload.Target, name: str, token: str | None) -> bytes:
    return download.read_file(HubId(target.repo, target.commit), name, token=token)


def _model_config(target: upload.Target, token: str | None) -> dict[str, str]:
    """What of its ``config.json`` decides the tokenizer's class. The rest could name code to run."""
    if "config.json" not in target.files:
        return {}
    try:
        config = dict(json.loads(_read(target, "config.json", token)))
    except (ValueError, TypeError) as error:
        raise TokenizerError(
            f"The config.json of {target.repo} is not a JSON object, so AutoTokenizer cannot load from there. Mend it."
        ) from error
    return {name: config[name] for name in ("model_type", "model_name") if isinstance(config.get(name), str)}


def _unfit_for(target: upload.Target, model: dict[str, str], tokenizer: Tokenizer, finding: str) -> TokenizerError:
    fix = Message("Push it to a repo of its own.")
    if tokenizer.provenance.base and getattr(tokenizer.library.model, "ignore_merges", False):
        fix = Message("Push it to a repo of its own, or extend its base again with ", Setting("merges_only", True), ".")
    return TokenizerError(
        f"Nothing was pushed: beside the {model.get('model_type')} config.json of {target.repo}, AutoTokenizer "
        f"would not load {tokenizer.name} as it is. {finding} ",
        fix,
    )


def _template_files(tokenizer: Tokenizer) -> dict[str, bytes]:
    """A repo that has its chat templates as files keeps them so, since the model's processor reads them there."""
    return {
        TEMPLATE_FILE if name == "default" else f"{TEMPLATES_FOLDER}/{name}.jinja": text.encode()
        for name, text in chat_templates(tokenizer.config).items()
    }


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
