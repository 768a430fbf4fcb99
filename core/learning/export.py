"""Handing a cohort to other tools as an nnU-Net dataset."""

import random
from pathlib import Path

from pelvica.core.io.dataset import write_dataset
from pelvica.core.learning.cohort import Cohort
from pelvica.core.progress import SILENT, Progress


def export_dataset(cohort: Cohort, folder: Path, progress: Progress = SILENT) -> None:
    """Patients are numbered in a random order, so that a pseudonym tells nothing of an ID."""
    patients = cohort.patients
    random.shuffle(patients)
    place = {patient: number for number, patient in enumerate(patients)}
    shuffled = Cohort(tuple(sorted(cohort.records, key=lambda record: place[record.patient])))
    write_dataset((case for _, case, _ in shuffled.loaded(progress, "Exporting")), folder)
