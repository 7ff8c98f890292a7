"""Whether a chat template and its vocabulary fit together."""

from tokenizer_lib.analysis.health.finding import Finding
from tokenizer_lib.recipe.chat_markers import markers_in
from tokenizer_lib.tokenizer import Segment, Tokenizer
from tokenizer_lib.tokenizer.chat.template import PLAIN_CONVERSATION, ChatTemplate, RejectedError
from tokenizer_lib.wording import listed

_MOST_NAMED = 5


def single_markers(tokenizer: Tokenizer, template: ChatTemplate) -> Finding:
    try:
        prompt = template.render(PLAIN_CONVERSATION, add_generation_prompt=True)
    except RejectedError as error:
        return _rejects(error)
    # A template may put a marker together from parts, which only the prompt shows.
    markers = markers_in("\n".join([prompt, *template.texts.values()]), tokenizer.special_tokens)
    splits = dict(zip(markers, tokenizer.split_batch(markers), strict=True))
    if broken := [marker for marker in markers if not _is_one_token(splits[marker])]:
        finding = (
            f"The chat template writes {listed(broken[:_MOST_NAMED])}, for which there is no single token. "
            "Such a marker costs more tokens, and a message can imitate it."
        )
        return Finding("warn", finding, broken[0], "|".join(part.text for part in splits[broken[0]]))
    return Finding(
        "pass", "Each marker of the chat template is one token." if markers else "The chat template writes no markers."
    )


def end_of_turn(tokenizer: Tokenizer, template: ChatTemplate) -> Finding:
    try:
        _, found, after = template.render(PLAIN_CONVERSATION).rpartition(PLAIN_CONVERSATION[-1]["content"])
    except RejectedError as error:
        return _rejects(error)
    first = next((part for part in tokenizer.split(after) if part.text.strip()), None)
    if not found or first is None or first.status != "special":
        return Finding("warn", "No special token ends the assistant's turn, so a model has none to stop at.")
    token, token_id = first.pieces[-1], first.ids[-1]
    if token_id == tokenizer.eos_token_id:
        return Finding("pass", f"The assistant's turn ends in {token}, which is the EOS token.")
    eos = f"the EOS token is {tokenizer.eos_token}" if tokenizer.eos_token else "there is no EOS token"
    finding = (
        f"The assistant's turn ends in {token}, but {eos}. A model stops there only if its "
        f"generation_config.json lists {token_id} under eos_token_id."
    )
    return Finding("warn", finding)


def _is_one_token(split: list[Segment]) -> bool:
    return len(split) == len(split[0].ids) == 1 and split[0].status != "unknown"


def _rejects(error: RejectedError) -> Finding:
    return Finding("warn", f"The chat template rejects a plain question and its answer: {error.reason}.")
