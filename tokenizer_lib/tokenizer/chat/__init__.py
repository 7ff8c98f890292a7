"""Conversations as a model sees them: a chat template writes the prompt, and each part of that has an author."""
