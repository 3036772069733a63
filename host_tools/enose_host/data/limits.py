"""What the readers of text and of workbooks share."""

Row = tuple[int, list[str]]  # the line's number, and its cells
SAMPLE_ROWS = 100
MAX_FILE_BYTES = 1 << 30
