"""Make a tokenizer for your own text, and find out whether it beats the one you have.

Each name is imported on first use, so that ``import tokenizer_lib`` and ``--help`` stay instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
