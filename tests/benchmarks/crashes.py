"""Kill an editing process at random moments, and see what comes back.

python -m tests.benchmarks.crashes [KILLS]

The child paints, undoes, saves, approves and reopens its case, and reports each state with its
time. After SIGKILL, the workspace must be sound, keep every version that it had, and hold a state
no older than the last one that was a second old. A study with no workspace is edited beside it.
"""

import hashlib
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from pelvica.core.editing.patch import Patch
from pelvica.core.review.autosave import Autosave
from pelvica.core.review.journal import SUFFIX, abandoned
from pelvica.core.review.packing import unpack_all
from pelvica.core.review.saving import recover
from pelvica.core.review.work import Work
from pelvica.core.review.workspace import Workspace
from tests.workspaces import GRID, Editor, current, history, masks, workspace_of, write_images

PROMISE_S = 1.0


@dataclass
class Outcome:
    kills: int = 0
    edits: int = 0
    oldest_loss_s: float = 0.0  # the age, at the kill, of the oldest edit that was ever lost
    faults: list[str] = field(default_factory=list)


def crash_repeatedly(folder, kills):
    workspace, outcome = (
        workspace_of(write_images(folder / "images"), folder / "workspace"),
        Outcome(),
    )
    for seed in range(kills):
        before = history(workspace)
        states, killed_at = _run_and_kill(folder, seed)
        workspace = Workspace.open(workspace.folder)
        recover(workspace)
        outcome.kills, outcome.edits = outcome.kills + 1, outcome.edits + len(states) - 1
        version = current(workspace)
        found = {"workspace": _digest(masks(workspace, version).values() if version else [])}
        for journal in abandoned(folder / "alone"):
            if work := journal.read():
                found["alone"] = _digest(s.mask for s in unpack_all(work.outcome[0], work.grids))
            journal.delete()
        for digest in (found["workspace"], found.get("alone", states[0][1])):
            lost_s = _oldest_loss_s(states, digest, killed_at)
            outcome.oldest_loss_s = max(outcome.oldest_loss_s, lost_s)
            if lost_s > PROMISE_S:
                outcome.faults.append(f"kill {seed} lost an edit {lost_s:.2f} s old")
        rows = workspace.database.rows
        is_sound = rows("PRAGMA integrity_check")[0][0] == "ok" and not rows(
            "PRAGMA foreign_key_check"
        )
        if not is_sound or history(workspace)[: len(before)] != before:
            outcome.faults.append(f"kill {seed} damaged the workspace")
    return outcome


def _run_and_kill(folder, seed):
    command = [sys.executable, "-m", "tests.benchmarks.crashes", "--child", str(folder), str(seed)]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=root) as child:
        lines = [child.stdout.readline()]
        time.sleep(random.Random(seed).uniform(0, 1.5))
        assert child.poll() is None, "the child ended by itself"
        killed_at = time.time()
        child.kill()
        lines += child.stdout.readlines()
    return [(float(line.split()[0]), line.split()[1]) for line in lines], killed_at


def _oldest_loss_s(states, digest, killed_at):
    """Infinite if what came back was never a state at all."""
    matches = [number for number, (_, each) in enumerate(states) if each == digest]
    if not matches:
        return float("inf")
    lost = states[matches[-1] + 1 :]
    return max(0.0, killed_at - lost[0][0]) if lost else 0.0


def _digest(masks):
    return hashlib.sha256(b"".join(mask.tobytes() for mask in masks)).hexdigest()


def _edit_forever(folder, seed):
    rng, workspace = random.Random(seed), Workspace.open(folder / "workspace")
    editor = Editor(workspace)
    work = editor.autosave.work
    alone = Autosave(Work("alone", work.links, work.start), folder / "alone" / f"study{SUFFIX}")

    def report(edit=None):
        print(time.time(), _digest(each.mask for each in editor.document.structures), flush=True)

    report()
    while True:
        editor.document.on_edit[:] = [report, editor.autosave.record, alone.record]
        for _ in range(rng.randrange(1, 40)):
            _act(editor, rng)
            time.sleep(rng.expovariate(200))
        editor.save()
        editor.sitting.end()
        editor = Editor(workspace)


def _act(editor, rng):
    document, chance = editor.document, rng.random()
    if not document.structures:
        editor.paint()
    elif chance < 0.7:
        starts = (rng.randrange(size - 3) for size in GRID.shape_zyx)
        box, structure = tuple(slice(start, start + 3) for start in starts), document.structures[0]
        with document.edit("Invert") as draft:
            draft.write(structure.id, Patch(box, ~structure.mask[box]))
    elif chance < 0.8:
        document.undo()
    else:
        (editor.save if chance < 0.92 else editor.approve)()


def main():
    if sys.argv[1:2] == ["--child"]:
        _edit_forever(Path(sys.argv[2]), int(sys.argv[3]))
    with tempfile.TemporaryDirectory() as folder:
        outcome = crash_repeatedly(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 200)
    print(f"{outcome.kills} kills during {outcome.edits:,} edits: {len(outcome.faults)} faults")
    print(
        f"The oldest edit that was lost was {outcome.oldest_loss_s:.3f} s old",
        *outcome.faults,
        sep="\n",
    )


if __name__ == "__main__":
    main()
