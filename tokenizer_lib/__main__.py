from tokenizer_lib.cli import main

main()
