import pytest

from pimviz.model.errors import InputError
from pimviz.model.program import Program
from tests.support import mesh_target


def transfers(op, peer, *sizes):
    return [{"op": op, "peer": peer, "bytes": size} for size in sizes]


def test_transfers_may_repeat_at_different_rates():
    program = Program.from_json({"cores": [transfers("send", 1, 8, 9, 8, 9), transfers("receive", 0, 8, 9)]})
    assert program.starts.tolist() == [0, 4, 6]


@pytest.mark.parametrize(
    ("cores", "cause"),
    [
        ([[{"op": "sleep"}]], r"cores\[0\]\[0\].op is 'sleep'"),
        ([[{"op": "work"}]], "a work needs 'ns'"),
        ([[{"op": "work", "ns": 1, "bytes": 2}]], "a work has no 'bytes'"),
        ([[{"op": "wait", "register": 0, "cont": 2}]], "Did you mean 'count'"),
        ([[{"op": "load", "bytes": 0}]], "at least 1 byte"),
        ([transfers("send", 0, 8)], "its own peer"),
        ([transfers("send", 1, 8), transfers("receive", 0, 9)], r"cores\[1\]\[0\].bytes.*expects 9.*has 8"),
        ([transfers("send", 1, 8, 9, 8), transfers("receive", 0, 8, 9)], "expects 9.*has 8"),
        ([[{"op": "signal", "peer": 5, "register": 0}]], "uses core 5"),
        ([[{"op": "wait", "register": 128}]], "register 128 of core 0"),
    ],
)
def test_a_refusal_names_the_event(cores, cause):
    with pytest.raises(InputError, match=cause):
        Program.from_json({"cores": cores}).check(mesh_target())


def test_a_register_has_one_preset():
    presets = [{"core": 0, "register": 1, "value": value} for value in (1, 2)]
    with pytest.raises(InputError, match=r"registers\[1\]"):
        Program.from_json({"cores": [[]], "registers": presets})
