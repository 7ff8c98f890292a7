"""Pretrained tokenizers worth offering first: ungated, widely used, and of every kind."""

DEFAULT_RIVAL = "openai-community/gpt2"

SHORTLIST = {
    DEFAULT_RIVAL: "GPT-2",
    "google-bert/bert-base-uncased": "BERT",
    "FacebookAI/roberta-base": "RoBERTa",
    "FacebookAI/xlm-roberta-base": "XLM-R",
    "google-t5/t5-small": "T5",
    "google-bert/bert-base-multilingual-cased": "Multilingual BERT",
    "answerdotai/ModernBERT-base": "ModernBERT",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "SmolLM2",
    "Qwen/Qwen3-0.6B": "Qwen3",
}
