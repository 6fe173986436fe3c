import pytest

from pimviz.design.convert import convert
from pimviz.formats.samples import SAMPLES as SHIPPED
from pimviz.hardware.presets import PRESETS
from pimviz.hardware.residency import check_schedule
from pimviz.model.errors import DoesNotFit
from pimviz.model.schedule import Rules
from pimviz.pipeline.evaluate import period_of
from pimviz.pipeline.initial.first_schedule import first_schedule
from pimviz.pipeline.options import SearchOptions
from scripts.sample_models import MODELS
from tests.network.models import PUMA, chip
from tests.network.test_convert import dense, sample, two_convolutions
from tests.support import SAMPLES


def test_copies_pay_are_the_same_each_time_and_give_the_same_graph_again():
    net, target, steps = two_convolutions(), chip(capacity=32), []
    made = convert(net, target, progress=lambda *step: steps.append(step))
    assert convert(net, target) == made
    assert convert(net, target, mappings=made.mappings).graph == made.graph
    assert steps == sorted(steps)
    assert steps[0][0] == 0 < steps[-1][0] == steps[-1][1]
    single = convert(net, target, replicate=False).graph
    without = period_of(single, first_schedule(single, target), target).ns
    assert period_of(made.graph, made.schedule, target).ns < without / 2


@pytest.mark.parametrize("rules", [{"barrier": "first"}, {"routing": "memory", "buffers": 2}])
def test_the_schedule_keeps_to_the_options(rules):
    options = SearchOptions(stages=2, **rules)
    schedule = convert(two_convolutions(), chip(capacity=32), options=options).schedule
    assert (schedule.stages, schedule.rules) == (2, Rules(**rules))


@pytest.mark.parametrize("name", MODELS)
def test_a_sample_is_what_the_script_makes_and_its_plan_fits(name):
    assert (SAMPLES / f"{name}.onnx").read_bytes() == MODELS[name]().SerializeToString()
    design = SHIPPED[name].design(sample(name))
    graph, schedule = design.graph, design.schedule
    check_schedule(schedule, graph, design.target)
    assert schedule.stages >= 3
    assert name != "resnet18" or len(graph.tasks) <= 200


@pytest.mark.parametrize(
    ("name", "crossbars", "macs"), [("resnet18", 727, 1_814_073_344), ("mobilenet", 7_433, 300_774_272)]
)
def test_samples_have_the_counts_of_real_exports(name, crossbars, macs):
    made = convert(sample(name), PUMA, replicate=False)
    assert (made.crossbars, made.macs) == (crossbars, macs)


def test_an_interrupt_gives_the_best_mappings_so_far_and_says_so():
    def interrupt(done, _):
        if done:
            raise KeyboardInterrupt

    design = convert(two_convolutions(), chip(capacity=32), progress=interrupt)
    assert design.notes[-1].startswith("Interrupted") and design.evaluate().timing.period.ns > 0


def test_each_objective_wins_on_its_own_figure():
    net, target = two_convolutions(), PRESETS["mini16"]
    period, latency = (
        convert(net, target, options=SearchOptions(objective=o)).evaluate() for o in ("period", "latency")
    )
    assert period.timing.period.ns < latency.timing.period.ns
    assert latency.latency_ns <= period.latency_ns
    assert period.schedule.routing == "links"


def test_a_small_local_memory_is_kept_to():
    net, roomy = two_convolutions(), PRESETS["mini16"]
    most = max(convert(net, roomy, replicate=False).evaluate().local_bytes) // 2
    tight = roomy.replace(local=roomy.local.replace(bytes=most))
    assert max(convert(net, tight, options=SearchOptions(stages=2)).evaluate().local_bytes) <= most
    with pytest.raises(DoesNotFit, match=r"no mapping of net was found .* 64 bytes"):
        convert(net, roomy.replace(local=roomy.local.replace(bytes=64)))


def test_there_may_be_more_stages_than_layers():
    assert convert(two_convolutions(), PRESETS["mini8"], options=SearchOptions(stages=5)).schedule.stages == 5


def test_a_chip_with_no_crossbar_to_spare_is_filled():
    net = dense(512, 384, 640, 128)
    target = PRESETS["mini8"].replace(weight_capacity=4)
    assert convert(net, target).crossbars == 32
