"""One module for each family of functions. Its cases() yields the rows."""
