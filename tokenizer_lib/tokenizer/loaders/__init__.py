"""Open a tokenizer. ``locate`` finds its files, ``detect_format`` tells their format, and each format has a module."""
