"""Keeping the texts that JSON gives in less of a board's heap."""

LONGEST = 20


def interned(text: str) -> str:
    """Return an equal text. On MicroPython it is the one copy that the code uses too, as by `sys.intern`."""
    if len(text) > LONGEST:
        return text
    hasattr(text, text)  # this adds it to the interpreter's names, where a new text is looked up first
    return text.encode().decode()
