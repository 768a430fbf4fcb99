"""A man's trunk, muscles, bones and large vessels, lying supine.

Knots are (left, posterior, superior, radius) in millimetres from the centre of the prostate, for
the left side. They are estimates from general anatomy, not measurements of any scan.
"""

import numpy as np

from pelvica.core.phantom.solids import Layer, Part, both_sides, ellipsoid, sheet, tube
from pelvica.core.phantom.tissues import Tissue

_BONE = Layer(Tissue.CORTEX), Layer(Tissue.MARROW, 1.7)

_MUSCLES = {
    "erector spinae": tube((24, 76, 300, 26), (24, 76, 175, 22), (14, 92, 115, 8)),
    "obliques": sheet(
        [(48, -78, 300, 7), (48, -80, 140, 6), (42, -72, 45, 4)],
        [(105, -55, 300, 10), (98, -68, 150, 8), (80, -70, 70, 5)],
        [(132, 0, 300, 11), (134, -18, 210, 11), (128, -38, 145, 8)],
        [(95, 52, 300, 10), (105, 42, 220, 10), (112, 28, 175, 8)],
        count=48,
    ),
    "rectus abdominis": tube(
        (30, -84, 300, 7), (27, -85, 130, 7.5), (19, -76, 60, 8), (12, -60, 18, 5), widths=(3, 1, 1)
    ),
    "gluteus minimus": tube(
        (108, -10, 112, 12), (114, -6, 65, 19), (130, -6, 22, 14), widths=(1, 2, 1)
    ),
    "gluteus medius": tube(
        (108, 32, 142, 17),
        (122, 22, 95, 26),
        (138, 12, 48, 19),
        (145, 12, 20, 10),
        widths=(1, 1.9, 1),
    ),
    "piriformis": tube((28, 72, 88, 11), (68, 54, 62, 16), (126, 24, 28, 9), widths=(1, 1, 1.3)),
    "gluteus maximus": sheet(
        [(52, 94, 118, 9), (34, 98, 55, 13), (34, 84, -8, 14)],
        [(86, 76, 116, 17), (78, 82, 35, 27), (70, 74, -38, 24)],
        [(122, 54, 88, 14), (120, 58, 10, 24), (108, 52, -68, 23)],
        [(152, 28, 40, 5), (152, 30, -20, 9), (134, 26, -100, 9)],
        count=22,
    ),
    "tensor fasciae latae": tube((126, -58, 95, 6), (143, -44, 20, 19), (156, -32, -80, 12)),
    "iliacus": tube((90, 12, 148, 15), (90, -16, 105, 19), (92, -42, 58, 17), widths=(1.3, 1.3, 1)),
    "psoas": tube(
        (40, 16, 300, 17),
        (48, 4, 170, 21),
        (70, -26, 95, 15),
        (91, -47, 28, 19),
        (98, -28, -12, 18),
        (104, 2, -42, 10),
    ),
    "sartorius": tube(
        (114, -66, 95, 5), (108, -69, 10, 13), (84, -66, -90, 14), (44, -20, -300, 11)
    ),
    "rectus femoris": tube(
        (104, -44, 62, 5), (118, -48, -15, 19), (114, -52, -140, 27), (104, -48, -300, 18)
    ),
    "vasti": tube(
        (138, -14, -16, 22), (128, -12, -85, 41), (118, -10, -190, 50), (108, -8, -300, 42)
    ),
    "quadratus femoris": tube((74, 26, -24, 15), (122, 22, -22, 14), widths=(1, 1, 1.6)),
    "hamstrings": tube((70, 40, -42, 13), (78, 42, -120, 29), (78, 44, -300, 32)),
    "adductor magnus": tube(
        (52, 8, -50, 20), (64, 8, -100, 40), (64, 8, -190, 42), (62, 8, -300, 22)
    ),
    "adductor longus": tube((24, -48, -14, 12), (48, -34, -65, 27), (64, -30, -200, 25)),
    "pectineus": tube((48, -50, 8, 11), (66, -38, -22, 20), (96, -8, -75, 15)),
    "obturator externus": tube((40, -26, -14, 16), (66, -4, -16, 21), (112, 16, -2, 10)),
    "obturator internus": tube(
        (52, 10, 44, 5), (45, 4, 2, 12), (42, 8, -22, 8), widths=(1, 2.9, 1)
    ),
    "gemelli": tube((52, 40, 0, 8), (84, 36, 4, 12), (124, 18, 12, 10)),
    "levator ani": sheet(
        [(26, -28, 2, 2.5), (22, -14, -16, 3.5), (12, 2, -32, 3)],
        [(37, 10, 10, 2), (28, 14, -14, 3.5), (15, 24, -38, 4.5)],
        [(38, 44, 18, 2.5), (25, 46, -8, 3), (12, 42, -38, 4.5)],
        [(8, 78, 18, 2.5), (3, 62, -6, 3), (1, 48, -36, 4)],
        count=64,
    ),
}


def trunk(rng: np.random.Generator) -> Part:
    """The lean body, under a layer of fat that differs from patient to patient."""
    fat_mm = rng.uniform(5, 22)
    belly_mm = rng.uniform(0, 14)
    halves = both_sides(
        tube((46, 6, 320, 92), (48, 4 - belly_mm, 160, 92 + belly_mm / 2), (58, 4, 45, 84)),
        ellipsoid((72, 38, 28), (84, 72, 108)),
        tube((92, -2, 0, 76), (92, -2, -110, 76), (90, -2, -340, 62)),
    )
    middle = tube((0, 10, 320, 98), (0, 10 - belly_mm / 2, 70, 96 + belly_mm / 2))
    genitals = ellipsoid((0, -64, -62), (14, 22, 38))
    layers = [
        Layer(Tissue.SKIN, -fat_mm - 1.6, [Tissue.AIR]),
        Layer(Tissue.SUBCUTANEOUS_FAT, -fat_mm),
        Layer(Tissue.FAT),
    ]
    return Part([*halves, middle, genitals], layers, blend_mm=12)


def muscles(rng: np.random.Generator) -> list[Part]:
    """Each lies in a thin plane of fat that parts it from its neighbours."""
    bulk = rng.uniform(0.9, 1.1)
    inside = Tissue.FAT, Tissue.MUSCLE
    layers = Layer(Tissue.FAT, -rng.uniform(0.4, 1.2), inside), Layer(Tissue.MUSCLE, 0, inside)
    return [
        Part([side.thickened(bulk * rng.uniform(0.95, 1.05))], layers, roughness_mm=0.45)
        for muscle in _MUSCLES.values()
        for side in both_sides(muscle)
    ]


def bones(rng: np.random.Generator) -> list[Part]:
    build = rng.uniform(0.92, 1.1)
    hip = (
        sheet(  # the iliac wing, from its front edge round to the sacroiliac joint
            [(94, -30, 58, 8), (104, -46, 82, 6), (118, -60, 108, 7)],
            [(90, -12, 62, 11), (112, -20, 104, 4.5), (132, -26, 146, 7)],
            [(80, 6, 66, 11), (96, 18, 116, 4), (112, 26, 168, 7)],
            [(70, 20, 68, 11), (66, 48, 116, 8), (66, 68, 160, 8)],
            [(62, 36, 82, 8), (52, 64, 98, 8), (40, 86, 122, 9)],
            count=48,
        ),
        ellipsoid((79, -9, 34), (27, 35, 33)),  # acetabulum
        tube((68, -32, 26, 12), (40, -42, 10, 9), (13, -48, 5, 11)),  # superior pubic ramus
        tube((14, -48, 6, 9), (13, -35, -17, 7.5), widths=(1.5, 1, 1)),  # body of the pubis
        tube((11, -35, -19, 7), (28, -8, -37, 5.5), (50, 22, -43, 9), (62, 33, -30, 14)),
        tube((62, 33, -30, 14), (68, 25, 0, 13), (68, 18, 34, 15), (72, 14, 62, 14)),  # ischium
        tube((64, 26, 20, 8), (50, 42, 17, 3)),  # ischial spine
    )
    head = ellipsoid((89, -12, 24), (23.5, 23.5, 23.5))
    femur = (
        head,
        tube((92, -11, 21, 17), (110, -4, 5, 15), (126, 2, -12, 20)),  # neck
        tube((138, 10, 14, 10), (134, 6, -10, 18)),  # greater trochanter
        tube((120, 4, -38, 10), (107, 15, -42, 6)),  # lesser trochanter
        tube((128, 3, -14, 20), (123, 0, -60, 16), (116, -6, -160, 14.5), (104, -6, -320, 15)),
    )
    sacrum = (
        tube((0, 38, 134, 17), (0, 62, 112, 13), (0, 81, 86, 10), (0, 90, 52, 7), widths=(2, 1, 1)),
        tube((0, 90, 52, 6), (0, 85, 28, 5), (0, 72, 11, 3), widths=(1.5, 1, 1)),  # coccyx
        *both_sides(tube((14, 44, 134, 14), (40, 46, 126, 15), (38, 66, 100, 10), (18, 86, 68, 6))),
        tube((0, 72, 146, 8), (0, 86, 112, 7), (0, 93, 80, 4), widths=(2, 1, 1)),
    )
    spine = [ellipsoid((0, y, z), (26, 19, 15)) for y, z in ((20, 167), (12, 203), (12, 239))]
    canal = tube((0, 42, 300, 7), (0, 46, 185, 7), (0, 60, 140, 6), (0, 79, 108, 2.5))
    discs = tube((0, 33, 145, 15), (0, 15, 185, 16), (0, 12, 300, 16), widths=(1.4, 1, 1))
    symphysis = tube((0, -50, 5, 8), (0, -36, -17, 7))
    joints = both_sides(head.thickened(build))
    parts = [
        Part([discs, symphysis], [Layer(Tissue.CARTILAGE)]),
        Part([*sacrum, *spine], _BONE, 5, 0.4),
        Part([canal], [Layer(Tissue.SPINAL_FLUID)]),
    ]
    for bone in (hip, femur):
        left = [solid.thickened(build) for solid in bone]
        parts += [Part(side, _BONE, 6, 0.25) for side in (left, both_sides(*left)[len(left) :])]
        if bone is hip:
            parts.append(Part(joints, [Layer(Tissue.CARTILAGE, -3)]))
    return parts


def vessels(rng: np.random.Generator) -> list[Part]:
    """The iliac and femoral vessels, each vein medial to its artery and behind it."""
    external = (8, -18, 215, 7), (40, -16, 135, 5.5), (62, -46, 70, 5), (68, -66, 20, 5)
    femoral = (76, -60, -50, 4.5), (72, -38, -170, 4), (62, 0, -320, 4)
    internal = (34, -10, 148, 4), (46, 22, 104, 3.5), (52, 40, 62, 2.5), (47, 44, 30, 1.5)
    parts = []
    soft = Tissue.SUBCUTANEOUS_FAT, Tissue.FAT, Tissue.MUSCLE
    for tissue, offset in ((Tissue.VEIN, (-10, 6, 0, 1.2)), (Tissue.ARTERY, (0, 0, 0, 0))):
        for course in ((*external, *femoral), internal):
            for side in both_sides(tube(*np.add(course, offset))):
                side.path[:, :2] += rng.normal(0, 0.8, (len(side.path), 2))
                parts.append(
                    Part([side], [Layer(Tissue.FAT, -2, [Tissue.MUSCLE]), Layer(tissue, 0, soft)])
                )
    return parts
