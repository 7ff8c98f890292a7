"""The compiled encoder: a tokenizer's stages, its model, and the words that it has met."""

from collections import deque

from tokenizer_lib.internals import stage_steps
from tokenizer_lib.tokenizer.encoders.compiled_model import library_model, sentencepiece_model
from tokenizer_lib.tokenizer.encoders.round_trips import RoundTrips, decodes_by_token
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model, user_defined_pieces
from tokenizer_lib.tokenizer.tokenizer import Tokenizer
from tokenizer_lib.words.block import Block
from tokenizer_lib.words.cutter import Cutter, Rewrite, built
from tokenizer_lib.words.cutting import Stage
from tokenizer_lib.words.models.known_words import Gathered, KnownWords
from tokenizer_lib.words.scanner import Scanner
from tokenizer_lib.words.sentencepiece_normalizer import SentencePieceNormalizer


class CompiledEncoder:
    """Threads may share one. Each borrows a table of known words, so there are as many as have run at once."""

    def __init__(self, tokenizer: Tokenizer, planned: list[Stage]) -> None:
        stages: list[Rewrite] = list(map(built, planned))
        if tokenizer.sentencepiece_model is None:
            model = library_model(tokenizer.library, cuts_words=any(isinstance(stage, Scanner) for stage in stages))
        else:
            proto = parse_model(tokenizer.sentencepiece_model)
            model, spec = sentencepiece_model(proto), proto.normalizer_spec
            rules, protected = spec.precompiled_charsmap, user_defined_pieces(proto)
            stages = [SentencePieceNormalizer(rules, protected, spec.add_dummy_prefix, spec.remove_extra_whitespaces)]
        self._cutter = Cutter([*stages, *map(built, model.stages)])
        self._model = model
        self._idle: deque[KnownWords] = deque()
        self.round_trips = (
            RoundTrips(tokenizer.library) if decodes_by_token(stage_steps(tokenizer.library.decoder)) else None
        )

    def encode(self, documents: bytes, *, traced: bool = False) -> Gathered | None:
        """None if this block needs the library. ``traced`` also finds where each token stands."""
        block = self._cutter.rewritten(Block.of(documents, traced=traced))
        try:
            known = self._idle.pop()
        except IndexError:
            known = KnownWords(self._model.tables, glued=bool(self._model.stages))
        found = known.gather(block, self._cutter.find(block.text))
        self._idle.append(known)  # not after an error, which may leave it half filled
        return found
