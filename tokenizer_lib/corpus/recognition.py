"""Know a corpus again that a tokenizer learnt from: alone, in a mix, or by way of saved counts."""

from collections.abc import Iterator, Mapping
from typing import Any

from tokenizer_lib.corpus.corpus import Corpus
from tokenizer_lib.corpus.formats.detect_format import LABELS
from tokenizer_lib.corpus.mixing import Mix, sources_of
from tokenizer_lib.corpus.streams.file_types import EPUB, EXCEL, PDF, SPREADSHEET, WORD

Record = Mapping[str, Any]
"""A fingerprint or a held-out rule, as a tokenizer's history has it. It may come from a stranger's file."""

_READ_ANEW = (
    WORD,
    EXCEL,
    SPREADSHEET,
    EPUB,
    PDF,
    *(LABELS[kind] for kind in ("html", "mhtml", "subtitles", "tmx", "conllu")),
)


def learnt_sources(corpus: Corpus, learnt: Record | None, holdout: Record | None) -> dict[str, Record | None]:
    """Those sources of ``corpus`` that are part of ``learnt``, each with the rule that held some of it out, or None."""
    if not learnt:
        return {}
    known = by_source(learnt)
    rules = by_source(holdout) if holdout else []
    if len(rules) != len(known):
        rules = [{}] * len(known)
    found: dict[str, Record | None] = {}
    for name, source in sources_of(corpus).items():
        for own in _fingerprints(source):
            if held := [rule for one, rule in zip(known, rules, strict=True) if _is_same(one, own)]:
                found[name] = held[0] if all(held) else None
                break
    # The same files, read as one corpus then and as several now or the other way round, have only their size in common.
    regrouped = not found and ("sources" in learnt or isinstance(corpus, Mix))
    if regrouped and any(_has_same_size(learnt, own) for own in _fingerprints(corpus)):
        return dict.fromkeys(sources_of(corpus))
    return found


def formats_read_anew(corpus: Corpus) -> list[str]:
    """Those of its formats that gave other documents, or none, under the first version of the readers."""
    return [label for label in corpus.summary().formats if label in _READ_ANEW]


def rules_by_source(corpus: Corpus, holdout: Record | None) -> dict[str, Record | None]:
    """Each source's part of the rule that ``hold_out`` gave for this corpus."""
    names = sources_of(corpus)
    if holdout is None:
        return dict.fromkeys(names)
    return {name: rule or None for name, rule in zip(names, by_source(holdout), strict=True)}


def by_source(record: Record) -> list[Record]:
    """A record of one corpus is that of its only source."""
    sources = record.get("sources")
    if not isinstance(sources, list):
        return [record]
    return [source if isinstance(source, Mapping) else {} for source in sources]


def _fingerprints(corpus: Corpus) -> Iterator[Record]:
    return (reading.fingerprint() for reading in corpus.usual_readings())


def _is_same(known: Record, own: Record) -> bool:
    """A cluster's hash depends on how it cut the files, so there the size decides."""
    return _has_same_size(known, own) if "sha256_of_parts" in known else bool(known.get("sha256") == own["sha256"])


def _has_same_size(known: Record, own: Record) -> bool:
    return all(known.get(key) == own[key] for key in ("documents", "bytes"))
