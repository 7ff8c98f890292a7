"""Superwords: vocabularies whose tokens may span words."""
