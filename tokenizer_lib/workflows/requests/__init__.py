"""What each task can be asked. A request is frozen and opens nothing, so it is cheap to make and to send.

``--help`` imports this package, so it loads no heavy library.
"""
