"""Short texts on which tokenizers go wrong, by what each one tries. They are model-written."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.tokenizer import Tokenizer

Item = TypeVar("Item")

_MOST_ENTRIES = 1_000

PROBES = {
    "plain prose": "The quick brown fox jumps over the lazy dog.",
    "empty text": "",
    "one space": " ",
    "leading spaces": "  the cat",
    "trailing spaces": "the cat  ",
    "repeated spaces": "the   cat",
    "line ends and tabs": "the\ncat\tsat\r\non\n\nthe mat\n",
    "unusual spaces": "a\u00a0b\u2009c\u3000d\u2028e",
    "spaces before punctuation": "Well , it is n't so . Is it ?",
    "punctuation without spaces": "don't re-run a.b(c), e.g. x=[1,2]!",
    "quotes and dashes": "“Yes” – she said — ‘no’… «peut-être»",
    "mixed case": "Hello Paris iPhone NASA",
    "unusual case": "İstanbul Straße ǅ ΟΔΟΣ",
    "accents": "café naïve Müller señor",
    "combining accents": "cafe\u0301 n\u0303 a\u0323\u0302",
    "compatibility forms": "x² ﬁ ½ Ａ ™",
    "numbers": "1234567890 3.14159 -42 1,000,000 2024-02-29",
    "code": "def f(x):\n    if x:\n\t\treturn {'a': x ** 2}  # ~|^\\`\n",
    "addresses": "https://example.org/a_b?q=1&r=%20#top user@example.org",
    "markup": '<b class="x">&amp;</b> ${x} ## title ##ing',
    "repeated marks": "**** ==== ---- .... !!!!",
    "long word": "a" * 101,
    "Cyrillic and Greek": "Привет, мир. Γειά σου κόσμε.",
    "Arabic and Hebrew": "مرحبا بالعالم שלום עולם",
    "Devanagari": "नमस्ते दुनिया",
    "Thai": "สวัสดีชาวโลก",
    "Chinese and Japanese": "你好，世界。こんにちは 語",
    "Korean": "안녕하세요 세계",
    "emoji": "hello🦩 ☃ 👩\u200d👩\u200d👧 👍🏽 🇫🇷",
    "rare characters": "𝔘 𠜎 ᚠ \ue000 \U00040000 \U000e0067 \U0010fffd",
    "invisible characters": "a\u200bb\u00adc\ufeffd\u200ee",
    "control characters": "a".join(map(chr, [*range(0x20), 0x7F, 0x80, 0x9F])),
    "all of ASCII": "".join(map(chr, range(0x20, 0x7F))),
    "replacement character": "a\ufffdb",
    "the space mark": "a▁b",
    "stand-in letters": "Ġ Ċ Ã©",
    "a byte piece's name": "a <0x41> b",
}


def special_token_probes(tokenizer: "Tokenizer", most: int = 8) -> dict[str, str]:
    """For each special token, a text that holds it. Those with a role come first."""
    with_role = [token for token in tokenizer.roles.assigned().values() if token in tokenizer.special_tokens]
    return {token: f"a{token}b" for token in list(dict.fromkeys([*with_role, *tokenizer.special_tokens]))[:most]}


def probe_texts(tokenizer: "Tokenizer | None" = None) -> list[str]:
    """Every probe, and with a tokenizer also its special tokens as text, with and without spaces around them."""
    specials = special_token_probes(tokenizer) if tokenizer else {}
    return [*PROBES.values(), *specials.values(), *(f"{token} a {token} b" for token in specials)]


def entry_probes(tokenizer: "Tokenizer") -> list[str]:
    """Entries from all over the vocabulary as text, and those that extension added also inside a longer word."""

    def texts(ids: Sequence[int]) -> list[str]:
        chosen = (token_id for token_id in spread(ids, _MOST_ENTRIES) if tokenizer.library.id_to_token(token_id))
        return [tokenizer.token_bytes(token_id).decode(errors="ignore") for token_id in chosen]

    old, new = texts(range(tokenizer.vocab_size)), texts(list(tokenizer.provenance.new_token_parts))
    return list(dict.fromkeys(filter(None, [*old, *new, *(text + "q" for text in new)])))


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    return items[:: len(items) // most + 1]
