import csv
import json

from playwright.sync_api import expect

from tests.support.chats import TAKES_TURNS, WEATHER, chat_tokenizer, seeded_records, with_template, write_jsonl
from tests.support.needs import GPT2, SMOLLM2

MARKUP = "<img src=x onerror=alert(1)> {{ 7 * 7 }}"


def test_the_chat_view_shows_each_prompt_with_the_template_set_apart(visit, tmp_path):
    visitor = visit(width=390)
    visitor.tab("Compare", "Chat")
    prompts = visitor["chat-prompts"]
    visitor.choose_all("compare-tokenizers", [SMOLLM2, GPT2])
    expect(visitor["chat-text-5"]).to_be_hidden()
    visitor["chat-text-4"].fill(MARKUP)
    expect(visitor["chat-text-5"]).to_be_visible()
    visitor["chat-reply"].locator("input").check()

    texts = [visitor[f"chat-text-{number}"].input_value() for number in range(1, 5)]
    messages = [
        {"role": role, "content": text}
        for role, text in zip(("system", "user", "assistant", "user"), texts, strict=True)
    ]
    expected = chat_tokenizer("smollm2").encode_chat(messages, add_generation_prompt=True)
    first = prompts.locator(".tw-row").first
    expect(first.locator(".tw-count")).to_contain_text(f"{len(expected)} tokens")
    assert visitor.shown_ids("chat-prompts") == expected
    assert "".join(first.locator(".tw-t:not(.tw-template)").all_text_contents()) == "".join(texts)
    expect(prompts).to_contain_text("gpt2 borrows the template of ChatML")
    first.locator(".tw-t", has_text="sky").hover()
    expect(prompts.locator(".tw-lit")).to_have_text([" sky", " sky"])
    prompts.get_by_role("button", name="Shade what is learnt").click()
    assert "".join(first.locator(".tw-learnt").all_text_contents()) == f"{texts[2]}<|im_end|>"
    assert first.locator(".tw-learnt", has_text="blue").bounding_box()["width"] < 60
    expect(first.locator(".tw-t:not(.tw-learnt)", has_text="sky")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == 390

    visitor.unfold("Tools, and a template")
    visitor.fill("chat-tools", "[{")
    expect(prompts).to_contain_text("The tools are not valid JSON")
    visitor.fill("chat-tools", json.dumps([WEATHER]))
    expect(prompts).to_contain_text("The template of SmolLM2-135M-Instruct leaves out 25 characters of tools")

    visitor.unfold("Upload a tokenizer")
    visitor.upload("compare-tokenizers-upload", *with_template(TAKES_TURNS).save(tmp_path / "strict").iterdir())
    expect(prompts).to_contain_text("rejects this conversation: Roles must alternate")
    visitor.reload()
    expect(prompts.locator(".tw-row")).to_have_count(2)
    expect(prompts).to_contain_text(MARKUP)


def test_a_chat_file_is_scored_whole_once_the_box_that_it_brings_up_is_ticked(visit, tmp_path):
    records = seeded_records(40)
    lengths = [len(chat_tokenizer("smollm2").encode_chat(one["messages"], one.get("tools"))) for one in records]
    visitor = visit()
    visitor.tab("Compare", "Corpus")
    visitor.choose_all("compare-tokenizers", [SMOLLM2])
    visitor.upload_corpus("compare-corpus", write_jsonl(tmp_path / "chats.jsonl", records))
    expect(visitor["compare-corpus-preview"]).to_contain_text("taken apart")
    visitor["compare-corpus-chat"].locator("input").check()
    visitor.unfold("Scoring options")
    visitor.fill("scores-price", "1000")
    visitor.run("scores")

    result = visitor["scores-result"]
    expect(result).to_contain_text(f"On 40 conversations, SmolLM2-135M-Instruct needs {sum(lengths):,} tokens")
    expect(result).to_contain_text(f"costs {sum(lengths) / 1000:.2f}")
    table = visitor.download(result.get_by_role("link", name="Over context as CSV"), tmp_path)
    rows = [int(one["row"]) for one in csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())]
    assert rows == [row for row, length in enumerate(lengths, 1) if length > 512] != []
