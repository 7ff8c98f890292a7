"""One module a format. Each turns a file's content into blocks of documents."""
