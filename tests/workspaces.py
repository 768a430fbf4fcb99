"""Tiny workspaces, and editing in them without a window."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.editing.document import Document
from pelvica.core.editing.patch import Patch
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.structure import Origin, Source, State, Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.images import write_volume
from pelvica.core.review import versions
from pelvica.core.review.intake import admit, propose
from pelvica.core.review.packing import Packed, unpack_all
from pelvica.core.review.sitting import Sitting
from pelvica.core.review.workspace import Seat, Workspace

GRID = Grid((32, 28, 12), (2.0, 2.0, 4.0), (-30.0, -20.0, 5.0))
REVIEWER = Seat("Reviewer")
CUBE = np.s_[3:8, 8:18, 10:20]


def image(seed, grid=GRID):
    return Volume(grid, np.random.default_rng(seed).integers(0, 999, grid.shape_zyx, np.int16))


def write_images(folder, count=2):
    """Patient n's is p<n>/t2.nii."""
    for number in range(1, count + 1):
        write_volume(image(number), folder / f"p{number}" / "t2.nii")
    return folder


def workspace_of(images, folder):
    workspace = Workspace.create(folder)
    admit(workspace, propose(images).proposals, REVIEWER.name)
    return workspace


def mask_of(*boxes, grid=GRID):
    mask = np.zeros(grid.shape_zyx, bool)
    for box in boxes:
        mask[box] = True
    return mask


class Editor:
    """What the window does with a sitting."""

    def __init__(self, workspace, case_id=1, seat=REVIEWER):
        self.sitting = Sitting(workspace, case_id, seat)
        self.autosave = self.sitting.autosave
        self.document = Document(unpack_all(self.autosave.work.start, self.sitting.case.grids))
        self.document.on_edit.append(self.autosave.record)
        self.link = next(iter(self.sitting.case.links.values()))

    def blank(self, name, **fields):
        grid, label = self.link.grid, len(self.document.structures) + 1
        empty = Structure(name, label, grid, mask_of(grid=grid), self.link.id, State.UNLABELLED)
        return replace(empty, **fields)

    def paint(self, box=CUBE, name="prostate"):
        with self.document.edit("Paint") as draft:
            if name not in [each.name for each in self.document.structures]:
                draft.add(self.blank(name))
            (structure,) = (each for each in self.document.structures if each.name == name)
            draft.paint(structure.id, Patch(box, np.ones_like(structure.mask[box])))

    def save(self):
        self.sitting.save(self.autosave.work)

    def approve(self):
        ids = [each.id for each in self.document.structures]
        self.sitting.approve(self.autosave.work, ids, ids)

    def crash(self):
        """Leave the journal as a killed process would."""
        self.autosave.stop(keep_journal=True)


@contextmanager
def editing(workspace, case_id=1, seat=REVIEWER):
    editor = Editor(workspace, case_id, seat)
    try:
        yield editor
        editor.save()
    finally:
        editor.sitting.end()


def approve(workspace, case_id=1, box=CUBE, seat=REVIEWER):
    with editing(workspace, case_id, seat) as editor:
        editor.paint(box)
        editor.approve()


def contour(workspace, case_id=1, mask=None, **origin):
    """Store a model's result, as the queue would."""
    mask = mask_of(CUBE) if mask is None else mask
    made = Structure(
        "prostate", 1, GRID, mask, "t2", origin=Origin(Source.AUTOMATIC, "model", **origin)
    )
    version = versions.Version(case_id, versions.Kind.AUTOMATIC, REVIEWER.name)
    with workspace.database.writing() as sql:
        versions.offer(sql, version, [Packed.of(made)])


def history(workspace, case_id=1, seat=REVIEWER):
    with workspace.database.reading() as sql:
        return versions.history(sql, case_id, seat)


def current(workspace, case_id=1, rater=""):
    with workspace.database.reading() as sql:
        return versions.head(sql, case_id, rater)


def masks(workspace, version):
    """By name."""
    with workspace.database.reading() as sql:
        packed = versions.structures_of(sql, version)
    structures = unpack_all(packed, workspace.case(version.case_id).grids)
    return {each.name: each.mask for each in structures}


@contextmanager
def full_disk():
    """The system refuses this process every write that would put a byte in a file."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
