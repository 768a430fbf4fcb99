"""Both DCE methods in four folds, the paper's experiments, "none found" and the starter.

    python -m tests.benchmarks.dce_accuracy TUMOURS HEALTHY [--no-motion-correction]

Both are nnU-Net folders of one case per patient. All cases stay in memory, so that motion is
corrected once for each.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import wilcoxon

from pelvica.core.dce import paper, training
from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.paper_features import describe_by_modes
from pelvica.core.dce.pipeline import Analysis, Settings, analyse, decide, paint
from pelvica.core.dce.region import depths_mm
from pelvica.core.dce.supervoxels import SIZE_MM3
from pelvica.core.imaging.filters import largest_region
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.roc import roc
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.dataset import read_dataset
from pelvica.core.pipelines import load_model
from pelvica.core.progress import SILENT

FOLDS, FOUND_DICE = 4, 0.2
NO_PARTS = {"lumen": 0, "bladder": 0}


def tumour_of(case):
    return next(each for each in case.structures if each.name == "tumour")


def score(analysis, case, **settings):
    return dice(decide(analysis, Settings(**settings)).structures[0].mask, tumour_of(case).mask)


def auc(belief, case):
    truth = resample_nearest(Volume(case.series[0].grid, tumour_of(case).mask), belief.grid)
    return roc(belief.values, truth.values).auc


def fold_models(examples, card):
    """Case `i` is tested by model `i % FOLDS`."""
    return [
        training.fit([each for i, each in enumerate(examples) if i % FOLDS != fold], card)
        for fold in range(FOLDS)
    ]


def show(title, results):
    print(title)
    for name, values in results.items():
        found = f"  found {sum(np.array(values) > FOUND_DICE)} of {len(values)}"
        quartiles = "{:.3f} ({:.3f} to {:.3f})".format(*np.percentile(values, [50, 25, 75]))
        tail = f"  mean {np.mean(values):.3f}" if "AUC" in name else found
        print(f"  {name:<44} median {quartiles}{tail}", flush=True)


def default_form(cases, healthy, card, motion_correction):
    examples = [training.prepare(c, card, motion_correction=motion_correction) for c in cases]
    models, results = fold_models(examples, card), defaultdict(list)
    for i, case in enumerate(cases):
        analysis = analyse(case.series[0], models[i % FOLDS], motion_correction=motion_correction)
        results["Dice"].append(score(analysis, case))
        results["AUC"].append(auc(analysis.evidence.belief({}), case))
        results["without parts"].append(score(analysis, case, weights=NO_PARTS))
        for threshold in (0.1, 0.3, 0.7, 0.9):
            results[f"threshold {threshold}"].append(score(analysis, case, threshold=threshold))
    show("Default", results)
    fold_of = {case.patient: i % FOLDS for i, case in enumerate(cases)}
    tested = [(case, models[fold_of.get(case.patient, 0)]) for case in healthy]
    none_found(tested, motion_correction)


def none_found(tested, motion_correction):
    count = sum(
        not decide(analyse(case.series[0], model, motion_correction=motion_correction)).found
        for case, model in tested
    )
    print(f"  none found in {count} of {len(tested)} healthy", flush=True)


def paper_analyses(cases, card, size_mm3, motion_correction):
    described, examples = [], []
    for case in cases:
        dynamic = Dynamic.of(case.series[0])
        dynamic = dynamic.steadied(dynamic.region) if motion_correction else dynamic
        description = describe_by_modes(dynamic, dynamic.region, size_mm3, SILENT)
        described.append((dynamic, *description))
        truth = training.Truth.of(case, card)
        examples.append(training.paper_example(dynamic, truth, *description))
    models = fold_models(examples, card)
    for i, (dynamic, supervoxels, features) in enumerate(described):
        depths, model = depths_mm(dynamic.body, supervoxels.centroids_mm), models[i % FOLDS]
        evidence = paper.weigh(supervoxels, features, depths, model)
        yield cases[i], Analysis(dynamic, dynamic.region, model, evidence)


def paper_form(cases, card, motion_correction):
    results = defaultdict(list)
    for case, analysis in paper_analyses(cases, card, SIZE_MM3, motion_correction):
        evidence, tumour = analysis.evidence, tumour_of(case)
        belief = evidence.belief({})
        unary = evidence.supervoxels.paint(evidence.probabilities["tumour"])
        classified = paint([unary], 0.5, tumour.grid)
        results["Dice"].append(score(analysis, case))
        results["AUC"].append(auc(belief, case))
        results["without post-processing"].append(
            dice(paint([belief], evidence.THRESHOLD, tumour.grid), tumour.mask)
        )
        results["without parts"].append(dice(largest_region(classified), tumour.mask))
        results["without parts or post-processing"].append(dice(classified, tumour.mask))
        results["AUC without parts"].append(auc(unary, case))
        for threshold in (0.05, 0.1, 0.2, 0.3, 0.5):
            results[f"threshold {threshold}"].append(score(analysis, case, threshold=threshold))
    for size_mm3 in (122, 1100, 2400):
        for case, analysis in paper_analyses(cases, card, size_mm3, motion_correction):
            results[f"supervoxels of {size_mm3} mm³"].append(score(analysis, case))
    show("Paper's form", results)
    test = wilcoxon(results["Dice"], results["without parts"])
    print(f"  parts against none: Wilcoxon p = {test.pvalue:.2g}")


def starter(cases, healthy, motion_correction):
    model = load_model("rectal-starter")
    analyses = (analyse(c.series[0], model, motion_correction=motion_correction) for c in cases)
    show("Starter", {"Dice": list(map(score, analyses, cases))})
    none_found([(case, model) for case in healthy], motion_correction)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs=2)
    parser.add_argument("--no-motion-correction", dest="motion", action="store_false")
    arguments = parser.parse_args()
    tumours, others = map(read_dataset, arguments.folders)
    cases, healthy = list(tumours), list(others)
    card = ModelCard("benchmark", "dce", tumours.labels)
    default_form(cases, healthy, card, arguments.motion)
    starter(cases, healthy, arguments.motion)
    paper_form(cases, replace(card, method=Method.PAPER), arguments.motion)


if __name__ == "__main__":
    main()
