"""Where the ``app.py`` of a Space that is already published finds ``launch``."""

from tokenizer_lib.web.server.launch import launch

__all__ = ["launch"]
