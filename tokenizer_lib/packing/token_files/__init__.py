"""A corpus becomes files of ids for training a language model: for nanoGPT, for Megatron, or as Parquet."""
