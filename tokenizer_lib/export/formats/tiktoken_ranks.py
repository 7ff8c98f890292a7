"""tiktoken's ranks, with the pattern and the special tokens in a JSON file beside them.

tiktoken has no list of merges. It joins any two neighbours that spell an entry, lowest id first.
"""

from tokenizer_lib.export.formats.format import (
    EXAMPLE,
    Format,
    literal,
    needs_byte_level_bpe,
    whole_word_entries,
    whole_word_refusal,
)
from tokenizer_lib.export.runtimes import TIKTOKEN
from tokenizer_lib.hub.tokenizer_files import rank_files
from tokenizer_lib.internals import stage_steps
from tokenizer_lib.recipe.pipeline import PATTERNS, STRETCHES
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.model_tables import bpe_merges
from tokenizer_lib.wording import counted, listed
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET, BYTE_LETTERS

_WITH_SINGLE_DIGITS = {
    PATTERNS["gpt2"]: PATTERNS["gpt2"].replace(r" ?\p{N}+", r"\p{N}"),
    PATTERNS["gpt4"]: PATTERNS["gpt4"].replace(r"\p{N}{1,3}", r"\p{N}"),
    PATTERNS["o200k"]: PATTERNS["o200k"].replace(r"\p{N}{1,3}", r"\p{N}"),
    PATTERNS["qwen35"]: PATTERNS["qwen35"],
    PATTERNS["whitespace"]: PATTERNS["whitespace"].replace(r" ?\S+", r"\p{N}| ?[^\s\p{N}]+"),
    STRETCHES: STRETCHES.replace(r"\p{N}{1,3}", r"\p{N}"),
}


class TiktokenRanks(Format):
    name, title, runtimes = "tiktoken", "tiktoken ranks", (TIKTOKEN,)
    file_names = ("tokenizer.tiktoken", "tiktoken.json")

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if reason := needs_byte_level_bpe(tokenizer):
            return reason
        if steps := stage_steps(tokenizer.library.normalizer):
            names = listed(dict.fromkeys(step["type"] for step in steps))
            return f"tiktoken never changes text, and this tokenizer does ({names}). Train one without normalisation."
        if missing := sum(tokenizer.token_to_id(letter) is None for letter in BYTE_ALPHABET):
            return f"tiktoken needs an entry for every byte, and this tokenizer lacks {counted(missing, 'byte')}."
        if tokenizer.provenance.recipe and tokenizer.provenance.recipe.pattern:
            return (
                "tiktoken drops the text between the matches of a pattern, and this tokenizer's own pattern keeps it."
            )
        if one_pattern(tokenizer) is None:
            return "tiktoken cuts words with one pattern, and this tokenizer adds a space or cuts in several steps."
        if not _ids_follow_merges(tokenizer):
            return "tiktoken merges in the order of the ids, and this tokenizer's ids are in another order."
        return whole_word_refusal(tokenizer, _joinable(tokenizer), "which tiktoken would also form inside other words")

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        ranks = {
            tokenizer.spelling.true_bytes(piece): token_id
            for piece, token_id in tokenizer.get_vocab().items()
            if token_id not in tokenizer.added_tokens or piece in BYTE_LETTERS
        }
        special_tokens = {token.content: token_id for token_id, token in tokenizer.added_tokens.items()}
        return rank_files(ranks, one_pattern(tokenizer), special_tokens)

    def snippet(self, tokenizer: Tokenizer, place: str) -> str:
        # load_tiktoken_bpe caches by path, so after a second export it would return the first.
        return (
            "# pip install tiktoken\n"
            "import base64, json, pathlib, tiktoken\n\n"
            f"folder = pathlib.Path({literal(place)})\n"
            'settings = json.loads((folder / "tiktoken.json").read_bytes())\n'
            'rows = map(bytes.split, (folder / "tokenizer.tiktoken").read_bytes().splitlines())\n'
            "tokenizer = tiktoken.Encoding(\n"
            f"    {literal(tokenizer.name)},\n"
            '    pat_str=settings["pat_str"],\n'
            "    mergeable_ranks={base64.b64decode(token): int(rank) for token, rank in rows},\n"
            '    special_tokens=settings["special_tokens"],\n'
            ")\n"
            f'ids = tokenizer.encode({EXAMPLE}, allowed_special="all")\n'
        )


def one_pattern(tokenizer: Tokenizer) -> str | None:
    """The regular expression that cuts words as the whole pre-tokenizer does, if there is one."""
    match stage_steps(tokenizer.library.pre_tokenizer):
        case [{"type": "ByteLevel", "add_prefix_space": False, "use_regex": True}]:
            return PATTERNS["gpt2"]
        case [
            {"type": "Split", "pattern": {"Regex": str(pattern)}, "behavior": behavior, "invert": invert},
            *between,
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
        ] if behavior == "Isolated" or (behavior == "Removed" and invert):
            if between == [{"type": "Digits", "individual_digits": True}]:
                return _WITH_SINGLE_DIGITS.get(pattern)
            return None if between else pattern
    return None


def _ids_follow_merges(tokenizer: Tokenizer) -> bool:
    vocabulary = tokenizer.get_vocab()
    made = list(dict.fromkeys(vocabulary[left + right] for left, right in bpe_merges(tokenizer).ranks))
    return made == sorted(made)


def _joinable(tokenizer: Tokenizer) -> list[str]:
    """tiktoken also looks a whole word up first, so only an entry that two others spell behaves differently there."""
    vocabulary = tokenizer.get_vocab()
    return [
        piece
        for piece in whole_word_entries(tokenizer)
        if any(piece[:cut] in vocabulary and piece[cut:] in vocabulary for cut in range(1, len(piece)))
    ]
