"""What an extended or a trimmed tokenizer takes over from its base."""

from typing import Any

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.hub.tokenizer_files import MAIN_FILES, SENTENCEPIECE_FILES
from tokenizer_lib.recipe.kinds import kind_of_file
from tokenizer_lib.tokenizer import Provenance, Tokenizer
from tokenizer_lib.tokenizer.as_sentencepiece import is_like_llama_2
from tokenizer_lib.tokenizer.sentencepiece_proto import follow_user_defined


def derived(base: Tokenizer, library: LibraryTokenizer, proto: Any, *, name: str, provenance: Provenance) -> Tokenizer:
    """The base with another vocabulary. ``proto`` is the changed SentencePiece model, if the base has one."""
    model = None
    if proto is not None:
        proto.trainer_spec.vocab_size = len(proto.pieces)
        follow_user_defined(library, proto)
        model = bytes(proto.SerializeToString())
    made = Tokenizer(
        library, name=name, roles=base.roles, provenance=provenance, sentencepiece_model=model, config=base.config
    )
    made.copied_files = {name: file for name, file in base.copied_files.items() if name not in MAIN_FILES}
    return made


def left_behind_notes(base: Tokenizer, why: str) -> list[str]:
    """Saving makes a new ``tokenizer.model`` for one like Llama 2's."""
    return [
        f"The base's {name} {why}, so it is not saved. Use the tokenizer.json."
        for name in base.copied_files
        if name in (*SENTENCEPIECE_FILES, "tekken.json") and not (name == "tokenizer.model" and is_like_llama_2(base))
    ]


def base_record(base: Tokenizer, *, with_parts: bool) -> dict[str, Any]:
    """For ``Provenance.base``. It holds the base's own maps, so that a model can follow every step from the first."""
    earlier, traits = base.provenance, base.traits
    record: dict[str, Any] = {
        "name": base.name,
        "vocab_size": base.highest_id + 1,
        "hub_repo": earlier.hub_repo,
        "hub_commit": earlier.hub_commit,
    }
    if earlier.hub_subfolder:
        record["hub_subfolder"] = earlier.hub_subfolder
    if traits != kind_of_file(traits.model, byte_level=traits.byte_level, sentencepiece=traits.sentencepiece):
        record["kind"] = traits.name  # its files alone would pass for another kind
    if earlier.old_ids:
        record["old_ids"] = list(earlier.old_ids)
    if with_parts and earlier.new_token_parts:
        record["new_token_parts"] = {str(new_id): list(parts) for new_id, parts in earlier.new_token_parts.items()}
    if earlier.base:
        record["base"] = dict(earlier.base)
    return record
