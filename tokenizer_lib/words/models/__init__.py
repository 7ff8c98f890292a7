"""Compiled twins of the models, which turn one word into ids, and the table of the words that they have done."""
