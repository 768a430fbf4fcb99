"""Rebuild the bundled prostate model: `python packaging/models/prostate.py PROSTATE3T_FOLDER`."""

import sys
from dataclasses import replace
from pathlib import Path

from pelvica.app.terminal import terminal_progress
from pelvica.core.io.dataset import read_dataset
from pelvica.core.learning import Recipe, cross_validate, train
from pelvica.core.phantom import small_field_t2_case
from pelvica.core.pipelines import save_model
from pelvica.core.pipelines.choice import model_path

CREDIT = (
    "Trained on Prostate-3T (Litjens, Futterer and Huisman 2015, "
    "doi:10.7937/K9/TCIA.2015.QJTV5IL5) with the labels of the NCI-ISBI 2013 Challenge "
    "(Bloch et al. 2015, doi:10.7937/K9/TCIA.2015.zF0vlOPv), both CC BY 3.0; "
    "and on three scans of Pelvica's phantom."
)

PHANTOM_SEEDS = (1000, 1001, 1002)  # apart from those of the demo and the tests

if __name__ == "__main__":
    dataset, recipe = read_dataset(Path(sys.argv[1])), Recipe("prostate", credit=CREDIT)
    measured = cross_validate(dataset, 5, recipe, terminal_progress())
    # Prefixed, so that a user's own "Case00" is not taken for a training patient.
    cases = [replace(case, patient=f"prostate3t/{case.patient}") for case in dataset]
    cases += [small_field_t2_case(seed, variety=0.3) for seed in PHANTOM_SEEDS]
    model = train(cases, recipe, terminal_progress())
    protocol = f"{measured.protocol}, on the real scans alone"
    card = replace(model.card, accuracy=measured.median_dice(), accuracy_method=protocol)
    save_model(replace(model, card=card), model_path("prostate"))
