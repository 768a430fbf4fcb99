"""The lists and bars around the views."""
