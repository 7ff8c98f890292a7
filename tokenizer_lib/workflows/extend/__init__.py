"""Extend a tokenizer, and report what that is worth."""
