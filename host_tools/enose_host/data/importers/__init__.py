"""The importers. Each turns one file format into tables, and `formats` chooses among them."""
