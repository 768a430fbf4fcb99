"""Grids, series, structures and cases, and the image operations that every layer shares."""
