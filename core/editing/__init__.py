"""Edits, their history, and what each tool does to a mask."""
