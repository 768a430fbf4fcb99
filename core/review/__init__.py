"""Workspaces: cases, their versions, autosave, approval, and ground truth by several raters."""
