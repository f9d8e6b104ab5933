"""One module per executable. They import the library late, so that --help is quick."""
