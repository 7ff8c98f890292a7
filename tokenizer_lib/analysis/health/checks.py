"""Run every check, and sum them up in a sentence."""

from collections.abc import Callable, Iterable
from typing import cast

import pandas as pd

from tokenizer_lib.analysis.health import chat, chat_data, contents, habits, privacy, round_trips
from tokenizer_lib.analysis.health.equivalence import equivalence
from tokenizer_lib.analysis.health.finding import Finding
from tokenizer_lib.analysis.result_table import result_table
from tokenizer_lib.corpus import as_corpus, conversations_in
from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, Messages
from tokenizer_lib.tokenizer.tokenizer import require_tokenizer
from tokenizer_lib.wording import counted, listed

MEANINGS = {
    "exact round trip": "Decoding the ids gives back the very same text.",
    "normalised round trip": "Decoding gives back the text, apart from the changes that are allowed.",
    "lost characters": "No visible character becomes unknown or vanishes.",
    "unreachable entries": "Each entry is produced by some text, so no embedding row is dead weight.",
    "ids": "The ids have no gaps, and no two entries share one.",
    "digits": "Every digit survives.",
    "indentation": "Line ends, tabs and leading spaces survive.",
    "special-token text": "A text that spells a special token can be kept from becoming that token.",
    "baked settings": "The file does not switch on padding, truncation or dropout.",
    "private entries": "No single entry looks like an e-mail address, a key or a long number, and no phrase like a "
    "name. Other names, and secrets in several entries, are not looked for.",
}
CONVERSATIONS = "conversations"
ALL_MEANINGS = MEANINGS | chat.CHAT_MEANINGS | {CONVERSATIONS: "Each conversation has an answer that can be learnt."}
"""A tokenizer with a chat template gets more checks, and so do conversations."""


def check(
    tokenizer: Tokenizer,
    texts: Iterable[str] | Iterable[Messages] | None = None,
    *,
    up_to: str | Iterable[str] | None = None,
    context_length: int | None = None,
    progress: Progress | bool = silent,
) -> pd.DataFrame:
    """One row a check: ``status`` (pass, warn or fail), ``finding``, the smallest ``example`` and its ``result``.

    Round trips are tried on built-in edge cases (probes) and on all ``texts``. With ``texts``, a probe can only warn.
    ``up_to`` says what a round trip may change: any of NFC, NFD, NFKC, NFKD, case, accents and spacing, or "nothing".
    By default that is spacing and whatever the tokenizer's own normalizer does.
    Conversations are also checked as training data, for a model of this ``context_length``.
    """
    require_tokenizer(tokenizer)
    same = equivalence(tokenizer, up_to)
    conversations = conversations_in(texts)
    corpus = (
        None if texts is None else as_corpus(cast(Iterable[str], texts if conversations is None else conversations))
    )
    with reporting(progress) as report:
        report(Step("Trying awkward texts"))
        if refusal := round_trips.refused_text(tokenizer):
            trips, specials_matched = [refusal] * 3, 0
        else:
            trials = [round_trips.try_probes(tokenizer, same)]
            if corpus is not None:
                trials.insert(0, round_trips.try_corpus(tokenizer, corpus, same, report))
            specials_matched = trials[0].specials_matched
            trips = [
                round_trips.exact_round_trip(tokenizer, trials),
                round_trips.normalised_round_trip(tokenizer, trials, same),
                round_trips.no_lost_characters(tokenizer, trials),
            ]
        report(Step("Checking the vocabulary"))
    findings = [
        *trips,
        contents.reachable_entries(tokenizer),
        contents.numbering(tokenizer),
        _unless_it_raises(lambda: habits.digits(tokenizer)),
        _unless_it_raises(lambda: habits.indentation(tokenizer)),
        _unless_it_raises(lambda: habits.special_token_text(tokenizer, specials_matched)),
        contents.baked_settings(tokenizer),
        privacy.private_entries(tokenizer),
    ]
    named = dict(zip(MEANINGS, findings, strict=True))
    if template := ChatTemplate.of(tokenizer):
        try:
            named |= chat.template_findings(tokenizer, template)
        except TokenizerError:
            named[chat.RUNS] = Finding("fail", "Encoding raises an error on the chat template's prompts.")
    if conversations is not None:
        runs = template is not None and named[chat.RUNS].status != "fail"
        named[CONVERSATIONS] = chat_data.data_finding(conversations, tokenizer if runs else None, context_length)
    columns = dict(zip(Finding._fields, zip(*named.values(), strict=True), strict=True))
    table = pd.DataFrame(columns, pd.Index(named, name="check"), dtype=object)
    return result_table(table, "health", [verdict(tokenizer.name, table)])


def _unless_it_raises(run: Callable[[], Finding]) -> Finding:
    try:
        return run()
    except TokenizerError:
        return Finding("fail", "Encoding raises an error on this check's texts.")


def verdict(name: str, table: pd.DataFrame) -> str:
    """Such as "gpt2 fails no check, with warnings on digits and indentation."."""
    failed, warned = (table.index[table["status"] == status].tolist() for status in ("fail", "warn"))
    if failed:
        warnings = f", and has {counted(len(warned), 'warning')}" if warned else ""
        return f"{name} fails on {listed(failed)}{warnings}."
    if warned:
        return f"{name} fails no check, with {'warnings' if len(warned) > 1 else 'a warning'} on {listed(warned)}."
    return f"{name} passes all {len(table)} checks."
