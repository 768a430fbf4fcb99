"""Training the networks, from nothing or onwards from a model without its images."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pelvica.core.imaging.arrays import Array, Triple
from pelvica.core.parallel import parallel_map
from pelvica.core.progress import Progress
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.appearance import KEPT_PREFIX, Appearance, patterns_for
from pelvica.core.shape.examples import Example
from pelvica.core.shape.lessons import Lesson, Samples
from pelvica.core.shape.network import BATCH, Network, Trainer
from pelvica.core.shape.patches import POSE_FEATURES

_RATE, _ONWARD_RATE = 0.012, 0.006
_ROUND_SAMPLES = 128 * BATCH
_ROUND_CASES = 32
_KEPT_SAMPLES = 36_000  # in a model, over all cases and networks
_KEPT_UNIT = 1 / 8  # of a feature


def learn_appearance(
    examples: Sequence[Example],
    anatomy: Anatomy,
    spacing_mm: Triple,
    rounds: int,
    progress: Progress,
) -> Appearance:
    rng = np.random.default_rng(0)
    networks = tuple(
        Network.untrained(pattern.size + POSE_FEATURES, len(anatomy.topologies) + 1, rng)
        for pattern in patterns_for(spacing_mm, len(anatomy.groups))
    )
    course = _Course(Appearance(spacing_mm, networks, {}), anatomy, examples, new_share=1.0)
    return course.run(rounds, _RATE, progress)


def extended_appearance(
    base: Appearance, examples: Sequence[Example], anatomy: Anatomy, rounds: int, progress: Progress
) -> Appearance:
    """Learn the new cases while rehearsing the samples kept of the old, lest they be forgotten."""
    new_share = max(0.5, len(examples) / len(anatomy.shapes))
    kept = {key: base.kept[key] for key in base.kept if key.startswith(KEPT_PREFIX)}
    course = _Course(replace(base, kept=kept), anatomy, examples, new_share)
    return course.run(rounds, _ONWARD_RATE, progress)


@dataclass(frozen=True, eq=False)
class _Course:
    """Each round shows every network fresh samples of freshly varied scans."""

    start: Appearance
    anatomy: Anatomy
    examples: Sequence[Example]
    new_share: float

    def run(self, rounds: int, rate: float, progress: Progress) -> Appearance:
        steps = rounds * _ROUND_SAMPLES // BATCH
        trainers = [Trainer(network, steps, rate) for network in self.start.networks]
        kept: dict[str, Array] = {}
        for number in progress.each(range(rounds), "Learning what the structures look like"):
            lessons = parallel_map(partial(self._lesson, number), self._cases(number))
            teach = partial(self._teach, lessons, number)
            for arrays in parallel_map(teach, enumerate(trainers)):
                kept |= arrays
        return replace(self.start, networks=tuple(each.network for each in trainers), kept=kept)

    def _cases(self, number: int) -> list[int]:
        """A round's cases, taken in turn. Of a few, each is shown in several ways."""
        count = int(np.clip(len(self.examples), _ROUND_CASES // 3, _ROUND_CASES))
        return list(range(number * count, (number + 1) * count))

    def _lesson(self, number: int, turn: int) -> Lesson:
        example = self.examples[turn % len(self.examples)]
        rng = np.random.default_rng([number, turn])
        return Lesson.of(example, min(self.start.spacing_mm), self.anatomy.symmetric, rng)

    def _teach(
        self, lessons: list[Lesson], number: int, pupil: tuple[int, Trainer]
    ) -> dict[str, Array]:
        """Train one network for a round, and return the samples that a model would keep."""
        index, trainer = pupil
        rng = np.random.default_rng([number, index, len(self.anatomy.shapes)])
        seen = np.empty((_ROUND_SAMPLES, len(trainer.network.layers[0]) - 1), np.float32)
        targets = np.empty((_ROUND_SAMPLES, len(self.anatomy.topologies) + 1), np.float32)
        if index:
            lessons = [each for each in lessons if each.example.labels[self._group(index)[0]]]
        if not lessons:
            return _kept(self.start.kept, index)
        fresh = round(self.new_share * _ROUND_SAMPLES)
        edges = np.linspace(0, fresh, len(lessons) + 1).astype(int)
        for lesson, first, last in zip(lessons, edges, edges[1:], strict=False):
            seen[first:last], targets[first:last] = self._draw(lesson, index, last - first, rng)
        if fresh < _ROUND_SAMPLES:
            seen[fresh:], targets[fresh:] = self._rehearsed(index, _ROUND_SAMPLES - fresh, rng)
        trainer.learn(seen, targets, self.start.patterns[index].training_noise, rng)
        return self._to_keep(index, (seen[:fresh], targets[:fresh]), rng)

    def _group(self, index: int) -> tuple[int, ...]:
        return self.anatomy.groups[index - 1]

    def _draw(self, lesson: Lesson, index: int, count: int, rng: np.random.Generator) -> Samples:
        pattern = self.start.patterns[index]
        if index == 0:
            return lesson.for_locator(pattern, count, rng)
        return lesson.for_refiner(pattern, self._group(index), count, rng)

    def _rehearsed(self, index: int, count: int, rng: np.random.Generator) -> Samples:
        seen, targets = _kept(self.start.kept, index).values()
        chosen = rng.integers(len(seen), size=count)
        return seen[chosen] * np.float32(_KEPT_UNIT), targets[chosen]

    def _to_keep(self, index: int, fresh: Samples, rng: np.random.Generator) -> dict[str, Array]:
        """A fixed number of samples, to which every case, old or new, gives alike."""
        total = _KEPT_SAMPLES // len(self.start.networks)
        count = round(total * len(self.examples) / len(self.anatomy.shapes))
        chosen = rng.choice(len(fresh[0]), count, replace=False)
        seen = np.clip(np.rint(fresh[0][chosen] / _KEPT_UNIT), -127, 127).astype(np.int8)
        new = dict(zip(_keys(index), (seen, fresh[1][chosen].astype(np.float16)), strict=True))
        old = _kept(self.start.kept, index)
        if not old:
            return new
        staying = rng.permutation(len(old[_keys(index)[0]]))[: total - count]
        return {key: np.concatenate([old[key][staying], new[key]]) for key in new}


def _keys(index: int) -> tuple[str, str]:
    return f"{KEPT_PREFIX}{index}/features", f"{KEPT_PREFIX}{index}/targets"


def _kept(arrays: Mapping[str, Array], index: int) -> dict[str, Array]:
    return {key: arrays[key] for key in _keys(index) if key in arrays}
