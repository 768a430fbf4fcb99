"""Rebuild the rectal starter from the phantom: `python packaging/models/rectal_starter.py`.

The phantom's tumours are bright, and its other organs small and tidy. Each case is therefore made
harder, so that the model learns a thickened rectal wall, and not a level of enhancement or a place.
"""

from dataclasses import replace

import numpy as np

from pelvica.app.terminal import terminal_progress
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.filters import distance_to, gaussian
from pelvica.core.imaging.series import Role, Series, SeriesInfo
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.learning import Recipe, train
from pelvica.core.phantom.dce import Protocol, dce_pixels
from pelvica.core.phantom.painting import TissueMap
from pelvica.core.phantom.pelvis import Pelvis
from pelvica.core.phantom.scanner import field_of_view
from pelvica.core.phantom.tissues import FAT, STRUCTURES, Tissue
from pelvica.core.pipelines import save_model
from pelvica.core.pipelines.choice import model_path

CREDIT = "Trained on Pelvica's procedural phantom, with randomised size, contrast and kinetics."
SEEDS = range(1000, 1060)  # apart from those of the demo and the tests
HEALTHY_EVERY = 12
SOFT = (*FAT, Tissue.FASCIA, Tissue.VEIN, Tissue.BOWEL_WALL, Tissue.BOWEL_CONTENT)


def hard_case(seed: int) -> Case:
    rng, pelvis = np.random.default_rng(seed), Pelvis(seed, seed % HEALTHY_EVERY > 0)
    spacing_mm, stretch = np.array([1.6, 1.6, rng.uniform(2, 3.4)]), rng.uniform(0.82, 1.22, 3)
    centre_mm = pelvis.centre_mm + rng.normal((0, 12, 28), 8)
    tissues = pelvis.tissues(field_of_view(centre_mm, (370, 270, 110), spacing_mm / stretch))
    grid = replace(tissues.grid, spacing_mm=tuple(spacing_mm.tolist()))
    structures = []
    for label, name in enumerate(("tumour", "lumen", "bladder"), 1):
        mask = tissues.mask(name)
        state = State.CONTOURED if mask.any() else State.ABSENT
        structures.append(Structure(name, label, grid, mask, "1", state))
    confuse(tissues, rng)
    protocol = Protocol.random(int(rng.integers(12, 19)), rng)
    times_s = tuple(protocol.times_s.tolist())
    info = SeriesInfo("1", "DCE", grid, len(times_s), times_s, Role.DCE, simulated=True)
    series = Series(info, dce_pixels(pelvis, tissues, protocol, motion_mm=0, variety=1))
    return Case(f"phantom/{seed}", f"phantom/{seed}", (series,), tuple(structures))


def confuse(tissues: TissueMap, rng: np.random.Generator) -> None:
    """Dull the tumour, add what can be mistaken for it, and flatten the back as a table does."""
    spacing, main = tissues.grid.spacing_zyx, tissues.main
    tumour, rectum, prostate = (tissues.mask(name) for name in ("tumour", "rectum", "prostate"))
    to_rectum, to_prostate = distance_to(rectum, spacing), distance_to(prostate, spacing)
    soft = np.isin(main, SOFT)

    def become(where: np.ndarray, tissue: Tissue) -> None:
        main[where] = tissues.other[where] = tissue

    def blobs(sigma_mm: float, level: float) -> np.ndarray:
        field = gaussian(rng.standard_normal(main.shape, np.float32), sigma_mm / spacing)
        return field > level * field[len(field) // 2].std()

    tissues.patch[tumour] -= rng.uniform(-0.6, 1.5)
    tissues.patch[main == Tissue.MUSCLE] += rng.uniform(0, 2)
    if rng.random() < 0.5:
        become(soft & (to_rectum > 5) & blobs(6, rng.uniform(-1, 0.5)), Tissue.MUSCLE)
    z, y, _ = np.indices(main.shape, sparse=True)
    gland_z, gland_y, _ = np.argwhere(prostate).mean(axis=0)
    abdomen = (z > gland_z + 20 / spacing[0]) & (y < gland_y + 25 / spacing[1]) & (to_rectum > 10)
    collapsed = Tissue.TUMOUR if rng.random() < 0.2 else Tissue.BOWEL_WALL
    become(soft & abdomen & blobs(5, rng.uniform(0.6, 2)), collapsed)
    if rng.random() < 0.7:
        yielding = np.isin(main, (*SOFT, *STRUCTURES["prostate"], Tissue.MUSCLE))
        gland = Tissue.TUMOUR if rng.random() < 0.5 else Tissue.CENTRAL_GLAND
        become(yielding & (to_prostate <= rng.uniform(0, 6)), gland)
    back = np.flatnonzero(main.any(axis=(0, 2)))[-1] - rng.uniform(0, 32) / spacing[1]
    become((y > back) & (to_rectum > 8), Tissue.AIR)


if __name__ == "__main__":
    recipe = Recipe("rectal-starter", credit=CREDIT, motion_correction=False)
    model = train([hard_case(seed) for seed in SEEDS], recipe, terminal_progress())
    save_model(model, model_path("rectal-starter"))
