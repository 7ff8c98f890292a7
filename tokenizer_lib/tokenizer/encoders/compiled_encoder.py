"""The compiled encoder: a tokenizer's stages, its model, and the words that it has met."""

from collections import deque
from typing import Any

import numpy as np
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import decoders, models, normalizers, pre_tokenizers

from tokenizer_lib.internals import stage_steps
from tokenizer_lib.tokenizer.encoders.compiled_model import library_model, sentencepiece_model
from tokenizer_lib.tokenizer.encoders.plan import NoTwinError, StagePlan, plan_stages
from tokenizer_lib.tokenizer.encoders.round_trips import RoundTrips, decodes_by_token
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model, user_defined_pieces
from tokenizer_lib.tokenizer.tokenizer import Tokenizer
from tokenizer_lib.words.block import Block
from tokenizer_lib.words.cutter import Cutter, Rewrite, built
from tokenizer_lib.words.cutting import Literal
from tokenizer_lib.words.models.known_phrases import KnownPhrases
from tokenizer_lib.words.models.known_words import ROOMY, Gathered, KnownWords
from tokenizer_lib.words.models.seams import Seams
from tokenizer_lib.words.models.tables import UNIGRAM, ModelTables
from tokenizer_lib.words.scanner import Scanner, whole_texts
from tokenizer_lib.words.sentencepiece_normalizer import SentencePieceNormalizer
from tokenizer_lib.words.trie import build_trie, spans_of


class CompiledEncoder:
    """Threads may share one. Each borrows a table of known words, so there are as many as have run at once."""

    def __init__(self, tokenizer: Tokenizer, plan: StagePlan) -> None:
        if tokenizer.sentencepiece_model is None:
            model = library_model(tokenizer.library, phrases=("pattern", "stretches") in plan.stages)
            stages = list(map(built, plan.stages))
        else:
            proto = parse_model(tokenizer.sentencepiece_model)
            model, stages = sentencepiece_model(proto), _sentencepiece_stages(tokenizer, proto)
        tables, plain_pieces, self._early = model
        self._tables = tables._replace(opening=np.frombuffer(plan.opening.encode(), np.uint8))
        self._cutter = Cutter(stages)
        self._find, self._in_parts = self._cutter.find, False
        if plain_pieces and not any(isinstance(stage, Scanner) for stage in stages):
            self._find, self._in_parts = Seams(tables, plain_pieces).spans, True
        self._idle: deque[KnownWords] = deque()
        by_token = decodes_by_token(stage_steps(tokenizer.library.decoder))
        self.round_trips = RoundTrips(tokenizer.library) if by_token else None

    def encode(self, documents: bytes, *, traced: bool = False, roomy: bool = False) -> Gathered | None:
        """None if this block needs the library. ``traced`` also finds where each token stands.

        ``roomy`` lets the table of known words grow larger than a stream could afford.
        """
        block = self._cutter.rewritten(Block.of(documents, traced=traced))
        try:
            known = self._idle.pop()
        except IndexError:
            tables, early = self._tables, self._early
            known = KnownPhrases(tables, early) if early else KnownWords(tables, in_parts=self._in_parts)
        known.room = ROOMY if roomy else 1
        found = known.gather(block, self._find(block.text))
        self._idle.append(known)  # not after an error, which may leave it half filled
        return found


def warm_up() -> None:
    """Compile every kernel of encoding and scoring, or load it from the cache."""
    library = LibraryTokenizer(models.BPE({"a": 0, "b": 1, "ab": 2, "?": 3}, [("a", "b")], unk_token="?"))
    library.normalizer = normalizers.Sequence([normalizers.Lowercase(), normalizers.Strip(), normalizers.Prepend("b")])
    library.decoder = decoders.Fuse()
    library.add_tokens(["7"])
    documents = " ".join(f"A{chr(0x100 + number)}7{number}" for number in range(900)).encode() + b"\xff"
    for cuts in ([], [pre_tokenizers.Whitespace(), pre_tokenizers.Digits(individual_digits=True)]):
        library.pre_tokenizer = pre_tokenizers.Sequence(cuts)
        tokenizer = Tokenizer(library)
        encoder = CompiledEncoder(tokenizer, plan_stages(library, tokenizer.added_tokens))
        if found := encoder.encode(documents, traced=True):
            RoundTrips(library).changed(documents, found.ids.astype(np.int64), found.edges)
    block = SentencePieceNormalizer(b"", [], True, True)(Block.of(documents))
    unigram = ModelTables(UNIGRAM, build_trie(spans_of([]), np.empty(0, np.int64)), 0, sentencepiece=True)
    KnownWords(unigram, in_parts=True).gather(block, whole_texts(block.text))
    merging, block = library_model(library).tables, Block.of(b"ab a\xff")
    KnownPhrases(merging, merging).gather(block, whole_texts(block.text))


def _sentencepiece_stages(tokenizer: Tokenizer, proto: Any) -> list[Rewrite]:
    spec, own = proto.normalizer_spec, user_defined_pieces(proto)
    try:
        normalizer = SentencePieceNormalizer(
            spec.precompiled_charsmap, own, spec.add_dummy_prefix, spec.remove_extra_whitespaces
        )
    except ValueError:
        raise NoTwinError("normalization rules that are damaged") from None
    if not own or proto.trainer_spec.model_type != proto.trainer_spec.BPE:
        return [normalizer]
    # BPE takes a user-defined piece whole and never merges it, which makes it an added token.
    return [normalizer, built(("literals", tuple(Literal(piece, tokenizer.token_to_id(piece)) for piece in own)))]
