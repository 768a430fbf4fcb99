"""The Qt window. State lives in plain models; widgets only show it."""
