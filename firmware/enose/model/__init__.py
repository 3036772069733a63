"""Models: the file format, the stages, and the runners that chain them."""

MAX_FILE_BYTES = 256 * 1024 * 1024
