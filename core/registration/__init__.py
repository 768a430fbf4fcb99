"""One demons engine, with NGF for motion correction and MIND for registering T2 to DCE."""
