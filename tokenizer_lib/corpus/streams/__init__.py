"""From a file's bytes to UTF-8: tell what it is, take its wrappers off, and decode it."""
