"""One graph as the text of each format, written without pimviz's help."""

import json

import networkx as nx


def as_networkx(graph):
    """Each task's weights become one size, which every format can hold."""
    made = nx.MultiDiGraph(name=graph.name)
    for task in graph.tasks:
        made.add_node(task.id, cost_ns=task.cost_ns, weights=sum(task.weights.values()))
    made.add_edges_from((edge.source, edge.target, {"bytes": edge.bytes}) for edge in graph.edges)
    return made


def as_json(graph):
    return json.dumps(graph.to_json(), ensure_ascii=False)


def as_graphml(graph):
    return "\n".join(nx.generate_graphml(as_networkx(graph)))


def as_gml(graph):
    return "\n".join(nx.generate_gml(as_networkx(graph)))


def as_dot(graph):
    nodes = [f'"{t.id}" [cost_ns={t.cost_ns}, weights={sum(t.weights.values())}];' for t in graph.tasks]
    edges = [f'"{edge.source}" -> "{edge.target}" [bytes={edge.bytes}];' for edge in graph.edges]
    return "\n".join(["digraph {", *nodes, *edges, "}"])


def as_csv(graph):
    inputs = {task.id: [] for task in graph.tasks}
    for edge in graph.edges:
        inputs[edge.target].append(f"{edge.source}:{edge.bytes}")
    rows = [f"{t.id},{t.cost_ns},{sum(t.weights.values())},{';'.join(inputs[t.id])}" for t in graph.tasks]
    return "\n".join(["task,cost_ns,weights,predecessors", *rows])


def as_pipedream(graph):
    """A task has one output, so its edges take the size of the last."""
    sizes = {edge.source: edge.bytes for edge in graph.edges}
    layers = [
        f"{task.id} -- Linear(4, 4) -- forward_compute_time={task.cost_ns / 1e6:.6f}, "
        f"activation_size={sizes.get(task.id, 0)}.000, parameter_size={sum(task.weights.values())}.000"
        for task in graph.tasks
    ]
    return "\n".join(layers + [f"\t{edge.source} -- {edge.target}" for edge in graph.edges])


WRITERS = {
    "json": as_json,
    "graphml": as_graphml,
    "gml": as_gml,
    "dot": as_dot,
    "csv": as_csv,
    "txt": as_pipedream,
}
