"""The compiled encoder: a tokenizer's stages, its model, and the words that it has met."""

from typing import Any

import numpy as np

from tokenizer_lib.internals import stage_steps
from tokenizer_lib.tokenizer.encoders.compiled_model import library_model, sentencepiece_model
from tokenizer_lib.tokenizer.encoders.plan import NoTwinError, StagePlan
from tokenizer_lib.tokenizer.encoders.round_trips import RoundTrips, decodes_by_token
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model, user_defined_pieces
from tokenizer_lib.tokenizer.tokenizer import Tokenizer
from tokenizer_lib.words.block import Block
from tokenizer_lib.words.cutter import Cutter, Rewrite, built
from tokenizer_lib.words.cutting import Literal
from tokenizer_lib.words.models.known_phrases import KnownPhrases
from tokenizer_lib.words.models.known_words import Gathered, KnownWords
from tokenizer_lib.words.models.seams import Seams
from tokenizer_lib.words.scanner import Scanner
from tokenizer_lib.words.sentencepiece_normalizer import SentencePieceNormalizer


class CompiledEncoder:
    """Threads may share one."""

    def __init__(self, tokenizer: Tokenizer, plan: StagePlan) -> None:
        if tokenizer.sentencepiece_model is None:
            model = library_model(tokenizer.library, phrases=("pattern", "stretches") in plan.stages)
            stages = list(map(built, plan.stages))
        else:
            proto = parse_model(tokenizer.sentencepiece_model)
            model, stages = sentencepiece_model(proto), _sentencepiece_stages(tokenizer, proto)
        tables, plain_pieces, early = model
        tables = tables._replace(opening=np.frombuffer(plan.opening.encode(), np.uint8))
        self._cutter = Cutter(stages)
        self._find, in_parts = self._cutter.find, False
        if plain_pieces and not any(isinstance(stage, Scanner) for stage in stages):
            self._find, in_parts = Seams(tables, plain_pieces).spans, True
        self._known = KnownPhrases(tables, early) if early else KnownWords(tables, in_parts=in_parts)
        by_token = decodes_by_token(stage_steps(tokenizer.library.decoder))
        self.round_trips = RoundTrips(tokenizer.library) if by_token else None

    def encode(self, documents: bytes, *, traced: bool = False) -> Gathered | None:
        """None if this block needs the library. ``traced`` also finds where each token stands."""
        block = self._cutter.rewritten(Block.of(documents, traced=traced))
        return self._known.gather(block, self._find(block.text))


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
