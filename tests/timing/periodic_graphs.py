"""Seeded periodic graphs, and the check that a critical cycle has its ratio."""

from fractions import Fraction

import numpy as np

from pimviz.model.periodic import PeriodicGraph


def from_edges(nodes, edges):
    """A graph from rows of source, target, delay and distance."""
    return PeriodicGraph(nodes, *np.array(edges, dtype=np.int64).reshape(-1, 4).T)


def pipeline_shape(events, seed, tangled):
    """Cores that each repeat a chain of events, with data sent forwards and a credit returned for each.

    A transfer joins like places of two chains, or any two places if `tangled`.
    """
    rng = np.random.default_rng(seed)
    cores = max(2, round(events**0.5 / 4))
    length = events // cores
    chains = np.arange(cores * length).reshape(cores, length)
    transfers = chains.size // 4
    first = rng.integers(0, cores, transfers)
    pair = np.sort([first, (first + rng.integers(1, cores, transfers)) % cores], axis=0)
    sender, receiver = rng.permutation(cores)[pair]
    place = rng.integers(0, length - 1, transfers)
    near = np.clip(place + rng.integers(-8, 9, transfers), 0, length - 2)
    send = chains[sender, place]
    receive = chains[receiver, rng.integers(0, length - 1, transfers) if tangled else near]
    return PeriodicGraph(
        chains.size,
        np.concatenate([chains.ravel(), send, receive + 1]),
        np.concatenate([np.roll(chains, -1, axis=1).ravel(), receive, send]),
        np.concatenate(
            [
                rng.integers(1, 1000, chains.size),
                rng.integers(1, 500, transfers),
                rng.integers(1, 50, transfers),
            ]
        ),
        np.concatenate([(chains == chains[:, -1:]).ravel(), 0 * send, rng.integers(1, 3, transfers)]),
    )


def random_sparse(nodes, seed, degree=3, most_delay=10_000, least_distance=0, most_distance=10):
    """A ring in random order plus random edges. Those of distance 0 follow a hidden order."""
    rng = np.random.default_rng(seed)
    ring, rank, extra = rng.permutation(nodes), rng.permutation(nodes), (degree - 1) * nodes
    source = np.concatenate([ring, rng.integers(0, nodes, extra)])
    target = np.concatenate([np.roll(ring, -1), rng.integers(0, nodes, extra)])
    distance = rng.integers(least_distance, most_distance + 1, len(source))
    distance = np.maximum(distance, rank[source] >= rank[target])
    return PeriodicGraph(nodes, source, target, rng.integers(0, most_delay + 1, len(source)), distance)


def ratio_of_walk(graph, edges):
    """The ratio of some edges, or None unless they form a closed walk in the order given."""
    if not len(edges) or (graph.target[edges] != np.roll(graph.source[edges], -1)).any():
        return None
    return Fraction(sum(graph.delay[edges].tolist()), sum(graph.distance[edges].tolist()))
