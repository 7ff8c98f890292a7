"""Text to training files: two aligned files to tar shards for NeMo 1.x, and in ``token_files`` a corpus to its ids."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
