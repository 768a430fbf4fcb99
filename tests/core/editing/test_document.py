from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.editing import operations
from pelvica.core.editing.brushes import Brush
from pelvica.core.editing.document import Document
from pelvica.core.editing.history import History
from pelvica.core.editing.patch import Patch
from pelvica.core.editing.results import endangered, take_results
from pelvica.core.errors import InputError
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.structure import Origin, Source, State
from tests.data import oblique_grid
from tests.shapes import structure_of

GRID = oblique_grid()
CUBE = Patch.filled(np.s_[2:5, 2:5, 2:5])
AUTOMATIC = Origin(Source.AUTOMATIC, "model", confidence=0.9)


def state_of(document):
    return [
        (each.id, each.name, each.state, each.origin, each.locked, each.mask.tobytes())
        for each in document.structures
    ]


def result(name="prostate", box=np.s_[8:12, 8:12, 8:12]):
    structure = structure_of(GRID, name=name, origin=AUTOMATIC)
    structure.mask[box] = True
    return structure


def random_edit(document, rng):
    free = [each for each in document.structures if not each.locked]
    kind = rng.integers(9) if free else 0
    if kind == 0:
        take_results(document, [result(f"organ {rng.integers(4)}")], "run", rng.random() < 0.5)
        return
    chosen = free[rng.integers(len(free))]
    with document.edit("edit") as draft:
        if kind == 1:
            draft.remove(chosen.id)
        elif kind == 2:
            fields = [{"name": "x"}, {"state": State.ABSENT}, {"locked": True}]
            draft.update(chosen.id, **fields[rng.integers(3)])
        elif kind == 3:
            draft.write(chosen.id, operations.add_margin(chosen, rng.uniform(-2, 3)))
        else:
            for _ in range(3):
                brush = Brush(GRID, rng.uniform(1, 8), [None, 0, 1, 2][rng.integers(4)])
                patch = brush.sweep(*rng.uniform(-2, GRID.shape_zyx, (2, 3)))
                (draft.erase if rng.random() < 0.3 else draft.paint)(chosen.id, patch)


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_undo_redo_and_replay_voxel_for_voxel(seed):
    rng, start = np.random.default_rng(seed), [result()]
    document, journal = Document(start), []
    document.on_edit.append(journal.append)
    states = [state_of(document)]
    while len(states) < 80:
        random_edit(document, rng)
        if len(journal) == len(states):
            states.append(state_of(document))
    for expected in states[-2::-1]:
        document.undo()
        assert state_of(document) == expected
    for expected in states[1:]:
        document.redo()
        assert state_of(document) == expected
    document.undo()
    copy = Document(start)
    for edit in journal:
        copy.apply(edit)
    assert state_of(copy) == states[-2]


def test_an_edit_that_fails_leaves_nothing_behind():
    document = Document([result()])
    before = state_of(document)

    def paint_then_fail():
        with document.edit("edit") as draft:
            draft.paint(document.structures[0].id, CUBE)
            draft.remove("no such id")

    with pytest.raises(InputError, match="removed"):
        paint_then_fail()
    assert state_of(document) == before
    assert document.history.undo_title is None


@pytest.mark.parametrize(
    "change",
    [
        lambda draft, key: draft.paint(key, CUBE),
        lambda draft, key: draft.remove(key),
        lambda draft, key: draft.update(key, state=State.ABSENT),
        lambda draft, key: draft.overwrite(key, result(box=CUBE.box)),
    ],
)
def test_a_locked_structure_never_changes(change):
    document = Document([replace(result(), locked=True)])
    before = state_of(document)
    with pytest.raises(InputError, match="locked"), document.edit("edit") as draft:
        change(draft, document.structures[0].id)
    assert state_of(document) == before


def test_a_result_in_mid_stroke_splits_the_stroke():
    document = Document([structure_of(GRID)])
    key = document.structures[0].id
    with document.edit("stroke") as draft:
        draft.paint(key, CUBE)
        take_results(document, [result()], "run")
        draft.erase(key, Patch.filled(np.s_[2:3, 2:5, 2:5]))
    volumes = []
    while document.history.undo_title:
        volumes.append([int(each.mask.sum()) for each in document.structures])
        document.undo()
    assert volumes == [[18, 64], [27, 64], [27]]


def test_history_is_capped_by_bytes_and_a_thousand_strokes_take_under_a_megabyte():
    grid, rng = Grid((512, 512, 4), (0.78, 0.78, 2)), np.random.default_rng(0)
    document = Document([structure_of(grid)], History(limit_bytes=2**20))
    small = History(limit_bytes=10_000)
    document.on_edit.append(small.record)
    for _ in range(1000):
        start = rng.uniform(0, (3, 470, 470))
        stroke = Brush(grid, 4, 0).sweep(start, np.add(start, (0, 30, 30)))
        with document.edit("stroke") as draft:
            mask = document.structures[0].mask[stroke.box]
            draft.write(document.structures[0].id, Patch(stroke.box, mask ^ stroke.mask))
    for _ in range(1000):
        document.undo()
    assert not document.structures[0].mask.any()
    assert 9_000 < small.nbytes <= 10_000


def test_results_replace_automatic_work_but_never_manual_work_unasked():
    document = Document()
    (first,) = take_results(document, [result()], "run")
    (second,) = take_results(document, [result("Prostate", CUBE.box)], "run")
    assert (second.id, second.mask.sum()) == (first.id, 27)
    with document.edit("correct") as draft:
        draft.erase(first.id, Patch.filled(np.s_[2:3, 2:5, 2:5]))
    assert [each.id for each in endangered(document, [result()])] == [first.id]
    take_results(document, [result()], "run")
    summary = [(each.name, each.label, each.mask.sum()) for each in document.structures]
    assert summary == [("prostate", 1, 18), ("prostate 2", 2, 64)]


def test_work_is_unsaved_until_the_very_revision_is_saved():
    document = Document([result()])
    assert not document.unsaved
    with document.edit("paint") as draft:
        draft.paint(document.structures[0].id, CUBE)
    being_saved = document.revisions(document.structures)
    document.undo()
    document.mark_saved(being_saved)
    assert document.unsaved
    document.mark_saved(document.revisions(document.structures))
    assert not document.unsaved
