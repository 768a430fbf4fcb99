"""Rebuild the five-organ starter from the phantom: `python packaging/models/pelvis_starter.py`."""

from pelvica.app.terminal import terminal_progress
from pelvica.core.learning import Recipe, train
from pelvica.core.phantom import t2_case
from pelvica.core.pipelines import save_model
from pelvica.core.pipelines.choice import model_path

CREDIT = "Trained on Pelvica's procedural phantom, with randomised contrast."
SEEDS = range(1000, 1032)  # apart from those of the demo and the tests
SPACING_MM = 2.15  # what training would reduce a finer scan to

if __name__ == "__main__":
    cases = [t2_case(seed, SPACING_MM, variety=1) for seed in SEEDS]
    model = train(cases, Recipe("pelvis-starter", credit=CREDIT), terminal_progress())
    save_model(model, model_path("pelvis-starter"))
