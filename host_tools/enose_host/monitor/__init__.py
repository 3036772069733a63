"""The monitor: it stores what nodes send, shows it on a page, and raises alerts."""
