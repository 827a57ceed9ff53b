"""Sizes on either side of the tuned backend's tiles, on every instruction set."""

# A tile has 5, 6 or 7 rows.
ROWS = (1, 2, 3, 4, 5, 6, 7, 8, 11, 15)
# It has 8, 16 or 32 columns, and channels go 8, 16, 32 or 64 at a time.
COLUMNS = (1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65)
# Sums this long are made in blocks.
LONG_SUM = 2100
# With these, not even one panel of 8 columns fits in a block of a packed activation.
LONGEST_SUM = 8200
# More than the portable backend sums at a time.
WIDEST = 260
