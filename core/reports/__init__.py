"""HTML, PDF and tables."""
