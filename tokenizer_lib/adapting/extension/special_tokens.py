"""Special tokens: new ones take the next ids, and a reserved one is renamed in place."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokenizer_lib.adapting.extension.options import ExtensionOptions
from tokenizer_lib.adapting.extension.vocabulary import NewToken
from tokenizer_lib.adapting.lineage import derived
from tokenizer_lib.adapting.reserved import jobs_of_tokens, reserved_tokens
from tokenizer_lib.errors import Message, RecipeError, Setting
from tokenizer_lib.internals import Json, from_json, json_of
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.sentencepiece_proto import parse_model
from tokenizer_lib.tokenizer.transformers_config import extra_tokens
from tokenizer_lib.wording import counted, listed


def with_names_taken(base: Tokenizer, request: ExtensionOptions) -> Tokenizer:
    """The base after all that needs no new id: tokens renamed, and entries that it has made special."""
    _check_renaming(base, dict(request.rename))
    promoted = (name for name in request.all_special_tokens if base.token_to_id(name) is not None)
    names = {name: name for name in promoted if name not in base.special_tokens} | dict(request.rename)
    if not names:
        return base
    ids = {old: base.library.token_to_id(old) for old in names}
    content = json_of(base.library)
    _rename_entries(content["model"], {old: new for old, new in names.items() if old != new})
    others = [token for token in content["added_tokens"] if token["content"] not in names]
    own = [added_json(new, ids[old]) for old, new in names.items()]
    content["added_tokens"] = sorted([*others, *own], key=lambda token: token["id"])
    proto = None if base.sentencepiece_model is None else parse_model(base.sentencepiece_model)
    for old, new in names.items() if proto is not None else ():
        piece = proto.pieces[ids[old]]  # type: ignore[union-attr]
        piece.piece, piece.type = new, piece.CONTROL
    renamed = derived(base, from_json(content), proto, name=base.name, provenance=base.provenance)
    if extra := extra_tokens(base.config):
        renamed.config["additional_special_tokens"] = [names.get(token, token) for token in extra]
    return renamed


def new_special_tokens(base: Tokenizer, request: ExtensionOptions) -> list[NewToken]:
    """Each has the pieces that spell its name as its parts, so that no two start with the same rows."""
    names = [name for name in request.all_special_tokens if base.token_to_id(name) is None]
    rows = base.encode_batch(names, add_special_tokens=False, special_as_text=True)
    return [NewToken(name, tuple(row), special=True) for name, row in zip(names, rows, strict=True)]


def with_jobs(grown: Tokenizer, request: ExtensionOptions) -> Tokenizer:
    """Give the roles, and list the other special tokens where ``transformers`` looks for them."""
    made = grown.with_roles(**dict(request.roles))
    without_role = set(made.special_tokens) - set(made.roles.assigned().values())
    if unlisted := [name for name in request.all_special_tokens if name in without_role]:
        made.config["additional_special_tokens"] = list(dict.fromkeys([*extra_tokens(made.config), *unlisted]))
    return made


def spare_token_notes(base: Tokenizer, added: Sequence[NewToken]) -> list[str]:
    spare = list(reserved_tokens(base)) if added else []
    if not spare:
        return []
    opening = f"{base.name} has {counted(len(spare), 'reserved token')}. Renaming one takes no new id ("
    return [Message(opening, Setting("rename", {spare[0]: added[0].piece}), ").")]


def added_json(name: str, token_id: int) -> Json:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": token_id, "content": name, **flags, "special": True}


def _check_renaming(base: Tokenizer, names: Mapping[str, str]) -> None:
    if not names:
        return
    spare, jobs = reserved_tokens(base), jobs_of_tokens(base)
    added = {token.content for token in base.added_tokens.values()}
    such_as = f"Its reserved tokens include {listed(list(spare)[:2])}." if spare else "It has no reserved tokens."
    for old, new in names.items():
        if old not in spare and (old not in added or old in jobs or base.token_to_id(old) == base.unknown_id):
            why = "has no such token" if base.token_to_id(old) is None else "uses it"
            raise RecipeError(
                f"{old!r} cannot be renamed: {base.name} {why}. {such_as} To add {new!r} under a new id, use ",
                Setting("special_tokens"),
                ".",
            )
        if base.token_to_id(new) is not None:
            raise RecipeError(
                f"{base.name} already has {new!r}, with the id {base.token_to_id(new)}. Choose another name."
            )


def _rename_entries(model: dict[str, Any], names: Mapping[str, str]) -> None:
    if model["type"] == "Unigram":
        never = min(score for _, score in model["vocab"])
        model["vocab"] = [
            (names[piece], never * len(names[piece])) if piece in names else (piece, score)
            for piece, score in model["vocab"]
        ]
        return
    model["vocab"] = {names.get(piece, piece): token_id for piece, token_id in model["vocab"].items()}
    if model["type"] == "BPE":
        model["merges"] = [merge for merge in model["merges"] if names.keys().isdisjoint((*merge, "".join(merge)))]
