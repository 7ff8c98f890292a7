"""Training with the trainers of ``tokenizers``: the reference for our own learners.

They read the corpus themselves, report no progress while they learn, and give another WordPiece or Unigram each run.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

from tokenizers import Regex, models, pre_tokenizers, trainers
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.errors import RecipeError
from tokenizer_lib.internals import json_of
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.tokenizer.spelling import Spelling
from tokenizer_lib.training import assembly
from tokenizer_lib.training.document_rule import in_too_few_documents, spare_entries
from tokenizer_lib.training.libraries.characters import Characters, choose_characters, count_characters
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET

LONGEST_WORD = 1024  # their time grows with the square of a word's length


def train_with_tokenizers(corpus: Corpus, provenance: Provenance, progress: Progress) -> Tokenizer:
    recipe = provenance.recipe
    assert recipe is not None
    if recipe.traits.model == "Unigram" and recipe.min_frequency > 1:
        raise RecipeError("The Unigram trainer of tokenizers has no minimum frequency. Use the workbench engine.")
    room = recipe.vocab_size - len(assembly.reserved_pieces(recipe))
    characters = _characters(corpus, recipe, room, progress)
    pipeline = build_pipeline(recipe)
    pipeline.pre_tokenizer = _training_cuts(pipeline, recipe, characters.unwanted)
    pipeline.model = models.Unigram() if recipe.traits.model == "Unigram" else models.BPE()
    pipeline.train_from_iterator(
        _reported(corpus, progress), _trainer(recipe, room + spare_entries(corpus, recipe), characters.kept)
    )
    learnt = json_of(pipeline.model)
    normalize = str if pipeline.normalizer is None else pipeline.normalizer.normalize_str
    rare = in_too_few_documents(dict(learnt["vocab"]), corpus, recipe, normalize, progress)
    model = _model(recipe, _without(learnt, rare, recipe), room, characters.kept)
    return assembly.assemble(
        model, replace(provenance, notes=assembly.left_out_note(recipe, characters.left_out) + provenance.notes)
    )


def _characters(corpus: Corpus, recipe: Recipe, room: int, progress: Progress) -> Characters:
    if recipe.traits.byte_level:
        return Characters(list(BYTE_ALPHABET), [], 0)
    progress(Step("Counting characters"))
    pipeline = build_pipeline(recipe)
    spelling = Spelling.of(pipeline)
    normalize = str if pipeline.normalizer is None else pipeline.normalizer.normalize_str
    counts = count_characters("".join(map(normalize, batch)) for batch in corpus.batches())
    required = []
    room >>= len(recipe.word_marks)  # a character may need an entry with each mark and one without
    if spelling.space_mark:
        if spaces := counts.pop(" ", 0):
            counts[spelling.space_mark] += spaces
        required.append(spelling.space_mark)
    if (cut := pipeline.pre_tokenizer) is not None:
        for dropped in [character for character in counts if not cut.pre_tokenize_str(character)]:
            del counts[dropped]
    if recipe.traits.model == "Unigram":
        required += assembly.spelling_characters(recipe, recipe.vocab_size)
    return choose_characters(counts, recipe, room, required)


def _training_cuts(pipeline: LibraryTokenizer, recipe: Recipe, unwanted: list[str]) -> pre_tokenizers.PreTokenizer:
    """Cut long words, take out characters that get no entry, and break up text that spells a reserved piece."""
    cuts = [cut for cut in (pipeline.pre_tokenizer, pre_tokenizers.FixedLength(LONGEST_WORD)) if cut is not None]
    if unwanted:
        cuts.append(pre_tokenizers.Split(Regex(f"[{_escaped(unwanted)}]+"), "removed"))
    openings = [f"{_escaped(token[0])}(?={_escaped(token[1:])})" for token in recipe.added_tokens]
    if recipe.byte_fallback:
        openings.append("<(?=0x[0-9A-F]{2}>)")
    # Under WordPiece a cut would start a word, so there such entries are dropped later.
    if openings and recipe.traits.model != "WordPiece":
        cuts.append(pre_tokenizers.Split(Regex("|".join(openings)), "merged_with_previous"))
    return pre_tokenizers.Sequence(cuts)


def _escaped(characters: Iterable[str]) -> str:
    return "".join(f"\\x{{{ord(character):X}}}" for character in characters)


def _trainer(recipe: Recipe, room: int, characters: list[str]) -> trainers.Trainer:
    common = {"vocab_size": room, "initial_alphabet": characters, "show_progress": False}
    if recipe.traits.model == "Unigram":
        return trainers.UnigramTrainer(**common, max_piece_length=recipe.max_token_length)
    # Its tokens stay one short of max_token_length.
    return trainers.BpeTrainer(
        **common, **recipe.word_marks, min_frequency=recipe.min_frequency, max_token_length=recipe.max_token_length + 1
    )


def _reported(corpus: Corpus, progress: Progress) -> Iterator[list[str]]:
    documents = 0
    for batch in corpus.batches():
        yield batch
        documents += len(batch)
        progress(Step("Counting words", documents, None, "documents"))
    progress(Step("Learning the vocabulary"))


def _without(learnt: dict[str, Any], rare: set[str], recipe: Recipe) -> dict[str, Any]:
    prefix = recipe.word_marks.get("continuing_subword_prefix", "")
    return {
        "vocab": {piece: value for piece, value in dict(learnt["vocab"]).items() if piece not in rare},
        "merges": [
            (left, right)
            for left, right in learnt.get("merges", ())
            if rare.isdisjoint((left, right, left + right.removeprefix(prefix)))
        ],
    }


def _model(recipe: Recipe, learnt: dict[str, Any], room: int, characters: list[str]) -> models.Model:
    if recipe.traits.model == "Unigram":
        needed = set(characters)
        longer = [piece for piece in learnt["vocab"] if len(piece) > 1][: room - len(needed)]
        kept = needed.union(longer)
        return assembly.unigram_model(recipe, [entry for entry in learnt["vocab"].items() if entry[0] in kept])
    marks = recipe.word_marks
    pieces = sorted(learnt["vocab"].keys() - recipe.added_tokens, key=learnt["vocab"].get)
    if recipe.traits.model != "WordPiece":
        # It makes only the marked characters that it saw, and any other would vanish from a text.
        prefix, suffix = marks.get("continuing_subword_prefix", ""), marks.get("end_of_word_suffix", "")
        forms = [
            before + one + after for before in ("", prefix) for after in ("", suffix) for one in sorted(characters)
        ]
        pieces = list(dict.fromkeys(forms + pieces))
    vocab = {piece: token_id for token_id, piece in enumerate([*assembly.reserved_pieces(recipe), *pieces[:room]])}
    if recipe.traits.model == "WordPiece":
        return models.WordPiece(vocab, unk_token=recipe.roles.unk, **marks)
    fitting = takewhile(lambda merge: merge[0] + merge[1].removeprefix(prefix) in vocab, learnt["merges"])
    unknown = {} if recipe.traits.byte_level else {"unk_token": recipe.roles.unk, "byte_fallback": recipe.byte_fallback}
    return models.BPE(vocab, list(map(tuple, fitting)), **unknown, **marks)
