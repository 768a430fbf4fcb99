"""Images, contours, datasets and archives on disk. Geometry becomes LPS millimetres here."""
