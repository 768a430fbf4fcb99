"""Contouring many studies, on this computer or a cluster, and going on after an interruption."""

import hashlib
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from joblib import Parallel, delayed, parallel_config

from pelvica.core.errors import InputError
from pelvica.core.imaging.decision import NO_POINTS
from pelvica.core.io.contours import FORMATS, contour_suffix
from pelvica.core.parallel import thread_count, threads
from pelvica.core.pipelines.choice import BUNDLED, load_model
from pelvica.core.pipelines.files import Outcome, Request, segment_file

# One line for each output: a digest of what it was made from, and its outcome.
LEDGER = ".pelvica-ledger.jsonl"
_CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Task:
    source: Path
    output: Path


@dataclass(frozen=True)
class Result:
    task: Task
    outcome: Outcome | None = None  # None if it failed, or if other means made the output
    skipped: bool = False
    error: str = ""


@dataclass(frozen=True)
class Batch:
    folder: Path
    request: Request
    extension: str = ".nii.gz"
    force: bool = False  # makes finished outputs again
    jobs: int = 1
    scheduler: str | None = None  # a Dask cluster's address; its workers must see the same files

    def __post_init__(self) -> None:
        if self.request.options.points != NO_POINTS or self.request.detail:
            raise InputError("Points and a detail scan belong to one study. Segment it by itself.")
        if self.jobs < 1:
            raise InputError(f"Cannot work on {self.jobs} studies at once. Ask for one or more.")
        if self.folder.is_file() or contour_suffix(self.folder):
            raise InputError(f"{self.folder}: several studies need a folder as their output.")
        if self.extension not in FORMATS:
            raise InputError(
                f"{self.extension}: unknown format. Choose one of {', '.join(FORMATS)}."
            )

    def tasks(self, sources: Sequence[Path]) -> list[Task]:
        return [
            Task(source, self.folder.absolute() / f"{name}{self.extension}")
            for source, name in _output_names(sources).items()
        ]

    def run(self, tasks: Sequence[Task]) -> Iterator[Result]:
        """Each study's result as it is finished. One that fails does not stop the others."""
        model = load_model(self.request.model).card if self.request.model else None
        settings = repr((replace(self.request, model=None), model))
        digests = {
            task: hashlib.sha256(os.fsencode(f"{task.source}{settings}")).hexdigest()[:24]
            for task in tasks
        }
        ledger, waiting = self._read_ledger(), []
        for task in tasks:
            digest, outcome = ledger.get(task.output.name, (digests[task], None))
            if self.force or not task.output.exists():
                waiting.append(task)
            elif digest == digests[task]:
                yield Result(task, outcome, skipped=True)
            else:
                yield Result(
                    task,
                    error=f"{task.output}: made from another study or with other settings. "
                    "Choose another folder, or add --force.",
                )
        for result in self._work(waiting) if waiting else ():
            if result.outcome:
                self._enter(result.task.output.name, digests[result.task], result.outcome)
            yield result

    def _work(self, tasks: list[Task]) -> Iterator[Result]:
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        request, jobs = self.request, min(self.jobs, len(tasks))
        if request.model and request.model not in BUNDLED.values():
            # A worker may have another working folder.
            request = replace(request, model=str(Path(request.model).absolute()))
        threads_each = 1 if self.scheduler else max(1, thread_count() // jobs)
        # joblib starts its workers with `python -m`, which the standalone build does not have.
        backend = "threading" if getattr(sys, "frozen", False) else "loky"
        with _cluster(self.scheduler) if self.scheduler else parallel_config(backend, n_jobs=jobs):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                yield from Parallel(return_as="generator_unordered", batch_size=1)(
                    delayed(_attempt)(task, request, threads_each) for task in tasks
                )
            except TerminatedWorkerError as error:
                raise InputError(
                    "A worker was stopped, most likely for want of memory. Run again with fewer "
                    "--jobs; finished studies are kept."
                ) from error

    def _read_ledger(self) -> dict[str, tuple[str, Outcome | None]]:
        path, entries = self.folder / LEDGER, {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError, TypeError):  # a line that a crash cut short
                name, digest, outcome = json.loads(line)
                entries[name] = digest, Outcome(**outcome)
        return dict(entries)

    def _enter(self, name: str, digest: str, outcome: Outcome) -> None:
        with (self.folder / LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write("\n" + json.dumps([name, digest, asdict(outcome)]))


def _output_names(sources: Sequence[Path]) -> dict[Path, str]:
    """Each study's own name, led by as many of its folders' as it takes to tell them apart."""
    paths = list(dict.fromkeys(Path(os.path.abspath(source)) for source in sources))  # noqa: PTH100
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        names = {path: "_".join((*path.parts[1:-1], _stem(path))[-depth:]) for path in paths}
        ((commonest, count),) = Counter(map(str.casefold, names.values())).most_common(1)
        if count == 1:
            return names
    twins = " and ".join(str(path) for path in paths if names[path].casefold() == commonest)
    raise InputError(f"{twins} would have the same output. Segment them into different folders.")


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


def _attempt(task: Task, request: Request, threads_each: int) -> Result:
    try:
        with threads(threads_each):
            return Result(task, segment_file(task.source, task.output, request))
    except InputError as error:
        return Result(task, error=str(error))
    except Exception as error:
        return Result(task, error=f"{task.source}: {type(error).__name__}: {error}")


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A cluster needs Dask. Install `pelvica[cluster]`.") from error
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{address}: no Dask scheduler answers. Start one, or check the address."
        ) from error
    with client, parallel_config("dask", n_jobs=-1, client=client):
        yield
