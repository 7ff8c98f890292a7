"""Why tokenizers differ, and the words that each splits worst. Every word and document opens in the token view."""

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.analysis.compare.diff import Diff
from tokenizer_lib.analysis.compare.differences import Differences
from tokenizer_lib.analysis.scores.formulas import LOSES_TEXT
from tokenizer_lib.analysis.scores.glossary import SCORES
from tokenizer_lib.render.diff import diff_html
from tokenizer_lib.render.parts.charts import SERIES_COLOURS, Bar, bar_chart
from tokenizer_lib.render.parts.html import badge, folded, heading, hint, joined, lead, plain
from tokenizer_lib.render.parts.tables import Column, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.render.parts.token_view import token_view
from tokenizer_lib.render.scores import columns, notices
from tokenizer_lib.visible import with_visible_whitespace
from tokenizer_lib.wording import counted, percent
from tokenizer_lib.workflows.compare import Study, shown_documents
from tokenizer_lib.workflows.split import SplitRow

_LABEL_CHARACTERS = 40


def word_label(word: str) -> str:
    """Spacing is made visible, and a long run is cut short."""
    return _shortened(with_visible_whitespace(word))


def overlap_sentence(differences: Differences) -> str:
    row = differences.overlap.iloc[0]
    return (
        f"The vocabularies share {counted(int(row['shared']), 'entry', 'entries')}: {percent(row['share_of_first'])} "
        f"of {differences.first} and {percent(row['share_of_second'])} of {differences.second}."
    )


def explanation_html(study: Study) -> Markup:
    """The first pair is open, and so is the only tokenizer's list of words."""
    parts: list[str] = []
    if study.differences:
        first, *others = study.differences
        parts += [heading("Why they differ"), _differences_html(study, first)]
        parts += [folded(f"{one.first} against {one.second}", _spaced(_differences_html(study, one))) for one in others]
    parts += [heading("Words that are split worst"), hint("Ranked by extra tokens: those beyond one per occurrence.")]
    for name, words in study.costly_words.items():
        listing = _costly_html(study, name, words)
        parts.append(folded(f"Words that {name} splits worst", listing) if study.differences else listing)
    return joined(parts)


def terminal_costly_words(name: str, words: pd.DataFrame) -> Shown:
    if words.empty:
        return [line(f"{name} has one token for every word of this text.", "bold")]
    lost = ["lost_characters"] if words["lost_characters"].any() else []
    return [
        line(f"The words that {name} splits worst, by their tokens beyond one per occurrence:", "bold"),
        line(),
        terminal_table(words, columns("word", "pieces", "occurrences", "tokens_each", "extra_tokens", *lost)),
    ]


def differences_html(found: Differences) -> Markup:
    """As tables, because only a study holds the splits of its examples."""
    tables = (table_html(table, chosen, label=title) for title, table, chosen in _tables(found))
    key, overlap = hint(_gain_key(found)), hint(overlap_sentence(found))
    return joined([lead(*found.sentences), notices(found.notes), key, *tables, overlap])


def terminal_differences(found: Differences) -> Shown:
    shown: Shown = [line(found.verdict, "bold"), line(_gain_key(found), "dim")]
    for _, table, chosen in _tables(found):
        shown += [line(), terminal_table(table, chosen)]
    return [*shown, line(), line(overlap_sentence(found))]


def _gain_key(found: Differences) -> str:
    return f"Tokens saved are those that {found.first} saves; below zero, {found.second} is cheaper."


def _tables(found: Differences) -> list[tuple[str, pd.DataFrame, list[Column]]]:
    counts = [Column("tokens_first", found.first), Column("tokens_second", found.second)]
    pieces = [Column("pieces_first", found.first, word_label), Column("pieces_second", found.second, word_label)]
    start = Column("text", "Text", lambda text: word_label(text).replace("·", " "))
    word = Column("word", "Word", word_label)
    tables = [
        ("Kinds of text", found.kinds, [*columns("kind"), *counts, *columns("gain")]),
        ("Words", found.words, [word, *pieces, *columns("occurrences", "gain", "catch")]),
        ("Documents", found.documents, [*columns("document"), start, *counts, *columns("gain", "catch")]),
    ]
    return [(title, table, chosen) for title, table, chosen in tables if not table.empty]


def _differences_html(study: Study, differences: Differences) -> Markup:
    pair = (differences.first, differences.second)
    colours = [study.sources.index.get_loc(name) for name in pair]
    kinds = [
        (
            f"Tokens spent on {kind}",
            [
                Bar(name, tokens, f"{tokens:,}", colour)
                for name, tokens, colour in zip(pair, row[["tokens_first", "tokens_second"]], colours, strict=True)
            ],
        )
        for kind, row in differences.kinds.iterrows()
        if row["occurrences"]
    ]
    sides = [_side_html(study, differences, side, colour) for side, colour in enumerate(colours)]
    if differences.kinds["gain"].sum() < 0:
        sides.reverse()  # the cheaper one first
    return joined(
        [
            lead(*differences.sentences),
            Markup('<div class="tw-sides">{}</div>').format(joined(sides)),
            folded("Words, numbers, punctuation and spacing", bar_chart(kinds)),
            _changes_html(study.diffs[differences.second]),
            hint(f"{overlap_sentence(differences)} {SCORES['shared'].meaning}"),
        ]
    )


def _changes_html(found: Diff) -> Markup:
    answer = {"same": "Yes, they are the same", "adds": "Yes, it only adds", "breaks": "No"}[found.status]
    return folded(f"Can a model of {found.old} use {found.new}? {answer}", _spaced(diff_html(found, judged=False)))


def _side_html(study: Study, differences: Differences, side: int, colour: int) -> Markup:
    pair, sign = (differences.first, differences.second), -1 if side else 1
    documents = shown_documents(differences)
    lists = []
    for title, table, text_column in (("Words", differences.words, "example"), ("Documents", documents, "text")):
        entries = [
            _entry(
                word_label(key) if title == "Words" else _shortened(" ".join(row["text"].split())),
                row["catch"],
                abs(row["gain"]) / table["gain"].abs().max(),
                f"{abs(row['gain']):,}",
                study.rows(row[text_column], pair),
                f"It occurs {counted(row['occurrences'], 'time')} in the text."
                if title == "Words"
                else f"Document {key:,} takes {row['tokens_first']:,} and {row['tokens_second']:,} tokens.",
            )
            for key, row in table[table["gain"] * sign > 0].iterrows()
        ]
        lists.append(_listing(f"{title} where {pair[side]} gains", "Tokens saved", entries, colour, "There are none."))
    return Markup("<div>{}</div>").format(joined(lists))


def _costly_html(study: Study, name: str, words: pd.DataFrame) -> Markup:
    waste = words["extra_tokens"] + words["lost_characters"]
    entries = [
        _entry(
            _shortened(row["pieces"]),
            LOSES_TEXT if row["lost_characters"] else "",
            waste[word] / waste.max(),
            f"{waste[word]:,}",
            study.rows(row["example"], [name]),
            f"“{word_label(word)}” occurs {counted(row['occurrences'], 'time')} in the text, "
            f"at {row['tokens_each']:.1f} tokens each.",
        )
        for word, row in words.iterrows()
    ]
    cost = "Extra tokens" + (" and lost characters" if words["lost_characters"].any() else "")
    return _listing("Word", cost, entries, study.sources.index.get_loc(name), "Every word is one token.")


def _listing(title: str, unit: str, entries: Sequence[Markup], colour: int, if_empty: str) -> Markup:
    return Markup('<div class="tw-listing tw-s{}"><p><b>{}</b><span>{}</span></p>{}</div>').format(
        colour % SERIES_COLOURS, plain(title), unit, joined(entries) or hint(if_empty)
    )


def _entry(label: str, catch: str, share: float, amount: str, rows: Sequence[SplitRow], remark: str) -> Markup:
    mark = badge(catch, "bad" if catch == LOSES_TEXT else "warn") if catch else ""
    return Markup(
        '<details class="tw-entry"><summary><span><bdi>{}</bdi> {}</span>'
        '<span class="tw-meter" style="--share:{:.3f}"></span><span>{}</span></summary>{}</details>'
    ).format(plain(label), mark, share, amount, _spaced(hint(remark) + token_view(rows)))


def _spaced(content: Markup) -> Markup:
    return Markup('<div class="tw">{}</div>').format(content)


def _shortened(text: str) -> str:
    return text if len(text) <= _LABEL_CHARACTERS else text[: _LABEL_CHARACTERS - 1] + "…"
