"""Writes the inputs of the scaling benchmark into the current folder, at a usual size and at ten times it."""

import json
from pathlib import Path

import pimviz
from scripts.sample_models import Sketch
from tests.formats.writers import WRITERS
from tests.kernel.builders import random_ops
from tests.support import mesh_target, random_graph
from tests.timing.periodic_graphs import pipeline_shape


def model(layers):
    sketch, last = Sketch("stack", [1, 16, 28, 28]), "input"
    for layer in range(layers):
        last = sketch.relu(sketch.conv(f"conv{layer}", last, 16 * (1 + layer % 3), 3))
    return sketch.classifier("classes", last).SerializeToString()


def periodic(events):
    graph = pipeline_shape(events, seed=7, tangled=True)
    edges = zip(graph.source + 1, graph.target + 1, graph.delay, graph.distance, strict=True)
    return "\n".join([f"p g {graph.nodes} {graph.edges}", *("a {} {} {} {}".format(*edge) for edge in edges)])


def write(scale):
    folder = Path(f"x{scale}")
    folder.mkdir()
    large = random_graph(10_000 * scale, seed=7)
    for extension, text_of in WRITERS.items():
        graph = random_graph(100 * scale, seed=7) if extension == "dot" else large
        (folder / f"read.{extension}").write_text(text_of(graph), encoding="utf-8")
    first = pimviz.evaluate(random_graph(100 * scale, seed=7), target=mesh_target(32))
    for name in ("graph", "target", "schedule", "program"):
        pimviz.save(getattr(first, name), folder / f"{name}.json")
    (folder / "model.onnx").write_bytes(model(5 * scale))
    (folder / "periodic.d").write_text(periodic(20_000 * scale))
    (folder / "kernel.json").write_text(json.dumps(random_ops(7, 1_000 * scale)))


if __name__ == "__main__":
    write(1)
    write(10)
