"""The slices, their overlays and the curve plot."""
