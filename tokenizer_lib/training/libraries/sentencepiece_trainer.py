"""The two SentencePiece kinds, on that library's trainer.

The trainer only learns pieces, from text that is already normalised and cut. The model around them is put together
here, so that the special tokens keep their order, the size holds, and nothing of this machine ends up in the file.
"""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from tokenizers import normalizers

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.errors import CorpusError, RecipeError
from tokenizer_lib.internals import stage_steps
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.borrowed import TRAINER_SWITCHES
from tokenizer_lib.recipe.pipeline import SPACE_MARK, text_changes
from tokenizer_lib.tokenizer import Provenance, Tokenizer, sentencepiece_proto
from tokenizer_lib.training import assembly
from tokenizer_lib.training.assembly import Scored
from tokenizer_lib.training.document_rule import in_too_few_documents, spare_entries
from tokenizer_lib.training.libraries.characters import choose_characters, count_characters
from tokenizer_lib.training.libraries.sentencepiece_process import trained_model
from tokenizer_lib.training.libraries.sentencepiece_rules import rule_table
from tokenizer_lib.wording import percent

MOST_CHARACTERS = 64_000_000  # its trainer holds the text whole, at some 30 bytes a character
THREADS = 4  # Unigram's sums depend on the number of threads, so it is the same on every machine
LONGEST_SENTENCE = 1000  # in characters; it skips a sentence of over 4,192 bytes

_WALL = "\t"  # the trainer learns nothing across a tab, nor the tab itself
_UNLEARNABLE = "\0▅"  # it skips a sentence that holds its own mark for unknown text
_SENTENCE = re.compile(rf"(?s).{{1,{LONGEST_SENTENCE}}}(?:\Z|(?={SPACE_MARK}))|.{{1,{LONGEST_SENTENCE}}}")


@dataclass
class _Sentences:
    """Every ``stride``-th sentence of the corpus."""

    sentences: list[str]
    stride: int = 1


def train_with_sentencepiece(corpus: Corpus, provenance: Provenance, progress: Progress) -> Tokenizer:
    recipe = provenance.recipe
    assert recipe is not None
    _check_borrowed(recipe)
    symbols = _borrowed(recipe).get("user_defined", [])
    sample = _sample(corpus, recipe, progress)
    sentences = sample.sentences
    counts = count_characters("".join(sentences[start : start + 5000]) for start in range(0, len(sentences), 5000))
    counts.pop("\0", None)  # no piece can hold it
    room = recipe.vocab_size - len(assembly.reserved_pieces(recipe)) - len(symbols)
    spelling = assembly.spelling_characters(recipe, recipe.vocab_size) if recipe.traits.model == "Unigram" else []
    characters = choose_characters(counts, recipe, room, [SPACE_MARK, *spelling])

    progress(Step("Learning the vocabulary"))
    walls = dict.fromkeys(map(ord, [*characters.unwanted, *_UNLEARNABLE]), _WALL)
    for place, sentence in enumerate(sentences):  # in place, so that the text is not held twice
        sentences[place] = sentence.translate(walls)
    unlearnt = [character for character in characters.kept if character not in counts or character in "\t▅"]
    proto = _run_trainer(
        sentences, recipe, recipe.vocab_size - len(unlearnt) - len(symbols) + spare_entries(corpus, recipe)
    )
    scores = {piece.piece: piece.score for piece in proto.pieces if piece.type == piece.NORMAL}
    for rare in in_too_few_documents(scores, corpus, recipe, _normalizing(recipe), progress):
        del scores[rare]
    _rebuild(proto, recipe, _learnt_pieces(scores, [one for one in characters.kept if one not in symbols], room))

    library = sentencepiece_proto.convert(proto)
    # Its own copy of the rule table would drop the accent of a decomposed É.
    spaces = [normalizers.Prepend(SPACE_MARK), normalizers.Replace(" ", SPACE_MARK)]
    library.normalizer = normalizers.Sequence([*text_changes(recipe), *(_borrowed_steps(recipe) or spaces)])
    notes = assembly.left_out_note(recipe, characters.left_out) + _sampling_note(recipe, sample.stride)
    return assembly.complete(
        library, replace(provenance, notes=notes + provenance.notes), proto.SerializeToString(deterministic=True)
    )


def _borrowed(recipe: Recipe) -> dict[str, Any]:
    return recipe.like.sentencepiece if recipe.like else {}


def _borrowed_steps(recipe: Recipe) -> list[normalizers.Normalizer]:
    """They also mark the spaces."""
    return [recipe.like.stages().normalizer] if recipe.like and recipe.like.sentencepiece else []


def _check_borrowed(recipe: Recipe) -> None:
    if not (borrowed := _borrowed(recipe)):
        return
    least = len(assembly.reserved_pieces(recipe)) + len(borrowed["user_defined"]) + 1
    if recipe.vocab_size < least:
        raise RecipeError(
            f"With its source's user-defined symbols it needs at least {least:,} entries. Raise the size."
        )
    has_rules = any(step["type"] == "Precompiled" for step in stage_steps(*_borrowed_steps(recipe)))
    if has_rules and text_changes(recipe):
        twin = recipe.traits.alternative
        raise RecipeError(f"A .model holds one table of text changes, and its source has one already. Pick {twin}.")


def _sample(corpus: Corpus, recipe: Recipe, progress: Progress) -> _Sentences:
    sample, held = _Sentences([]), 0
    for place, sentence in enumerate(_sentences(corpus, recipe, progress)):
        if place % sample.stride == 0:
            sample.sentences.append(sentence)
            held += len(sentence)
            if held > MOST_CHARACTERS:
                sample = _Sentences(sample.sentences[::2], 2 * sample.stride)
                held = sum(map(len, sample.sentences))
    return sample


def _normalizing(recipe: Recipe) -> Callable[[str], str]:
    steps = [*text_changes(recipe), *_borrowed_steps(recipe)]
    return normalizers.Sequence(steps).normalize_str if steps else str


def _sentences(corpus: Corpus, recipe: Recipe, progress: Progress) -> Iterator[str]:
    borrowed, normalize = _borrowed_steps(recipe), _normalizing(recipe)
    # A user-defined symbol is always taken whole, so nothing is learnt inside or across one.
    symbol = _any_of(_borrowed(recipe).get("user_defined", []))
    documents = 0
    for batch in corpus.batches():
        for document in filter(None, map(normalize, batch)):
            parts = (
                filter(None, symbol.split(document)) if borrowed else [SPACE_MARK + document.replace(" ", SPACE_MARK)]
            )
            for marked in parts:
                yield from (marked,) if len(marked) <= LONGEST_SENTENCE else _SENTENCE.findall(marked)
        documents += len(batch)
        progress(Step("Reading the corpus", documents, None, "documents"))


def _any_of(symbols: list[str]) -> re.Pattern[str]:
    """The longest wins. They are grouped by their first character, since Gemma has thousands."""
    rests: dict[str, list[str]] = {}
    for symbol in sorted(symbols, key=len, reverse=True):
        rests.setdefault(symbol[0], []).append(re.escape(symbol[1:]))
    groups = (f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in rests.items())
    return re.compile("|".join(groups) or "(?!)")


def _run_trainer(sentences: list[str], recipe: Recipe, size: int) -> Any:
    borrowed = _borrowed(recipe).get("trainer", {})
    switches = {name: bool(borrowed[name]) for name in TRAINER_SWITCHES if name in borrowed}
    try:
        model = trained_model(
            sentences,
            model_type=recipe.traits.model.lower(),
            vocab_size=size + 1,  # a wall can take a place; the surplus is cut afterwards
            hard_vocab_limit=False,
            character_coverage=1.0,
            byte_fallback=recipe.byte_fallback,
            max_sentencepiece_length=recipe.max_token_length,
            split_digits=recipe.split_digits,
            split_by_whitespace=not recipe.merge_across_spaces,
            **{"allow_whitespace_only_pieces": True, **switches},
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            unk_piece=recipe.roles.unk,
            control_symbols=[token for token in recipe.all_special_tokens if token != recipe.roles.unk],
            bos_id=-1,
            eos_id=-1,
            num_threads=THREADS,
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        twin = recipe.traits.alternative
        raise CorpusError(f"SentencePiece cannot learn from this corpus ({error}). Pick {twin}.") from error
    return sentencepiece_proto.parse_model(model)


def _learnt_pieces(scores: dict[str, float], characters: list[str], room: int) -> Scored:
    """What the trainer learnt, cut to ``room``, with every one of ``characters`` among it."""
    longer = [piece for piece in scores if len(piece) > 1][: room - len(characters)]
    kept, lowest = {*characters, *longer}, min(scores.values(), default=0.0)
    missing = [(character, lowest - 1) for character in characters if character not in scores]
    return [(piece, score) for piece, score in scores.items() if piece in kept] + missing


def _rebuild(proto: Any, recipe: Recipe, learnt: Scored) -> None:
    types, spec = proto.SentencePiece, proto.trainer_spec
    del proto.pieces[:]
    for piece in assembly.reserved_pieces(recipe):
        reserved = types.CONTROL if piece in recipe.all_special_tokens else types.BYTE
        proto.pieces.add(piece=piece, score=0.0, type=types.UNKNOWN if piece == recipe.roles.unk else reserved)
    for piece in _borrowed(recipe).get("user_defined", []):
        proto.pieces.add(piece=piece, score=0.0, type=types.USER_DEFINED)
    for piece, score in learnt:
        proto.pieces.add(piece=piece, score=score)
    for role in ("unk", "bos", "eos", "pad"):
        token = getattr(recipe.roles, role)
        setattr(spec, f"{role}_id", -1 if token is None else recipe.special_tokens.index(token))
        if token is not None:
            setattr(spec, f"{role}_piece", token)
    spec.vocab_size, spec.character_coverage = len(proto.pieces), recipe.character_coverage
    proto.normalizer_spec.add_dummy_prefix = True
    if borrowed := _borrowed(recipe):
        proto.normalizer_spec.ParseFromString(base64.b64decode(borrowed["normalizer"]))
    if table := rule_table(recipe):
        proto.normalizer_spec.name, proto.normalizer_spec.precompiled_charsmap = "user_defined", table


def _sampling_note(recipe: Recipe, stride: int) -> tuple[str, ...]:
    if stride == 1:
        return ()
    twin = recipe.traits.alternative
    return (
        f"SentencePiece holds its text in memory, so it learnt from an evenly spread {percent(1 / stride)} "
        f"of the corpus. {twin} learns from all of it.",
    )
