"""What ``AutoTokenizer`` makes of a tokenizer, beside its model's ``config.json``.

A model's own class builds its pipeline anew, and can drop a step or whole-word entries. For some model types
``AutoTokenizer`` insists on that class.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from tokenizer_lib import settings
from tokenizer_lib.adapting.extension.building import uses_whole_words
from tokenizer_lib.analysis.compare.comparison import Comparison
from tokenizer_lib.errors import OutputError
from tokenizer_lib.export import check_saved
from tokenizer_lib.export.formats.model_classes import class_is_harmless
from tokenizer_lib.export.runtimes.libraries import rebuilt_stages
from tokenizer_lib.export.verifying import as_published
from tokenizer_lib.internals import is_failure
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.tokenizer import Tokenizer, load
from tokenizer_lib.tokenizer.model_class import auto_tokenizer
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer
from tokenizer_lib.tokenizer.probes import entry_probes, probe_texts
from tokenizer_lib.tokenizer.saving import saved_class
from tokenizer_lib.wording import counted

_MOST_TEXTS, _LONGEST_TEXT = 500, 2_000


class Agreement(NamedTuple):
    agrees: bool
    summary: str


def read_back(tokenizer: Tokenizer, texts: list[str]) -> list[Agreement]:
    saved = check_saved(tokenizer, texts)
    readings = [Agreement(saved.agrees, saved.summary)]
    if model_type := tokenizer.provenance.model_type:
        readings.append(_beside_config(tokenizer, model_type, [text[:_LONGEST_TEXT] for text in texts[:_MOST_TEXTS]]))
    if note := saved_class(tokenizer).note:
        readings.append(Agreement(True, note))
    return readings


def _beside_config(tokenizer: Tokenizer, model_type: str, texts: list[str]) -> Agreement:
    new = (tokenizer.token_bytes(new_id).decode(errors="ignore") for new_id in tokenizer.provenance.new_token_parts)
    probes = [*texts, *(f"a{text}" if text.startswith(" ") else text for text in new if text)] or ["a"]
    reader = f"AutoTokenizer beside a {model_type} config.json"
    generic = "Load it with PreTrainedTokenizerFast.from_pretrained"
    try:
        found = auto_tokenizer(as_published(tokenizer))(probes, add_special_tokens=False, verbose=False)["input_ids"]
    except OutputError:
        raise
    except Exception as error:  # each model type has its own code, which may raise anything
        return Agreement(False, f"{reader} fails on it ({str(error)[:200]}). {generic}.")
    expected = tokenizer.encode_batch(probes, add_special_tokens=False)
    differing = sum(ours != theirs for ours, theirs in zip(expected, found, strict=True))
    if not differing:
        return Agreement(True, f"Read back by {reader}: the same ids on {counted(len(probes), 'text')}.")
    other_way = (
        ", or extend with merges only" if tokenizer.provenance.new_token_parts and uses_whole_words(tokenizer) else ""
    )
    return Agreement(
        False, f"{reader} gives other ids on {differing:,} of {counted(len(probes), 'text')}. {generic}{other_way}."
    )


def with_auto_tokenizer_counts(
    comparison: Comparison, named: Mapping[str, Tokenizer], again: Callable[..., Comparison], progress: Progress
) -> Comparison:
    """With a note where ``AutoTokenizer`` counts otherwise. ``again`` scores other tokenizers on the same text."""
    twins, causes = {}, {}
    for name, tokenizer in named.items():
        if not class_is_harmless(tokenizer):
            progress(Step(f"Asking AutoTokenizer about {name}"))
            if found := _rebuilt(tokenizer):
                twins[name], causes[name] = found
    # Those that trained on the text come along, because they decide which part of it is scored.
    trained = {name: tokenizer for name, tokenizer in named.items() if tokenizer.provenance.corpus}
    ours, theirs = comparison.scores["tokens"], again(trained | twins).scores["tokens"] if twins else {}
    notes = [
        f"{name} takes {ours[name]:,} tokens by its own tokenizer.json, but {theirs[name]:,} in AutoTokenizer. {cause}"
        for name, cause in causes.items()
        if ours[name] != theirs[name]
    ]
    comparison.scores.attrs["notes"] = [*notes, *comparison.notes]
    return replace(comparison, notes=(*notes, *comparison.notes))


@once_per_tokenizer
def _rebuilt(tokenizer: Tokenizer) -> tuple[Tokenizer, str] | None:
    """The tokenizer as ``AutoTokenizer`` has it, and why, if that gives other ids."""
    if (agreed := _agreement_mark(tokenizer)).exists():
        return None
    try:
        loaded = auto_tokenizer(as_published(tokenizer))
        twin = load(loaded.backend_tokenizer)
        probes = [*probe_texts(tokenizer), *entry_probes(tokenizer)]
        if twin.encode_batch(probes, add_special_tokens=False) != tokenizer.encode_batch(
            probes, add_special_tokens=False
        ):
            twin.roles, twin.config, twin.provenance = tokenizer.roles, tokenizer.config, tokenizer.provenance
            return twin, rebuilt_stages(tokenizer, loaded) or f"It builds it anew as {type(loaded).__name__}."
    except BaseException as error:  # a class may need code or a package that is not here, and then has no count
        if not is_failure(error):
            raise
        return None
    with suppress(OSError):
        agreed.parent.mkdir(parents=True, exist_ok=True)
        agreed.touch()
    return None


def _agreement_mark(tokenizer: Tokenizer) -> Path:
    """An empty file, which spares the next run the seconds that importing transformers takes."""
    facts = [tokenizer.library.to_str(), tokenizer.config, tokenizer.provenance.model_type, version("transformers")]
    return settings.current().cache_folder / "auto-tokenizer" / hashlib.sha256(json.dumps(facts).encode()).hexdigest()
