"""What the window shows. Widgets read it, change it through its methods and follow its signals."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from pelvica.core.editing.document import Document
from pelvica.core.editing.results import distinct
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import bounding_box, box_start
from pelvica.core.imaging.grid import nearest_index
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.progress import Progress
from pelvica.ui.display import ACQUIRED, Curve, Display, Frames, Image
from pelvica.ui.jobs import Jobs, explain
from pelvica.ui.open_case import OpenCase

if TYPE_CHECKING:
    from pelvica.core.pipelines.shelf import Shelf
    from pelvica.ui.views.overlays import Overlay


class Session(QObject):
    case_changed = Signal()  # another case or none, or its list of series changed
    series_changed = Signal()  # another `display` or none; also follows every `case_changed`
    cursor_moved = Signal()
    frame_changed = Signal()
    picture_changed = Signal()  # grey image, window, overlays or companion
    companion_chosen = Signal()
    curves_changed = Signal()
    structures_changed = Signal()  # the list, properties, visibility or selection
    voxels_changed = Signal(str, object)  # a structure's id and a box; at every dab of a stroke
    edited = Signal(object)  # each finished `Edit`, undo and redo included
    said = Signal(str)  # a passing remark, for the status bar
    noted = Signal(str)  # something the user should read; stays until dismissed
    failed = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.failed)
        self.case: OpenCase | None = None
        self.display: Display | None = None  # the series that is being edited
        self.companion: Display | None = None  # the series beside it
        self.cursor_mm: Floats = np.zeros(3)
        self.shelf: Shelf | None = None  # the models that the open workspace has adopted
        # Where the anatomy at a point of one series lies in another; registration replaces this.
        self.translate: Callable[[Display, Display, Floats], Floats] = lambda _, __, point: point
        self._selected_ids: dict[str, str] = {}  # by series id

    @property
    def series(self) -> Series | None:
        return self.display.series if self.display else None

    @property
    def document(self) -> Document:
        return self.case.document if self.case else Document()

    @property
    def structures(self) -> tuple[Structure, ...]:
        """Those of the shown series. Their masks are live: give a job `snapshot()`s."""
        return self.document.on_series(self.series.info.id) if self.series else ()

    @property
    def selected(self) -> Structure | None:
        chosen = (each for each in self.structures if each.id in self._selected_ids.values())
        return next(chosen, self.structures[0] if self.structures else None)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show an InputError or OSError raised in the block as a message, and carry on."""
        try:
            yield
        except (InputError, OSError) as error:
            self.failed.emit(explain(error))

    # Cases and series

    def open(self, case: OpenCase | None, series_id: str | None = None) -> None:
        """Drop the present case without asking; `Opener.may_close` is the one that asks."""
        self.jobs.cancel_where(lambda job: not job.outlives_case)
        if self.case:
            self.document.on_voxels.remove(self._relay_voxels)
            self.document.on_structures.remove(self._relay_structures)
            self.document.on_edit.remove(self._relay_edit)
        left, self.case, self.display, self.companion = self.case, case, None, None
        if case:
            case.document.on_voxels.append(self._relay_voxels)
            case.document.on_structures.append(self._relay_structures)
            case.document.on_edit.append(self._relay_edit)
        self.case_changed.emit()
        self._activate(None)
        if left:
            left.cache.clear()  # its entries refer back to it, and would keep the pixels in memory
        if case:
            self.show_series(series_id or case.first_series_id)

    def show_series(self, series_id: str) -> None:
        self.load(series_id, self._activate, key="show series")

    def show_companion(self, series_id: str) -> None:
        self.load(series_id, self._accompany, key="show companion")

    def load(
        self, series_id: str, then: Callable[[Display], object], key: str | None = None
    ) -> None:
        """Call `then` with a series of the open case: at once, or when a job has read it."""
        case = self.case
        assert case
        if series_id in case.displays:
            if key:
                self.jobs.cancel(key)
            then(case.displays[series_id])
            return
        entry = case.entries[series_id]

        def read(progress: Progress) -> Display:
            return Display(entry.load(progress))

        def keep(display: Display) -> None:
            then(case.displays.setdefault(series_id, display))
            if display.series.info.notes:
                self.noted.emit(" ".join(display.series.info.notes))

        self.jobs.start(f"Reading {entry.info.description}", read, keep, key=key)

    def set_frame_interval(self, display: Display, seconds: float) -> None:
        """Give a series the timing that its files lack, and forget what was worked out without."""
        case, series_id = self.case, display.series.info.id
        assert case
        case.entries[series_id] = case.entries[series_id].with_frame_interval(seconds)
        case.displays[series_id] = Display(
            replace(display.series, info=case.entries[series_id].info)
        )
        case.cache = {key: result for key, result in case.cache.items() if key[1] != series_id}
        self.show_series(series_id)

    # The picture

    def move_cursor(self, point_mm: ArrayLike) -> None:
        """Put the crosshair on a point, or on the nearest one within the shown series."""
        if self.display:
            grid = self.display.grid
            index = np.clip(grid.to_index(point_mm), 0, np.subtract(grid.size_xyz, 1))
            self.cursor_mm = grid.to_patient(index)
            self.cursor_moved.emit()

    def cursor_in(self, display: Display) -> Floats:
        """Where the anatomy under the crosshair lies in a series."""
        if display is self.display or not self.display:
            return self.cursor_mm
        return self.translate(self.display, display, self.cursor_mm)

    def move_cursor_in(self, display: Display, point_mm: Floats) -> None:
        if self.display and display is not self.display:
            point_mm = self.translate(display, self.display, point_mm)
        self.move_cursor(point_mm)

    def set_frame(self, frame: int) -> None:
        if self.display:
            self.display.frame = int(np.clip(frame, 0, self.display.series.info.frames - 1))
            self.frame_changed.emit()

    def show_frame(self, frame: int) -> None:
        """Like `set_frame`, but leave a picture that is the same in every frame."""
        if self.display and not self.display.image.follows_frames:
            self.show_image(self.display, ACQUIRED)
        self.set_frame(frame)

    def set_window(self, display: Display, low: float, high: float) -> None:
        display.windows[display.image_name] = low, high
        self.picture_changed.emit()

    def add_image(self, display: Display, image: Image) -> None:
        """Offer a derived picture, or replace the one of that name."""
        display.images[image.name] = image
        self.picture_changed.emit()

    def show_image(self, display: Display, name: str) -> None:
        display.image_name = name
        self.picture_changed.emit()

    def show_corrected(self, display: Display, corrected: Series | None) -> None:
        """Show motion-corrected frames, which lie on a crop of the grid, or with None stop."""
        display.frames = Frames(display.series, corrected)
        self.add_image(display, replace(display.images[ACQUIRED], read=display.frames.read))

    def set_overlay(self, display: Display, key: str, overlay: Overlay | None) -> None:
        """Draw over a series' slices, in the order of first setting; None takes it away."""
        if overlay is not display.overlays.get(key):
            if overlay:
                display.overlays[key] = overlay
            else:
                del display.overlays[key]
            self.picture_changed.emit()

    def set_curves(self, display: Display, key: str, curves: Iterable[Curve]) -> None:
        display.curves[key] = tuple(curves)
        self.curves_changed.emit()

    # Structures

    def select(self, structure_id: str) -> None:
        """Each series has its own selection."""
        if structure := self.document.find(structure_id):
            self._selected_ids[structure.series_id] = structure_id
        self.structures_changed.emit()

    def set_hidden(self, structure_id: str, hidden: bool) -> None:
        assert self.case
        (self.case.hidden.add if hidden else self.case.hidden.discard)(structure_id)
        self.structures_changed.emit()

    def add_structure(self, name: str = "") -> Structure:
        """A new, empty, selected structure on the shown series."""
        if not self.series:
            raise InputError("Open a study first.")
        info = self.series.info
        name = name or ("tumour" if info.is_dynamic and not self.structures else "Structure")
        empty = np.zeros(info.grid.shape_zyx, np.bool_)
        new = distinct(
            self.document, Structure(name, 1, info.grid, empty, info.id, State.UNLABELLED)
        )
        with self.document.edit("Add structure") as draft:
            draft.add(new)
        self.select(new.id)
        return self.document[new.id]

    def structure_to_edit(self) -> Structure:
        """The selected structure, or a new one. It is shown, so that no change goes unseen."""
        structure = self.selected or self.add_structure()
        if self.case and structure.id in self.case.hidden:
            self.set_hidden(structure.id, False)
        return structure

    def jump_to(self, structure: Structure) -> None:
        """Put the crosshair on the structure's voxel nearest to its centre."""
        if box := bounding_box(structure.mask):
            step = 1 + int(structure.mask[box].size ** (1 / 3)) // 64
            sparse = structure.mask[box][::step, ::step, ::step]
            voxels = (
                np.argwhere(sparse) * step if sparse.any() else np.argwhere(structure.mask[box])
            )
            offsets_mm = (voxels - voxels.mean(axis=0)) * structure.grid.spacing_zyx
            index_zyx = voxels[(offsets_mm**2).sum(axis=1).argmin()] + box_start(box)
            self.move_cursor(structure.grid.to_patient(index_zyx[::-1]))

    def _activate(self, display: Display | None) -> None:
        previous, self.display = self.display, display
        if display and self.companion:
            if self.companion is display:
                self.companion = previous
            if self.companion and not self._may_accompany(self.companion):
                self.companion = None
        if display and previous:
            self.cursor_mm = self.translate(previous, display, self.cursor_mm)
        if display and not (previous and display.grid.voxel_zyx(self.cursor_mm)):
            middle = nearest_index(np.divide(display.grid.size_xyz, 2))
            self.cursor_mm = display.grid.to_patient(middle)
        self.series_changed.emit()
        self.structures_changed.emit()

    def _accompany(self, display: Display) -> None:
        if self._may_accompany(display):  # another series may have been chosen while it was read
            self.companion = display
            self.companion_chosen.emit()
            self.picture_changed.emit()

    def _may_accompany(self, display: Display) -> bool:
        others = self.case.companions(self.series.info) if self.case and self.series else []
        return display.series.info.id in [info.id for info in others]

    def _relay_voxels(self, structure_id: str, box: object) -> None:
        if self.case and structure_id in self.case.hidden:  # so that no change goes unseen
            self.set_hidden(structure_id, False)
        self.voxels_changed.emit(structure_id, box)

    def _relay_structures(self) -> None:
        self.structures_changed.emit()

    def _relay_edit(self, edit: object) -> None:
        self.edited.emit(edit)
