"""A task's price beside pimsim-nn's time and dynamic energy for the same instructions.

    python -m benchmarks.prices PATH_OF_CHIPTEST

Each seeded chip is written as a configuration, and runs a convolution's windows on one core: gather,
multiply on every array group, add the partial sums, and activate.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from pimviz.hardware.energy import tasks_energy
from pimviz.hardware.pimsim import NETWORK_FILE, write_config
from pimviz.hardware.presets import PRESETS
from pimviz.hardware.prices import prices_of
from pimviz.model.graph import Task
from pimviz.model.graph_tables import TaskTable
from pimviz.model.operations import OpCount, Operation
from pimviz.model.target import Target

_WINDOWS, _CHIPS, _APART = 20, 20, 16_384
_OFFSET = {"offset": {"offset_select": 0, "offset_value": 0}}


def seeded_chip(random: Random, at_once: int) -> Target:
    pick, base = random.choice, PRESETS["mini8"]
    assert base.crossbar
    converters = {
        **{"dac_bits": pick([1, 2, 4]), "dac_count": pick([32, 64]), "adc_count": pick([1, 4, 16])},
        **{"drive_ns": pick([9, 40, 100]), "adc_ns": pick([1, 2.5, 20]), "shift_add_ns": pick([1, 2])},
        "overlap": pick(["none", "steps"]),
    }
    sizes = {"rows": pick([64, 128, 256]), "cols": pick([64, 128]), "cell_bits": pick([2, 4, 8])}
    sizes["cycle_ns"] = pick([1, 1, 2, 4])
    return base.replace(
        crossbar=base.crossbar.replace(
            **sizes, converters=converters, at_once=at_once, vector_ns=pick([1, 4])
        ),
        local={"word_bytes": pick([16, 64]), "read_ns": pick([1, 5, 20]), "write_ns": pick([1, 2, 30])},
        energy_pj=base.energy_pj.replace(instruction=0),
        static_mw={"local_memory": 0, "shared_memory": 0},
    )


def window(groups: int, wide: int, outputs: int) -> tuple[list[dict[str, Any]], list[OpCount]]:
    code: list[dict[str, Any]] = []

    def add(op: str, *buffers: int, **fields: Any) -> None:
        code.extend({"op": "sldi", "rd": at, "imm": _APART * each} for at, each in enumerate(buffers))
        code.append({"op": op, "rd": 0, "rs1": 1, "rs2": 2} | _OFFSET | fields)

    for group in range(groups):
        add("lmv", 1 + group, 0, len=64)
    for group in range(groups):
        add("mvmul", 20 + group, 1 + group, group=group, mbiw=8, relu=0)
    for group in range(1, groups):
        add("vvadd", 20, 20, 20 + group, len=outputs)
    add("vrelu", 0, 20, len=outputs)
    return code, [
        OpCount(Operation.SCALAR, sum(each["op"] == "sldi" for each in code)),
        OpCount(Operation.MOVE, groups, 64),
        OpCount(Operation.MULTIPLY, groups, wide, together=groups),
        OpCount(Operation.BINARY, groups - 1, outputs),
        OpCount(Operation.UNARY, 1, outputs),
    ]


def measured(binary: str, chip: Target, code: list[dict[str, Any]], groups: list[int]) -> tuple[float, float]:
    """One round's nanoseconds and picojoules."""
    config, network = write_config(chip)
    config["sim_config"] = {"sim_mode": 1, "latency_timeout_ms": 200}
    program = {"config": {"core_cnt": 1, "array_group_map": {"core0": groups}}, "core0": code}
    with tempfile.TemporaryDirectory() as name:
        for file, data in {"config.json": config, NETWORK_FILE: network, "program.json": program}.items():
            (Path(name) / file).write_text(json.dumps(data))
        command = [binary, f"{name}/program.json", f"{name}/config.json"]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    ms, pj = (float(re.findall(rf"{key}: +(\S+)", report)[0]) for key in ("- latency", "average energy"))
    return ms * 1e6, pj


def main(binary: str) -> None:
    for at_once in (1, 2, 4, 16):
        errors = []
        for seed in range(_CHIPS):
            random = Random(100 * at_once + seed)
            chip, groups, wide = seeded_chip(random, at_once), random.randint(1, 12), random.randint(1, 4)
            assert chip.crossbar
            code, ops = window(groups, wide, wide * chip.crossbar.weights_in_a_row())
            code = [{"op": "setbw", "ibiw": 8, "obiw": 8}, *code * _WINDOWS]
            ns, pj = measured(binary, chip, code, [wide] * groups)
            task = Task(
                id="layer", cost_ns=prices_of(chip).task_ns(ops * _WINDOWS), ops=tuple(ops * _WINDOWS)
            )
            errors.append((task.cost_ns / ns - 1, tasks_energy(chip, TaskTable.of([task])).pj / pj - 1))
        times, energies = (sorted(each) for each in zip(*errors, strict=True))
        print(
            f"at_once {at_once:2}: time {times[0]:+.2%} to {times[-1]:+.2%}, median {median(times):+.2%}; "
            f"energy {energies[0]:+.2%} to {energies[-1]:+.2%}"
        )


if __name__ == "__main__":
    main(sys.argv[1])
