"""Time: the frame slider and the enhancement curves."""
