"""What-if edits of the graph: change, add or remove a task or an edge, and set a layer's copies."""

import streamlit as st

from pimviz.app.forms.controls import Button, Note, Number, Part, Select, Text, chosen, controls
from pimviz.app.state.pipeline import edits
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.mapping import set_copies
from pimviz.design.design import Design
from pimviz.model.limits import MAX_DISTANCE

# A longer list would stall the browser. Tasks past it can be typed by id.
_MOST_OFFERS = 5_000

Rows = list[Part | list[Part]]


def _task(document: PipelineDocument, design: Design) -> Rows:
    graph = design.graph
    task, choose = chosen(document, "what if task", graph.tasks[0].id)
    field = Text(
        "Task", task, choose, name="task", offers=list(graph.index)[:_MOST_OFFERS], follows_task=True
    )
    note = Note("To add a task, type a new id in the first field.")
    if task in graph.index:
        cost = Number("Cost, ns", graph.tasks[graph.index[task]].cost_ns, name="cost")
        return [
            field,
            cost,
            [Button("Set cost", edits.set_cost), Button("Remove task", edits.remove_task)],
            note,
        ]
    sizes: list[Part] = [
        Number("Cost, ns", 100, name="cost"),
        Number("Size of its weights", 0, name="weight"),
    ]
    return [field, sizes, Button("Add task", edits.add_task), note]


def _edge(document: PipelineDocument, design: Design) -> Rows:
    graph = design.graph
    source, choose_source = chosen(document, "what if from", graph.tasks[0].id)
    readers = [edge.target for edge in graph.edges if edge.source == source]
    offers = list(dict.fromkeys([*readers, *graph.index]))[:_MOST_OFFERS]
    target, choose_target = chosen(document, "what if to", offers[0])
    ends: list[Part] = [
        Text("From", source, choose_source, name="source", offers=list(graph.index)[:_MOST_OFFERS]),
        Text("To", target, choose_target, name="target", offers=offers),
    ]
    note = Note("To add an edge, choose two tasks that have none.")
    edges = edits.edges_between(graph, source, target)
    parallel, choose = chosen(document, "what if parallel edge", 0)
    options = {at: f"Edge {edge}" for at, edge in enumerate(edges)}
    parallel = parallel if parallel in options else 0
    edge = graph.edges[edges[parallel]] if edges else None
    later = "With 1 or more, the edge feeds a later sample, and may close a loop."
    sizes: list[Part] = [
        Number("Bytes", edge.bytes if edge else 64, name="size"),
        Number("Samples later", edge.distance if edge else 0, name="distance", most=MAX_DISTANCE, help=later),
    ]
    if len(edges) > 1:
        sizes.append(Select("Parallel edge", parallel, choose, name="parallel", options=options))
    changes: list[Part] = [
        Button("Set size", edits.set_edge_bytes),
        Button("Set samples", edits.set_edge_distance),
        Button("Remove edge", edits.remove_edge),
    ]
    return [ends, sizes, changes if edge else Button("Add edge", edits.add_edge), note]


def _copies(document: PipelineDocument, design: Design) -> Rows:
    assert design.network
    layer, choose = chosen(document, "what if layer")
    layer = layer if layer in design.copies else next(iter(design.copies))
    copies = design.copies[layer]
    most = max(copies, design.network.layer(layer).most_copies)
    return [
        Select(
            "Layer",
            layer,
            choose,
            name="layer",
            options={name: design.graph.layer_labels.get(name, name) for name in design.copies},
        ),
        Number("Copies", copies, name="count", least=1, most=most),
        [Button("Set copies", set_copies), Button("Choose all again", edits.choose_again)],
        Note("Each copy computes a band of rows. Edits to other layers' tasks are kept."),
    ]


def what_if_form(document: PipelineDocument) -> None:
    design = document.now.design
    parts = [_task, _edge, *([_copies] if design.copies else [])]
    for column, part in zip(st.columns(len(parts), border=True), parts, strict=True):
        with column:
            controls(document, f"what_if{part.__name__}", *part(document, design))
