"""Compile Python functions to machine code, and load it. Each kernel lives with the code that uses it."""
