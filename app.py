"""The Space's entry point. `tokenizer-workbench serve` opens the same page."""

from tokenizer_lib.web.server.launch import launch

if __name__ == "__main__":
    launch()
