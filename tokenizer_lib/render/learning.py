"""A BPE's first merges: a player for the page and for notebooks, and a table for the terminal.

Each step's panel is drawn here. ``static/learning.js`` shows one at a time, and draws the text before and after it.
"""

import json
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from markupsafe import Markup

from tokenizer_lib.analysis.inspect.learning import Backdrop
from tokenizer_lib.analysis.result_table import ResultTable
from tokenizer_lib.render.inspection_tables import legible
from tokenizer_lib.render.parts.html import badge, block, code_block, folded, hint, joined, lead
from tokenizer_lib.render.parts.tables import Column, csv_links, records, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.render.parts.token_view import COLOURS
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.spelling import readable
from tokenizer_lib.visible import terminal_safe
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows.learning import Learning
from tokenizer_lib.workflows.split import whole_characters

Record = dict[str, Any]

_STEPS_PLAYED = 300

_PLAYER = Markup(
    '<tw-learning data-text="{text}">'
    '<div class="tw-player" role="group" aria-label="Step through the merges">'
    '<button type="button" class="tw-play" data-move="play">Play</button>'
    '<button type="button" data-move="-1">Back</button><button type="button" data-move="1">Next</button>'
    '<input type="range" min="1" max="{steps}" value="1" aria-label="Merge"></div>'
    '<div class="tw-choices">{choices}</div><div class="tw-view">{rows}</div>'
    '<div class="tw-new-entries"><span class="tw-hint">New entries</span>{learnt}</div>'
    '<p class="tw-spoken" role="status"></p></tw-learning>'
)
_ROW = Markup(
    '<div class="tw-row tw-{0}"><div class="tw-row-head"><b class="tw-name">{1}</b><span class="tw-count"></span></div>'
    '<div class="tw-tokens" dir="auto" tabindex="0" role="group" '
    'aria-label="The text {0} this merge. Arrow keys step through its tokens."></div></div>'
)


def learning_view(learning: Learning) -> Markup:
    table = learning.table
    steps = table_html(table, _columns(table), label="Merges", most=_STEPS_PLAYED)
    return block(
        learning_html(table, learning.notes),
        folded("Every step as a table", steps, csv_links({"Merges": table})) if len(table) else "",
        folded("The command that repeats this", code_block(learning.command)),
    )


def learning_html(table: ResultTable, notes: Sequence[str] = ()) -> Markup:
    backdrop: Backdrop = table.backdrop
    rows = records(table.iloc[:_STEPS_PLAYED])
    notes = [*backdrop.notes, *notes]
    if any(len(letter.ids) > 1 for letter in whole_characters(backdrop.letters)):
        notes.insert(0, "A number over the text counts the tokens that share that place, such as a letter's bytes.")
    if len(rows) < len(table):
        notes.append(f"The first {len(rows)} of {len(table):,} merges are played.")
    return block(lead(*_summary(table)), _player(rows, backdrop) if rows else "", *map(hint, notes))


def terminal_learning(learning: Learning) -> Shown:
    table = learning.table
    backdrop: Backdrop = table.backdrop
    sentence, detail = _summary(table)
    shown: Shown = [line(sentence, "bold")]
    if len(table):
        shown += [line(_merged_text(backdrop)), line(), line(detail), terminal_table(table, _columns(table)), line()]
    return [*shown, *(line(note, "yellow") for note in (*backdrop.notes, *learning.notes))]


def _summary(table: ResultTable) -> tuple[str, str]:
    backdrop: Backdrop = table.backdrop
    if not len(table):
        return "No merge is learnt from this text.", ""
    before = sum(len(letter.ids) for letter in backdrop.letters)
    after = before - sum(map(bool, backdrop.joined_at))
    merges = counted(len(table), "merge takes", "merges take")
    change = f"from {counted(before, 'token')} to {after:,}"
    letters = "bytes" if backdrop.tokenizer.spelling.byte_level else "characters"
    rule = f"BPE starts from single {letters}, and keeps joining the two neighbours that occur most often"
    where = "." if backdrop.is_whole_corpus else " in the corpus that it learns from."
    return f"{merges} this text {change}.", rule + where


def _player(rows: Sequence[Record], backdrop: Backdrop) -> Markup:
    tokenizer = backdrop.tokenizer
    first_refusal = next((row["step"] for row in rows if row["passed_over"]), len(rows) + 1)
    learnt = (
        Markup('<button type="button" tabindex="-1" data-step="{0}" title="Merge {0}">{1}</button>').format(
            row["step"], _chip(tokenizer, row["left"] + row["right"], row["step"])
        )
        for row in rows
    )
    return _PLAYER.format(
        text=_text_json(rows, backdrop),
        steps=len(rows),
        choices=joined(_choice(row, len(rows), tokenizer, row["step"] >= first_refusal) for row in rows),
        rows=_ROW.format("before", "Before") + _ROW.format("after", "After"),
        learnt=joined(learnt),
    )


def _text_json(rows: Sequence[Record], backdrop: Backdrop) -> str:
    """``entries`` has the line of the token view's tip for each id: its bytes in hex, and its piece."""
    tokenizer, letters = backdrop.tokenizer, whole_characters(backdrop.letters)
    ids = {token_id for letter in letters for token_id in letter.ids} | {row["id"] for row in rows}
    return json.dumps(
        {
            "letters": [[terminal_safe(letter.text), letter.ids, letter.status] for letter in letters],
            "joinedAt": backdrop.joined_at,
            "firstId": rows[0]["id"],
            "entries": {
                one: f"{tokenizer.token_bytes(one).hex()} {legible(tokenizer.id_to_token(one))}" for one in ids
            },
        },
        separators=(",", ":"),
    )


def _choice(row: Record, steps: int, tokenizer: Tokenizer, some_refused: bool) -> Markup:
    pairs = [(row["left"], row["right"], row["count"]), *row["runners_up"]]
    first_id = row["id"] - row["step"] + 1

    def chip(piece: str) -> Markup:
        return _chip(tokenizer, piece, (tokenizer.token_to_id(piece) or 0) - first_id + 1)

    def pair(left: str, right: str) -> Markup:
        return Markup('<span class="tw-neighbours" dir="{}">{}<i>+</i>{}</span>').format(
            _direction(tokenizer, left, right), chip(left), chip(right)
        )

    race = (
        Markup(
            '<li>{}<span class="tw-bar-track"><span class="tw-bar" style="--share:{:.3f}"></span>{:,}{}</span></li>'
        ).format(
            pair(left, right), count / row["count"], count, badge("tie") if place and count == row["count"] else ""
        )
        for place, (left, right, count) in enumerate(pairs)
    )
    return Markup(
        '<section class="tw-choice"><div class="tw-why"><p class="tw-hint">Merge {step} of {steps}</p>'
        '<p class="tw-sum">{pair}<span class="tw-equals"><i>=</i>{made}</span></p>{reasons}</div>'
        '<ol class="tw-race" aria-label="The pair chosen and the runners-up, with their counts">{race}</ol></section>'
    ).format(
        step=row["step"],
        steps=steps,
        pair=pair(row["left"], row["right"]),
        made=chip(row["left"] + row["right"]),
        reasons=Markup("<p>{}</p>").format(Markup(" ").join(_reasons(row, tokenizer, some_refused, chip))),
        race=joined(race),
    )


def _reasons(row: Record, tokenizer: Tokenizer, some_refused: bool, chip: Callable[[str], Markup]) -> Iterator[str]:
    times, among = _times(row["count"]), " that the rules allow" if some_refused else ""
    if language := row.get("language"):
        yield f"It is the turn of {terminal_safe(language)}, whose aligned lines take the most tokens."
    if not row["tie"]:
        rank = f"more often than any other{among}" if row["runners_up"] else f"and is the last one{among}"
        yield f"This pair occurs {times}, {rank}."
    else:
        on_left = row["tie"] == "lower left id"
        ours, theirs = (row["left"], row["runners_up"][0][0]) if on_left else (row["right"], row["runners_up"][0][1])
        yield f"This pair occurs {times}, and so does the next."
        yield Markup("The tie goes to the pair whose {} has the lower id: {} is {:,} and {} is {:,}.").format(
            "first part" if on_left else "second part",
            chip(ours),
            tokenizer.token_to_id(ours),
            chip(theirs),
            tokenizer.token_to_id(theirs),
        )
    yield from _refusals(row["passed_over"], tokenizer)


def _refusals(passed_over: Sequence[tuple[int, str]], tokenizer: Tokenizer) -> Iterator[Markup]:
    recipe = tokenizer.provenance.recipe
    assert recipe is not None
    rules = {
        "too few documents": f"a long entry must occur in {recipe.min_documents} documents, or it could be private",
        "reserved spelling": "no entry may be spelt like a special token or a byte",
    }
    for reason, rule in rules.items():
        if counts := [count for count, why in passed_over if why == reason]:
            pairs = counted(len(counts), "pair that occurs", "pairs that occur up to")
            yield Markup('<span class="tw-passed">It passed over {} {}: {}.</span>').format(
                pairs, _times(counts[0]), rule
            )


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def _chip(tokenizer: Tokenizer, piece: str, made_at: int) -> Markup:
    """An entry keeps the colour of the merge that made it, here and in the text. The alphabet is grey."""
    colour = f" tw-c{(made_at - 1) % COLOURS}" if made_at > 0 else ""
    return Markup('<bdi class="tw-chip{}">{}</bdi>').format(colour, legible(_text(tokenizer, piece)))


def _text(tokenizer: Tokenizer, piece: str) -> str:
    return readable(tokenizer.spelling.true_bytes(piece))


def _direction(tokenizer: Tokenizer, *pieces: str) -> str:
    """``dir="auto"`` does not look inside the chips, which are isolated."""
    text = b"".join(map(tokenizer.spelling.true_bytes, pieces)).decode(errors="ignore")
    strong = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return "ltr" if next(strong, "L") == "L" else "rtl"


def _merged_text(backdrop: Backdrop) -> str:
    """The text after the last merge, with a bar between its tokens but never inside a character."""
    parts, ids_before = [], 0
    for letter in whole_characters(backdrop.letters):
        if letter.ids and ids_before and not backdrop.joined_at[ids_before - 1]:
            parts.append("│")
        parts.append(legible(letter.text))
        ids_before += len(letter.ids)
    return "".join(parts)


def _columns(table: ResultTable) -> list[Column]:
    tokenizer: Tokenizer = table.backdrop.tokenizer

    def part(piece: str) -> str:
        return legible(_text(tokenizer, piece))

    def runners_up(pairs: Sequence[tuple[str, str, int]]) -> str:
        return ", ".join(f"{part(left)}│{part(right)} ({count:,})" for left, right, count in pairs)

    def passed_over(pairs: Sequence[tuple[int, str]]) -> str:
        reasons = [reason for _, reason in pairs]
        return ", ".join(f"{counted(reasons.count(one), 'pair')}: {one}" for one in dict.fromkeys(reasons))

    return [
        Column("step", "Step"),
        *([Column("language", "Turn of")] if "language" in table else []),
        Column("left", "Left", part),
        Column("right", "Right", part),
        Column("count", "Count", meaning="How often the two were neighbours at that step."),
        Column("text", "New entry", legible),
        Column("runners_up", "Runners-up", runners_up),
        Column("tie", "Tie goes to"),
        *([Column("passed_over", "Passed over", passed_over)] if table["passed_over"].map(len).any() else []),
    ]
