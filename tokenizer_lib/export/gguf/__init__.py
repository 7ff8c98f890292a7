"""GGUF files for llama.cpp: a vocabulary alone, or a whole model with another vocabulary."""
