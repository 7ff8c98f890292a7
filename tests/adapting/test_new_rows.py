"""Training the rows of new tokens, and nothing else."""

import copy
import functools
import random
from collections import Counter
from itertools import islice

import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import notes, small_base
from tests.support.needs import needs_torch, pretrained, shared_lines
from tests.support.tiny_models import ARCHITECTURES, random_model, tiny_model
from tokenizer_lib.adapting.model_measures import continuation
from tokenizer_lib.adapting.model_running import first_layers, opening_ids
from tokenizer_lib.adapting.new_rows.snippets import FOR_WRITING, find_uses, old_split, random_runs, real_snippets
from tokenizer_lib.progress import Step, silent

OLD = 800
NEED_MORE_THAN_TEXT = ("Whisper", "Speech2Text", "Moonshine", "Blip", "VisionEncoderDecoder")


@functools.cache
def extended():
    return tl.extend(small_base("bpe"), notes(), new_tokens=12)


def grown(family, tokenizer=None):
    needs_torch().manual_seed(0)
    model = tiny_model(family, OLD)
    tl.resize_embeddings(model, tokenizer or extended())
    return model


def changed_rows(before, after):
    """By tensor, the places along its first axis that differ."""
    differences = {name: tensor != after.state_dict()[name] for name, tensor in before.state_dict().items()}
    return {name: set(one.nonzero()[:, 0].tolist()) for name, one in differences.items() if one.any()}


def test_only_the_new_rows_change_and_the_model_comes_back_as_it_was():
    torch = needs_torch()
    model = grown("llama").to(torch.bfloat16).train()
    model.model.norm.weight.requires_grad_(False)
    before, state = copy.deepcopy(model), torch.get_rng_state()
    done = tl.train_new_rows(model, extended(), notes(), steps=10)

    new = set(range(OLD, OLD + 12))
    assert changed_rows(before, model) == {"model.embed_tokens.weight": new, "lm_head.weight": new}
    assert (done.rows, done.steps, done.loss_after < done.loss_before) == (12, 10, True)
    for old, now in zip(before.parameters(), model.parameters(), strict=True):
        assert (now.dtype, now.requires_grad, now.grad) == (torch.bfloat16, old.requires_grad, None)
    assert all(layer.training for layer in model.modules())
    assert torch.equal(torch.get_rng_state(), state)


def test_the_same_steps_give_the_same_rows_whatever_the_callers_seed_and_mode():
    torch = needs_torch()
    first, second, untrained = (grown("llama").to(torch.bfloat16) for _ in range(3))
    tl.train_new_rows(first, extended(), notes(), steps=5)
    torch.manual_seed(7)
    with torch.inference_mode():
        tl.train_new_rows(second, extended(), iter(notes()), steps=5)
    assert changed_rows(first, second) == {} != changed_rows(first, untrained)
    assert not any(tensor.is_inference() for tensor in second.parameters())


@pytest.mark.parametrize(
    "settings",
    [{"stop_strings": ["END"]}, {"do_sample": True, "num_return_sequences": 2}, {"return_dict_in_generate": True}],
)
def test_a_models_own_generation_settings_stop_neither_training_nor_its_trial(settings):
    model = grown("llama")
    for name, value in settings.items():
        setattr(model.generation_config, name, value)
    assert tl.train_new_rows(model, extended(), notes(), steps=5).best_step
    assert continuation(model, extended(), "The patient")


def test_rows_that_only_get_worse_on_held_out_text_are_not_kept(monkeypatch):
    model = grown("llama")
    monkeypatch.setattr("tokenizer_lib.adapting.new_rows.lessons._WRITING_RATE", 1e5)
    done = tl.train_new_rows(model, extended(), notes(), steps=4)
    assert (done.best_step, changed_rows(grown("llama"), model)) == (0, {})


def test_an_interrupted_run_has_shown_the_time_to_go_and_changes_nothing():
    model, shown = grown("llama"), []

    def interrupt(step):
        shown.append(str(step))
        if step.unit == "steps" and step.done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tl.train_new_rows(model, extended(), notes(), steps=9, progress=interrupt)
    assert shown[-1].startswith("Training the new rows: 2 of 9 steps, about ")
    assert changed_rows(grown("llama"), model) == {}
    assert str(Step("Training", 1, 9, "steps", 130)) == "Training: 1 of 9 steps, about 3 minutes to go"


def test_terms_are_trained_without_a_corpus_but_an_unused_special_token_is_left_alone():
    tokenizer = tl.extend(small_base("bpe"), terms=["zolpidem"], special_tokens=["<|call|>"])
    model = grown("llama", tokenizer)
    tl.train_new_rows(model, tokenizer, steps=10)
    words = set(tokenizer.provenance.new_token_parts) - {tokenizer.token_to_id("<|call|>")}
    assert changed_rows(grown("llama", tokenizer), model)["lm_head.weight"] == words


def test_the_rows_of_an_earlier_extension_are_trained_only_if_they_never_were():
    again = tl.extend(extended(), terms=["zolpidem"])
    trained = grown("llama")
    tl.train_new_rows(trained, extended(), notes(), steps=5)
    tl.resize_embeddings(trained, again)
    for model, first in ((trained, OLD + 12), (grown("llama", again), OLD)):
        before = copy.deepcopy(model)
        tl.train_new_rows(model, again, notes(), steps=5)
        assert changed_rows(before, model)["lm_head.weight"] == set(range(first, again.vocab_size))


def test_a_wrong_call_says_what_to_do():
    model = grown("llama")
    with pytest.raises(tl.TokenizerError, match="resize_embeddings first"):
        tl.train_new_rows(tiny_model("llama", OLD), extended(), notes())
    with pytest.raises(tl.TokenizerError, match="no new tokens"):
        tl.train_new_rows(model, small_base("bpe"), notes())
    with pytest.raises(tl.RecipeError, match="steps is -1"):
        tl.train_new_rows(model, extended(), notes(), steps=-1)
    with pytest.raises(tl.CorpusError, match="read_corpus"):
        tl.train_new_rows(model, extended(), "notes.txt")


def test_every_twentieth_text_is_held_out_and_never_drawn_for_training():
    tokenizer = tl.extend(small_base("bpe"), terms=["zolpidem"])
    texts = [f"{number} zolpidem" for number in range(1, 41)]
    training, held_out = find_uses(tokenizer, texts, list(tokenizer.provenance.new_token_parts), silent)
    drawn = [
        set(tokenizer.decode_batch(list(islice(real_snippets(uses, FOR_WRITING, random.Random(0)), 99))))
        for uses in (training, held_out)
    ]
    assert drawn == [set(texts) - {"20 zolpidem", "40 zolpidem"}, {"20 zolpidem", "40 zolpidem"}]


def test_runs_give_each_new_token_as_many_turns():
    runs = islice(random_runs(range(100, 110), [1, 2], random.Random(0)), 6)
    assert Counter(one for run in runs for one in run if one >= 100) == dict.fromkeys(range(100, 110), 3)


def test_an_old_split_says_where_each_token_ends():
    assert old_split([9, 5, 8], {9: (1, 2), 8: ()}) == ([1, 2, 5, 8], [1, 2, 3])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Gemma4ForCausalLM", "PhiForCausalLM", "GPT2LMHeadModel", "RobertaForMaskedLM"])
def test_the_overlay_computes_what_the_model_does_once_its_rows_are_written(name):
    torch = needs_torch()
    from tokenizer_lib.adapting.new_rows.overlay import RowOverlay

    model = random_model(name, OLD).eval()
    overlay, ids = RowOverlay(model, [700, 701]), torch.tensor([[5, 700, 9, 701]])
    with torch.no_grad():
        for rows in overlay.rows.values():
            rows += torch.randn_like(rows)
        with overlay:
            laid_over = model(ids).logits
        assert not torch.allclose(model(ids).logits, laid_over, atol=1e-3)
        overlay.write(overlay.snapshot())
        assert torch.allclose(model(ids).logits, laid_over, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["LlamaForCausalLM", "Qwen3MoeForCausalLM", "OPTForCausalLM", "BloomForCausalLM", "MambaForCausalLM"]
)
def test_the_first_layers_give_what_a_model_with_no_others_does(name):
    torch = needs_torch()
    setting = "n_layer" if name.startswith("Bloom") else "num_hidden_layers"
    deep, shallow = (random_model(name, OLD, **{setting: layers}) for layers in (8, 4))
    shallow.load_state_dict(deep.state_dict(), strict=False)
    ids = torch.tensor([[5, 700, 9, 701]])
    whole = deep(ids, use_cache=False).logits
    with first_layers(deep, 0.5):
        assert torch.equal(deep(ids, use_cache=False).logits, shallow(ids, use_cache=False).logits)
    assert torch.equal(deep(ids, use_cache=False).logits, whole)


def test_a_sample_of_the_vocabulary_stands_in_for_it_only_in_training(monkeypatch):
    torch = needs_torch()
    from tokenizer_lib.adapting.new_rows import losses
    from tokenizer_lib.adapting.new_rows.overlay import RowOverlay

    monkeypatch.setattr(losses, "_SAMPLED_IDS", 100)
    model, run = grown("llama").requires_grad_(False), [40, OLD + 1, 300, OLD + 5]
    loss = losses.NextToken(model, extended(), RowOverlay(model, range(OLD, OLD + 12)), Counter(), [])
    ids = torch.tensor([[extended().eos_token_id, *run, *run]])
    expected = 3 * model(ids, labels=ids.masked_fill(torch.arange(9) < 6, -100)).loss.item()
    with torch.no_grad():
        assert loss([], [run]).item() == pytest.approx(expected, rel=1e-6)
    sampled = {loss([], [run]).item() for _ in range(3)}
    assert len(sampled) == 3
    assert all(one == pytest.approx(expected, rel=0.01) for one in sampled)


def test_a_chat_model_reads_plain_text_after_the_token_that_ended_its_documents():
    chat = pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    assert (chat.roles.bos, chat.decode(opening_ids(chat))) == ("<|im_start|>", "<|endoftext|>")


@pytest.mark.slow
def test_a_chat_models_answer_about_a_new_word_is_made_to_begin_with_its_token():
    needs_torch()
    from transformers import AutoModelForCausalLM

    from tokenizer_lib.adapting.new_rows.own_writing import answers_about

    repo = "HuggingFaceTB/SmolLM2-135M-Instruct"
    chat = tl.extend(pretrained(repo), terms=["lidocaine", "tamoxifen"])
    model = AutoModelForCausalLM.from_pretrained(repo, dtype="float32")
    tl.resize_embeddings(model, chat)
    words = chat.encode(" lidocaine tamoxifen")
    answers = answers_about(model, chat, [*chat.encode("lidocaine"), *words], most=2)
    assert [one.ids[one.first] for one in answers] == words
    assert chat.decode(answers[0].ids[: answers[0].first]).endswith("lidocaine?<|im_end|>\n<|im_start|>assistant\n")
    assert answers_about(grown("llama"), extended(), range(OLD, OLD + 12), most=2) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_architecture_trains_its_new_rows_alone_or_says_that_it_cannot(name):
    needs_torch()
    model = random_model(name, OLD)
    tl.resize_embeddings(model, extended())
    before, tensors = copy.deepcopy(model), len(list(model.parameters()))
    if name.startswith(NEED_MORE_THAN_TEXT):
        with pytest.raises(tl.TokenizerError, match="could not be trained on text alone"):
            tl.train_new_rows(model, extended(), notes(), steps=20)
        assert changed_rows(before, model) == {}
    else:
        tl.train_new_rows(model, extended(), notes(), steps=20)
        assert min(set().union(*changed_rows(before, model).values())) >= OLD
    assert len(list(model.parameters())) == tensors  # tied tables count once


@pytest.mark.slow
def test_a_real_language_model_predicts_unseen_text_better_than_with_mean_rows():
    torch = needs_torch()
    from transformers import AutoModelForCausalLM

    repo, corpus = "distilbert/distilgpt2", shared_lines("flores200/fra_Latn.dev.txt")
    tokenizer, model = tl.extend(pretrained(repo), corpus, new_tokens=10), AutoModelForCausalLM.from_pretrained(repo)
    tl.resize_embeddings(model, tokenizer)
    unseen = torch.tensor([tokenizer.encode(" ".join(shared_lines("flores200/fra_Latn.devtest.txt")[:80:10]))])
    before = model(unseen, labels=unseen).loss.item()
    tl.train_new_rows(model, tokenizer, corpus, steps=12)
    assert model(unseen, labels=unseen).loss.item() < before - 0.03
    assert model.lm_head.weight is model.transformer.wte.weight


@pytest.mark.slow
def test_a_real_encoder_reads_a_term_more_as_it_did_before():
    torch = needs_torch()
    from transformers import AutoModel

    repo = "sentence-transformers/all-MiniLM-L6-v2"
    base, model = pretrained(repo), AutoModel.from_pretrained(repo)
    tokenizer = tl.extend(base, terms=["doxorubicin", "hypotension"])

    def vector(splitter):
        ids = splitter.encode("Doxorubicin was stopped because two of the patients had hypotension.")
        return model(torch.tensor([ids])).last_hidden_state[0].mean(dim=0).detach()

    original = vector(base)
    tl.resize_embeddings(model, tokenizer)
    gap = 1 - torch.cosine_similarity(original, vector(tokenizer), dim=0)
    tl.train_new_rows(model, tokenizer, steps=20)
    assert 1 - torch.cosine_similarity(original, vector(tokenizer), dim=0) < 0.75 * gap
