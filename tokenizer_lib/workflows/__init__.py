"""One workflow a task. Each takes a request from ``requests`` and a ``progress``, and returns one result.

A result carries its ``request``, its ``notes`` and the ``command`` that repeats it. The page, the command line and the
library's functions build requests and show results, and decide nothing themselves.
"""
