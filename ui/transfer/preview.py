"""A structure on the series that it is about to be put on, slice by slice."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QSlider, QWidget

from pelvica.core.imaging.anatomy import colour_of
from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.resample import resample_linear, resample_nearest
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.contours.contour_set import to_rgb
from pelvica.core.io.entry import auto_contrast
from pelvica.ui.widgets import column, label, row

_SIDE_PIXELS = 280  # a multiple of four, as QImage wants its rows
_MARGIN_MM = 30


class Preview(QWidget):
    """Shows the most nearly axial planes of the structure's grid, with the patient's right left."""

    def __init__(self) -> None:
        super().__init__()
        self.picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.picture.setFixedSize(_SIDE_PIXELS, _SIDE_PIXELS)
        self.picture.setStyleSheet("background: black;")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Slice")
        self.slider.valueChanged.connect(self._draw)
        sides = row(label("R", "muted"), None, label("L", "muted"))
        self.setLayout(column(self.picture, sides, self.slider, None))
        self._image: Volume | None = None
        self._structure: Structure | None = None
        self._plane = Grid((1, 1, 1))  # the picture's pixels on slice 0
        self.show_structure(None, None)

    def show_structure(self, image: Volume | None, structure: Structure | None) -> None:
        upright = structure and Upright.of(structure.grid)
        box = structure and upright and bounding_box(upright.view(structure.mask))
        self._image, self._structure = image, structure
        self.slider.setEnabled(bool(image and box))
        if not (image and upright and box):
            self.picture.setText("Nothing on this series" if structure else "")
            return
        around = upright.grid.crop(box)
        pixel_mm = (max(around.extent_mm[:2]) + 2 * _MARGIN_MM) / _SIDE_PIXELS
        affine = np.eye(4)
        affine[:3, :3] = around.axes * (pixel_mm, pixel_mm, around.spacing_mm[2])
        middle = np.subtract((_SIDE_PIXELS, _SIDE_PIXELS, around.size_xyz[2]), 1) / 2
        affine[:3, 3] = around.centre_mm - affine[:3, :3] @ middle
        self._plane = Grid.from_affine((_SIDE_PIXELS, _SIDE_PIXELS, around.size_xyz[2]), affine)
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, around.size_xyz[2] - 1)
            self.slider.setValue(around.size_xyz[2] // 2)
        self._draw(self.slider.value())

    def _draw(self, z: int) -> None:
        if not (self._image and self._structure):
            return
        side = slice(0, _SIDE_PIXELS)
        plane = self._plane.crop((slice(z, z + 1), side, side))
        grey = resample_linear(self._image, plane, outside=np.nan).values[0]
        inside = resample_nearest(Volume(self._structure.grid, self._structure.mask), plane).values
        level = (255 * auto_contrast(grey)).astype(np.uint8)
        rgb = np.dstack([level] * 3)
        rgb[_border(inside[0])] = to_rgb(colour_of(self._structure))
        picture = QImage(rgb.data, _SIDE_PIXELS, _SIDE_PIXELS, QImage.Format.Format_RGB888)
        self.picture.setPixmap(QPixmap.fromImage(picture))


def _border(inside: Array) -> Array:
    padded = np.pad(inside, 1)
    is_deep = padded[2:, 1:-1] & padded[:-2, 1:-1] & padded[1:-1, 2:] & padded[1:-1, :-2]
    return np.asarray(inside & ~is_deep)
