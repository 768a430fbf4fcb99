"""Perfusion maps and figures of a DCE series and its structures."""
