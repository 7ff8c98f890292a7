import atexit
import os
import sys


def run() -> None:
    """As a process of its own. Freeing every object after a success would add a tenth of a second."""
    succeeded = False

    @atexit.register  # first, so that it runs after every other clean-up
    def leave() -> None:
        if succeeded:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(0)

    from tokenizer_lib.cli import main

    try:
        main()
    except SystemExit as ending:
        succeeded = not ending.code
        raise


if __name__ == "__main__":
    run()
