"""One folder for each kind of search. Each makes its claim, and says what it wants read."""
