"""The pelvic organs and a rectal tumour, in the coordinates of musculoskeletal.py."""

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.phantom.solids import Layer, Part, Solid, both_sides, ellipsoid, spline, tube
from pelvica.core.phantom.tissues import FAT, STRUCTURES, Tissue

_FAT = (*FAT, Tissue.FASCIA)
_BOWEL = Tissue.BOWEL_WALL, Tissue.BOWEL_CONTENT
_SOFT = (*_FAT, *_BOWEL)
_RECTUM_SAMPLES = 25


class Organs:
    """One patient's organ sizes, and the parts that follow from them."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        growth = np.exp(rng.normal(0, 0.14)).clip(0.8, 1.3)
        self._gland_mm = growth * np.array([25, 20, 22]) * rng.uniform(0.92, 1.08, 3)
        self._bladder_mm = (
            rng.uniform(0.72, 1.3) * np.array([45, 44, 31]) * rng.uniform(0.9, 1.1, 3)
        )
        self._bladder_mm[0] = min(self._bladder_mm[0], 50)  # it meets the side walls
        self._rectum = self._rectal_course()

    def parts(self) -> list[Part]:
        """In the order of painting: each may press into those before it."""
        return [
            *self._bowel(),
            *self._mesorectum(),
            *self._bladder(),
            *self._genitals(),
            *self._rectal_wall(),
            *self._prostate(),
        ]

    def tumour(self) -> list[Part]:
        """Lobes that thicken part or all of the wall's circumference and narrow the lumen."""
        rng = self._rng
        middle = int(rng.integers(8, 19))
        half_length, thickness_mm = int(rng.integers(2, 5)), rng.uniform(4.5, 10.5)
        facing, half_arc = rng.uniform(0, 2 * np.pi), rng.uniform(0.3, 1) * np.pi
        course = self._rectum[middle - half_length : middle + half_length + 1]
        along = np.gradient(course[:, :3], axis=0)
        forwards = np.cross(along, (1, 0, 0))
        forwards /= np.linalg.norm(forwards, axis=1, keepdims=True)
        taper = np.sqrt(1 - 0.7 * np.linspace(-1, 1, len(course)) ** 2)
        lobes = []
        for share in np.linspace(-1, 1, 3 + int(3 * half_arc)):
            angle = facing + share * half_arc * taper[:, None]
            outwards = np.cos(angle) * forwards + np.sin(angle) * (1, 0, 0)
            radii = (
                thickness_mm * taper * (1 - 0.35 * share**2) * rng.uniform(0.8, 1.2, len(course))
            )
            centres = course[:, :3] + outwards * (course[:, 3:] - rng.uniform(1, 4))
            lobes.append(Solid(np.column_stack([centres, radii])))
        invaded = (*_SOFT, *STRUCTURES["rectum"])
        channel = Solid(np.column_stack([course[:, :3], np.full(len(course), rng.uniform(2.5, 4))]))
        core = lobes[len(lobes) // 2].thickened(rng.uniform(-0.3, 0.6))  # often there is none
        return [
            Part(lobes, [Layer(Tissue.TUMOUR, 0, invaded)], 3, rng.uniform(0.7, 1.4)),
            Part([core], [Layer(Tissue.NECROSIS, 0, [Tissue.TUMOUR])], roughness_mm=1.0),
            Part([channel], [Layer(Tissue.STOOL, 0, STRUCTURES["tumour"])], roughness_mm=0.6),
        ]

    def _rectal_course(self) -> Floats:
        """From the anal canal, behind the prostate and along the sacrum, to the sigmoid."""
        rng = self._rng
        knots = np.array([
            (0, 36, -52, 9), (0, 29, -30, 11), (0, 34, -8, 15), (0, 45, 16, 18),
            (0, 55, 42, 18), (0, 52, 68, 15), (0, 34, 88, 12),
        ], float)  # fmt: skip
        knots[2:, 3] *= rng.uniform(0.75, 1.3) * rng.uniform(0.85, 1.15, 5)
        knots[2:, :2] += rng.normal(0, 1, (5, 2)) * [(1, 0), (2.5, 2), (5, 3), (7, 3), (8, 4)]
        knots[2, 1] = self._gland_mm[1] + knots[2, 3] + 1
        knots[3, 1] = max(knots[3, 1], self._gland_mm[1] + knots[3, 3] + 5)
        return spline(knots, _RECTUM_SAMPLES)

    def _bowel(self) -> list[Part]:
        """The sigmoid colon, and loops of small bowel that rest on the bladder."""
        rng = self._rng
        bends = np.array(
            [(18, 6, 100, 12), (-8, -22, 112, 13), (38, -36, 122, 12), (84, -22, 165, 12)]
        )
        bends = bends + rng.normal(0, 1, bends.shape) * (9, 7, 6, 1)
        loops = [tube(self._rectum[-1], *bends, (100, 10, 300, 13))]
        floor_mm = 28 + 1.6 * self._bladder_mm[2]
        for level_mm in np.arange(floor_mm + 8, 250, 12):
            reach_mm = min(42 + 0.4 * (level_mm - 60), 85)
            angles = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.uniform(0.9, 2.2, 5))
            radii = rng.uniform(0.45, 1, 5)
            x, y = reach_mm * radii * np.cos(angles), -34 + 34 * radii * np.sin(angles)
            loops.append(
                tube(*zip(x, y, rng.normal(level_mm, 7, 5), rng.uniform(8, 11, 5), strict=True))
            )
        layers = [
            Layer(Tissue.FAT, -1.2, _SOFT),
            Layer(Tissue.BOWEL_WALL, 0, _SOFT),
            Layer(Tissue.BOWEL_CONTENT, 2.6, _SOFT),
        ]
        return [Part([loop], layers, roughness_mm=0.8) for loop in loops[::-1]]

    def _mesorectum(self) -> list[Part]:
        rng = self._rng
        course = self._rectum[6:-2:2]
        fat_mm = rng.uniform(4, 15) * np.sin(np.linspace(0.2, 2.6, len(course)))
        sleeve = course + fat_mm[:, None] * (0, 0.4, 0, 0.9)
        layers = Layer(Tissue.FASCIA, -0.6, _FAT), Layer(Tissue.MESORECTUM, 0, _FAT)
        veins = []
        for angle in rng.uniform(-2, 2, 5):
            turn = angle + np.cumsum(rng.normal(0, 0.15, len(course)))
            around = np.column_stack([np.sin(turn), np.cos(turn), np.zeros(len(course))])
            centres = course[:, :3] + around * (course[:, 3] + 0.7 * fat_mm)[:, None]
            veins.append(Solid(np.column_stack([centres, np.linspace(0.6, 1.5, len(course))])))
        return [
            Part([tube(*sleeve[::2], widths=(1.2, 1, 1))], layers, roughness_mm=0.4),
            Part(veins, [Layer(Tissue.VEIN, 0, [Tissue.MESORECTUM])]),
        ]

    def _rectal_wall(self) -> list[Part]:
        rng = self._rng
        yielding = (
            *_SOFT,
            Tissue.MUSCLE,
            Tissue.VEIN,
            Tissue.SEMINAL_VESICLE,
            *STRUCTURES["bladder"],
        )
        wall = Layer(Tissue.RECTAL_MUSCLE, 0, yielding)
        mucosa = Layer(Tissue.RECTAL_MUCOSA, rng.uniform(1.5, 2.5), [wall.tissue])
        lumen = self._rectum[5:] - (0, 0, 0, rng.uniform(3.2, 6.5))
        lumen[:4, 3] *= (0.3, 0.5, 0.7, 0.9)
        # Gas rises to the front of a supine patient.
        first = int(rng.integers(3, 13))
        pocket = lumen[first : first + int(rng.integers(3, 8))].copy()
        pocket[:, 1] -= pocket[:, 3] * rng.uniform(0.3, 1.6)
        return [
            Part([Solid(self._rectum)], [wall, mucosa], roughness_mm=0.45),
            Part([Solid(lumen)], [Layer(Tissue.STOOL, 0, [mucosa.tissue])], roughness_mm=1.1),
            Part([Solid(pocket)], [Layer(Tissue.GAS, 0, [Tissue.STOOL])], roughness_mm=0.6),
        ]

    def _bladder(self) -> list[Part]:
        rng, (width, depth, height) = self._rng, self._bladder_mm
        neck_mm = self._gland_mm[2]
        centre = np.array([rng.normal(0, 2.5), -8 - 0.32 * depth, neck_mm + 0.92 * height])
        solids = [
            ellipsoid(centre, self._bladder_mm, rng.uniform(-28, -5)),
            ellipsoid((0, -4, neck_mm + 11), (0.62 * width, 19, 15)),
        ]
        wall_mm = np.clip(80 / height, 2, 3.8)
        layers = [
            Layer(Tissue.FAT, -2, _BOWEL),
            Layer(Tissue.BLADDER_WALL, 0, (*_SOFT, Tissue.MUSCLE, Tissue.ARTERY, Tissue.VEIN)),
            Layer(Tissue.URINE, wall_mm, [Tissue.BLADDER_WALL]),
        ]
        return [Part(solids, layers, blend_mm=12, roughness_mm=0.25)]

    def _genitals(self) -> list[Part]:
        """Seminal vesicles, the venous plexus, the membranous urethra and the root of the penis."""
        width, depth, height = self._gland_mm
        y, z = depth - 3, height - 2
        vesicle = tube((5, y, z, 4.5), (17, y + 7, z + 11, 7.5), (33, y + 11, z + 21, 6))
        vesicles = both_sides(vesicle.thickened(self._rng.uniform(0.8, 1.2)))
        free = (*_FAT, Tissue.VEIN)
        plexus = both_sides(
            tube(
                (4, -depth - 4, -12, 3), (width - 2, -0.6 * depth, -2, 2.5), (width + 2, 12, 12, 2)
            )
        )
        sphincter = tube((0, 1, -height + 2, 7), (0, -1, -height - 14, 6))
        z = -height - 25
        bulb = tube((0, 4, z, 10), (0, -24, z - 4, 7), (0, -58, z - 6, 5.5), (0, -72, z - 40, 5))
        crus = tube((23, -8, z + 2, 4), (9, -38, z + 9, 7), (7, -70, z + 4, 8), (7, -84, z - 34, 8))
        outer = (*_FAT, Tissue.MUSCLE)
        return [
            Part(plexus, [Layer(Tissue.VEIN, 0, _FAT)], roughness_mm=0.9),
            Part(
                vesicles,
                [Layer(Tissue.FASCIA, -1, free), Layer(Tissue.SEMINAL_VESICLE, 0, free)],
                roughness_mm=1.0,
            ),
            Part([sphincter], [Layer(Tissue.MUSCLE, 0, _FAT), Layer(Tissue.ERECTILE, 4, outer)]),
            Part(
                [bulb, *both_sides(crus)],
                [Layer(Tissue.MUSCLE, -2, _FAT), Layer(Tissue.ERECTILE, 0, outer)],
            ),
        ]

    def _prostate(self) -> list[Part]:
        """A cone with its base on the bladder; the larger it is, the more is central gland."""
        rng, radii = self._rng, self._gland_mm
        tilt = rng.uniform(5, 22)
        gland = [
            ellipsoid(radii * (0, -0.08, 0.14), radii * (0.88, 0.86, 0.8), tilt),
            *both_sides(ellipsoid(radii * (0.36, 0.3, 0.06), radii * (0.56, 0.6, 0.68), tilt)),
            ellipsoid(radii * (0, 0.08, -0.5), radii * (0.48, 0.52, 0.48), tilt),
        ]
        share = np.clip(rng.normal(0.74, 0.04) + 0.025 * (radii[0] - 25), 0.62, 0.92)
        lobe = ellipsoid(radii * (0.2, -0.2, 0.2), radii * share * (0.72, 0.88, 1), tilt)
        urethra = tube((0, -5, radii[2], 1.8), (0, 1, 0, 2), (0, 1, -0.9 * radii[2], 1.6))
        yielding = [each for each in STRUCTURES["body"] if each not in STRUCTURES["bone"]]
        inside = STRUCTURES["prostate"]
        outer = Layer(Tissue.CAPSULE, 0, yielding), Layer(Tissue.PERIPHERAL_ZONE, 0.9, inside)
        inner = Layer(Tissue.PSEUDOCAPSULE, 0, inside), Layer(Tissue.CENTRAL_GLAND, 1.2, inside)
        return [
            Part(gland, outer, blend_mm=5, roughness_mm=0.2),
            Part(both_sides(lobe), inner, blend_mm=4, roughness_mm=0.4),
            Part([urethra], [Layer(Tissue.URETHRA, 0, STRUCTURES["central_gland"])]),
        ]
