"""The period of a run that has not repeated: a mean after warm-up, and an interval around it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pimviz.timing.groups import Groups
from pimviz.timing.machine import Machine, running_cores

_STANDARD_ERRORS = 2.5
_DRIFT_FACTOR = 2.0
_LEAST_MARGIN = 0.002


@dataclass(frozen=True)
class Estimate:
    """Each core ran its `gains` rounds in the `gains_ns` that were measured."""

    ns: float
    interval: tuple[float, float]
    slowest_core: int
    gains: NDArray[np.int64]
    gains_ns: int


class Marks:
    """Where each core and register stood at some moments of a run."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._registers = machine.registers[: machine.clock["register_count"][0]]
        self._marks: list[tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], int]] = []

    def __len__(self) -> int:
        return len(self._marks)

    def add(self) -> None:
        cores, now = self._machine.cores, int(self._machine.clock["now"][0])
        self._marks.append(
            (cores["round"].copy(), cores["began"].copy(), self._registers["value"].copy(), now)
        )

    def draining(self) -> NDArray[np.bool_]:
        """The registers that have fallen from mark to mark, so that the present rates cannot last."""
        levels = np.array([mark[2] for mark in self._marks[len(self) // 2 :]])
        return (np.diff(levels, axis=0) <= 0).all(axis=0) & (levels[0] - levels[-1] > 1) & (levels[-1] > 0)

    def estimate(self, groups: Groups) -> Estimate | None:
        """From the later half of the marks. None if some core finished no round in that time."""
        machine, running = self._machine, running_cores(self._machine)
        all_rounds, began = (np.array([mark[column] for mark in self._marks]) for column in (0, 1))
        rounds, began = all_rounds[:, running], began[:, running]
        half, quarter = (len(self) - 1) // 2, (len(self) - 1) // 4
        if (rounds[-1] <= rounds[half]).any():
            return None
        means = (began[-1] - began[half]) / (rounds[-1] - rounds[half])
        slowest = running[means.argmax()]

        # Locked cores end at one rate. While some still gain on the others, they take more of the memory
        # than they will later, so their mean by use of the memory is nearer the end than the slowest's own.
        locked = groups.locked[slowest]
        members = groups.label[running] == groups.label[slowest] if locked else running == slowest
        busy = np.cumsum(np.append(0, machine.ops["access_ns"][: machine.clock["events_a_round"][0]]))
        weights = (busy[machine.cores["end"]] - busy[machine.cores["first"]])[running] + 1e-6
        weights = weights * members / (weights * members).sum()
        progress, times = rounds @ weights, (began - began[0]) @ weights

        ns, earlier_ns = (
            (times[-1] - times[mark]) / (progress[-1] - progress[mark]) for mark in (half, quarter)
        )
        errors = np.diff(times[half:]) - ns * np.diff(progress[half:])
        noise = np.sqrt((errors**2).sum()) / (progress[-1] - progress[half])
        margin = _STANDARD_ERRORS * noise + _DRIFT_FACTOR * abs(ns - earlier_ns) + _LEAST_MARGIN * ns
        if (self.draining() & ~groups.locked[self._registers["core"]]).any():
            # The rate will change when the register runs dry, by an amount that no run has shown.
            margin = max(margin, ns)
        interval = max(min(ns - margin, means[members].min()), 0), max(ns + margin, means.max())
        return Estimate(
            ns=float(ns),
            interval=(float(interval[0]), float(interval[1])),
            slowest_core=int(slowest),
            gains=all_rounds[-1] - all_rounds[half],
            gains_ns=self._marks[-1][3] - self._marks[half][3],
        )
