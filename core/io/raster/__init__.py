"""NIfTI, NRRD and MetaImage: formats that are a header and one block of voxels.

They are parsed here because a cut file must be noticed, a size refused before it is allocated,
and Slicer's sequences and older segmentations understood.
"""
