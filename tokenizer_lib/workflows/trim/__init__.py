"""Trim a tokenizer, and report what that costs and saves."""
