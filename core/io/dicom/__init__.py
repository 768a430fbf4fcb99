"""DICOM images: from files' headers, through slices and stacks, to series; and back out."""
