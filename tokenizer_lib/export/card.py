"""The Hub's page for a tokenizer. It is made of settings and numbers, and quotes nothing of the corpus."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tokenizer_lib.export.read_back import ReadBack
from tokenizer_lib.export.runtimes.javascript import javascript_snippet
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.version import __version__
from tokenizer_lib.wording import byte_size, counted, percent

Scores = Mapping[str, Mapping[str, Any]]
"""The rows of a comparison by name."""

_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "vocab_size": ("Entries", "{:,.0f}".format),
    "tokens": ("Tokens", "{:,.0f}".format),
    "bytes_per_token": ("Bytes per token", "{:.2f}".format),
    "round_trip_share": ("Round trips", percent),
    "lost_share": ("Lost", percent),
    "fidelity": ("Fidelity", str),
    "changes": ("Changes", str),
}


def model_card(
    tokenizer: Tokenizer, repo: str, *, snippet: str, read_back: ReadBack, scores: Scores, scored_on: str
) -> str:
    title, size = tokenizer.traits.title, counted(tokenizer.vocab_size, "entry", "entries")
    sections = [
        "---\nlibrary_name: transformers\ntags:\n- tokenizer\n- tokenizer-workbench\n---",
        f"# {_escaped(repo.rpartition('/')[2])}",
        f"{title} tokenizer with {size}, pushed from Tokenizer Workbench {__version__}. {_origin(tokenizer)}".strip(),
        "## Load it",
        _fenced(snippet, "python"),
        _agreement(read_back),
        "In JavaScript, with its `tokenizer.json` downloaded:",
        _fenced(javascript_snippet(tokenizer, "tokenizer.json"), "js"),
        "## Scores",
        _score_table(scores, scored_on),
    ]
    if roles := tokenizer.roles.assigned():
        rows = [f"| {role} | {_escaped(token)} | {tokenizer.role_id(role)} |" for role, token in roles.items()]
        sections += ["## Special tokens", "\n".join(["| Role | Token | Id |", "|---|---|---|", *rows])]
    if recipe := tokenizer.provenance.recipe:
        fields = ",\n".join(f"  {_json(name)}: {_json(value)}" for name, value in recipe.to_dict().items())
        again = "To train another like it: `tokenizer-workbench train FILE --recipe recipe.json --out DIR`."
        sections += ["## Recipe", _fenced(f"{{\n{fields}\n}}\n", "json"), again]
    return "\n\n".join(sections) + "\n"


def is_our_card(content: bytes) -> bool:
    return b"\n- tokenizer-workbench\n" in content and b", pushed from Tokenizer Workbench " in content


def with_scores(tokenizer: Tokenizer, row: Any) -> Tokenizer:
    """Remember its ``row`` of a comparison on held-out text, for the card of a later push."""
    scores = json.loads(row[[name for name in _COLUMNS if name in row]].to_json(double_precision=6))
    return tokenizer.replace(provenance=replace(tokenizer.provenance, scores=scores))


def _origin(tokenizer: Tokenizer) -> str:
    history = tokenizer.provenance
    corpus, base = history.corpus or {}, history.base or {}
    sentences = []
    if history.old_ids:
        source = _escaped(base.get("hub_repo") or base.get("name", "a base"))
        sentences.append(f"It keeps {len(history.old_ids):,} entries of {source}, under new ids.")
    elif history.base:
        added = counted(len(history.new_token_parts), "new token")
        sentences.append(f"It extends {_escaped(base.get('hub_repo') or base.get('name', 'a base'))} by {added}.")
    elif history.hub_repo and not history.recipe:
        sentences.append(f"It is a copy of {_escaped(history.hub_name())}, whose licence applies.")
    if isinstance(corpus.get("documents"), int) and isinstance(corpus.get("bytes"), int):
        held = (history.holdout or {}).get("documents")
        rest = f", with {held:,} held out for scoring" if isinstance(held, int) else ""
        sentences.append(
            f"Its corpus had {counted(corpus['documents'], 'document')} ({byte_size(corpus['bytes'])}){rest}."
        )
    return " ".join(sentences)


def _agreement(result: ReadBack) -> str:
    if result.agrees:
        return result.summary
    # The summary's example would be a text of the corpus.
    return (
        f"Read back by {result.library}, it gives other ids than the original on {result.differing_texts:,} of "
        f"{counted(result.texts, result.text_noun)} and on {result.differing_probes:,} of "
        f"{counted(result.probes, 'edge-case probe')}."
    )


def _score_table(scores: Scores, scored_on: str) -> str:
    if not scores:
        return "It was not scored."
    shown = {name: column for name, column in _COLUMNS.items() if any(_has(row, name) for row in scores.values())}
    lines = [["Tokenizer", *(title for title, _ in shown.values())], ["---"] * (len(shown) + 1)]
    for name, row in scores.items():
        cells = [spell(row[column]) if _has(row, column) else "" for column, (_, spell) in shown.items()]
        lines.append([_escaped(cell) for cell in (name, *cells)])
    return f"On {scored_on}:\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _has(row: Mapping[str, Any], column: str) -> bool:
    return str(row.get(column)) not in ("None", "nan", "")


def _escaped(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$\x00-\x1f]", lambda found: f"&#{ord(found[0])};", str(text))


def _fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}{fence}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
