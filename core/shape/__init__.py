"""Contouring 3D scans with spatially weighted shape models (Chandra et al. 2016)."""
