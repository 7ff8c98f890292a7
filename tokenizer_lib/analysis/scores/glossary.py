"""What each column means, in plain words. The page, the report and the terminal all take their words from here."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from tokenizer_lib.wording import percent


class Score(NamedTuple):
    title: str
    meaning: str
    spell: Callable[[Any], str] = str


def _whole(number: float) -> str:
    return f"{number:,.0f}"


def _decimal(number: float) -> str:
    return f"{number:.2f}"


def _money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.{1 - math.floor(math.log10(amount))}f}"


def _saving(share: float) -> str:
    """Always the share that the cheaper one saves, as in a verdict. So -100% is "baseline saves 50.0%"."""
    if share < 0:
        return f"baseline saves {1 - 1 / (1 - share):.1%}"
    return f"saves {share:.1%}" if share else "none"


SCORES = {
    "rank": Score("Rank", "Exact tokenizers come first, then those that change text, then those that lose it. "
                  "Within each class, fewer tokens rank higher.", _whole),
    "fidelity": Score("Text", "Exact: every document comes back as it went in. Changes text: some come back altered. "
                      "Loses text: over 0.1% of the characters are gone."),
    "changes": Score("Changes", "What differs after encoding and decoding, such as case, spacing or accents."),
    "template": Score("Chat template", "Its own, a borrowed one, an estimate by OpenAI's published rule, or none, "
                      "and then only the text of the messages is counted."),
    "tokens": Score("Tokens", "What the whole text costs, without padding or truncation. A conversation is counted "
                    "with its chat template, and other text without special tokens. Fewer is better, unless they "
                    "are bought by changing or losing text.", _whole),
    "cost": Score("Cost", "The tokens at the price that you gave, in its currency.", _money),
    "bytes_per_token": Score("Bytes per token", "UTF-8 bytes of the text for each token. Higher is better, but it "
                             "flatters large vocabularies and tokenizers that lose text.", _decimal),
    "bigram_bits_per_byte": Score("Bigram bits per byte", "What a model that sees only the token before spends on each "
                                  "byte of held-out text. Lower is better, but it mostly falls as the vocabulary "
                                  "grows, so compare only equal sizes. Only exact tokenizers have it.",
                                  lambda value: f"{value:.3f}"),
    "bigram_gap_low": Score("Bigram gap, at least", "The lower end of the 95% interval of the share of bits that the "
                            "lowest kind of this size saves over this one. At or below zero, they tie.",
                            "{:.1%}".format),
    "bigram_gap_high": Score("Bigram gap, at most", "The upper end of that interval.", "{:.1%}".format),
    "saving": Score("Saving", "The share of the baseline's tokens that is saved. Where the baseline is the cheaper "
                    "one, its own saving is shown, and the number in a CSV or JSON file is below zero.", _saving),
    "saving_low": Score("Saving, at least", "The lower end of the saving's 95% interval, from resampling the documents "
                        "1,000 times. It needs ten documents.", _saving),
    "saving_high": Score("Saving, at most", "The upper end of that interval. If the baseline saves at one end "
                         "and not at the other, the difference may be chance.", _saving),
    "template_share": Score("Template", "The tokens that no message holds: markers, role names, and any default system "
                            "prompt.", percent),
    "system_share": Score("System", "The tokens of system and developer messages.", percent),
    "user_share": Score("User", "The tokens of the user's messages.", percent),
    "assistant_share": Score("Assistant", "The tokens of the assistant's answers, its reasoning and the arguments of "
                             "its tool calls.", percent),
    "tool_result_share": Score("Tool results", "The tokens of what tools returned.", percent),
    "tool_list_share": Score("Tool list", "The tokens of the JSON that describes the tools on offer.", percent),
    "other_share": Score("Other roles", "The tokens of messages with any other role.", percent),
    "rejected": Score("Rejected", "Conversations that its template will not write. Its tokens leave them out, and its "
                      "saving is measured on the others.", _whole),
    "left_out": Score("Left out", "The texts in messages, tools and calls that its template does not write.", _whole),
    "left_out_fields": Score("Left out from", "The fields of those texts, the largest first.", str),
    "unused": Score("Unused", "The texts in a row's other fields, such as an id or a rejected answer.", _whole),
    "lost_share": Score("Lost", "Characters that became an unknown token or vanished, whitespace aside. "
                        "A whole word that becomes one unknown token is all lost.", percent),
    "round_trip_share": Score("Round trips", "Documents that decode to exactly what went in.", percent),
    "vocab_size": Score("Vocabulary", "The number of ids. Each costs the model one row of embeddings.", _whole),
    "floor": Score("Fewest possible", "Also called the floor: one token for each part that the text is cut into "
                   "before the vocabulary is consulted. No vocabulary, however large, gets below it.", _whole),
    "characters_per_token": Score("Characters per token", "Like bytes per token, but every character counts as one, "
                                  "whatever its script.", _decimal),
    "fertility": Score("Tokens per word", "Also called fertility. A word is what stands between whitespace, counted in "
                       "its sentence. Left out for text that is written without spaces.", _decimal),
    "split_word_share": Score("Split words", "Words that take two or more tokens, with any punctuation that touches "
                              "them. Left out for text that is written without spaces.", percent),
    "renyi_efficiency": Score("Rényi efficiency", "How evenly the whole vocabulary is used, from 0 to 1 (α = 2.5). "
                              "It is low when a few tokens do most of the work.", lambda value: f"{value:.3f}"),
    "vocabulary_use": Score("Vocabulary used", "Entries that occur in this text. It grows with the text's size: "
                            "an unused entry is not a useless one.", percent),
    "unreachable": Score("Unreachable", "Entries that no text at all encodes to, added tokens and byte pieces aside.",
                         _whole),
    "boundary_agreement": Score("Agreement", "How far two tokenizers cut words in the same places, as an F1 score "
                                "from 0 to 1. Word edges are left out, since all agree on them.", _decimal),
    "median_length": Score("Median length", "Half of the documents take at most this many tokens.", _whole),
    "p95_length": Score("95% length", "95 documents in 100 take at most this many tokens.", _whole),
    "max_length": Score("Longest", "The tokens of the longest document.", _whole),
    "over_context_share": Score("Over context", "Documents with more tokens than the context length. "
                                "For plain text, a template's special tokens come on top.", percent),
    "over_context": Score("Too long", "How many conversations have more tokens than the context length.", _whole),
    "specials_matched": Score("Specials matched", "How often text such as </s> became its special token, though "
                              "it was read as ordinary text. Unigram models can do that.", _whole),
    "premium": Score("Premium", "A language's tokens divided by those of the reference language, for the same "
                     "sentences. Left out when over 10% of either text is lost.", lambda value: f"{value:.2f}×"),
    "worst_language": Score("Costliest language", "The language with the highest premium."),
    "worst_premium": Score("Its premium", "That language's tokens divided by the reference language's.",
                           lambda value: f"{value:.2f}×"),
    "gini": Score("Gini", "How unequally the languages are charged: 0 if all cost the same. It depends on the set of "
                  "languages, and is left out when one of them has no premium.", lambda value: f"{value:.3f}"),
    "languages_lost": Score("Languages lost", "Languages of which over 10% of the characters are lost."),
    "occurrences": Score("Occurrences", "How often it stands in the text.", _whole),
    "extra_tokens": Score("Extra tokens", "What all its occurrences cost beyond one token each.", _whole),
    "tokens_each": Score("Tokens each", "What one occurrence costs where it stands, on average.",
                         lambda value: f"{value:.1f}"),
    "lost_characters": Score("Lost characters", "Characters that no id brings back, over all its occurrences.", _whole),
    "gain": Score("Tokens saved", "What the first tokenizer saves over the second. Below zero, the second is cheaper.",
                  lambda value: f"{value:+,}".replace("-", "−") if value else "0"),
    "catch": Score("Catch", "What the cheaper tokenizer does to this text, if it does not bring it back exactly."),
    "shared": Score("Shared entries", "Entries are shared if they stand for the same bytes, however each vocabulary "
                    "spells a space. Special tokens are left out.", _whole),
    "share_of_first": Score("Of the first", "Shared entries as a share of the first vocabulary.", percent),
    "share_of_second": Score("Of the second", "Shared entries as a share of the second vocabulary.", percent),
    "jaccard": Score("Overlap", "Shared entries as a share of all that either vocabulary has.", percent),
}  # fmt: skip
