"""Rebuild the bundled prostate model: `python packaging/models/prostate.py PROSTATE3T_FOLDER`."""

import sys
from dataclasses import replace
from pathlib import Path

from pelvica.app.terminal import terminal_progress
from pelvica.core.io.dataset import read_dataset
from pelvica.core.learning import Recipe, train
from pelvica.core.pipelines import save_model
from pelvica.core.pipelines.choice import model_path

CREDIT = (
    "Trained on Prostate-3T (Litjens, Futterer and Huisman 2015, "
    "doi:10.7937/K9/TCIA.2015.QJTV5IL5) with the labels of the NCI-ISBI 2013 Challenge "
    "(Bloch et al. 2015, doi:10.7937/K9/TCIA.2015.zF0vlOPv), both CC BY 3.0."
)

if __name__ == "__main__":
    # Prefixed, so that a user's own "Case00" is not taken for a training patient.
    cases = [
        replace(case, patient=f"prostate3t/{case.patient}")
        for case in read_dataset(Path(sys.argv[1]))
    ]
    model = train(cases, Recipe("prostate", credit=CREDIT, folds=5), terminal_progress())
    save_model(model, model_path("prostate"))
    print(model.card.accuracy)
