"""Tumour contours from dynamic contrast-enhanced MRI, after Irving et al. 2016."""
