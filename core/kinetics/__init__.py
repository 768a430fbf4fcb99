"""Contrast-agent kinetics on plain arrays: input functions, tissue models, signal, fitting."""
