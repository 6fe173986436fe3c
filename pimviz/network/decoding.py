"""Decoding: each token waits for the last one of its sequence."""

import re
from collections import defaultdict

from pimviz.model.errors import InputError
from pimviz.model.graph import Edge, Task
from pimviz.model.limits import MAX_DISTANCE
from pimviz.network.layers import Decoding, Network

_TOKEN_BYTES = 4
# The inputs that do not depend on which token was chosen.
_KNOWN_AHEAD = re.compile("position|mask|length|encoder", re.IGNORECASE)
# More layers than lie between the first and the last reader within one block.
_BLOCK_LAYERS = 16
_NEXT_TOKEN = "next token"


def decoding_of(network: Network | None) -> Decoding:
    """Raises InputError if the network does not decode."""
    if network is None or network.decoding is None:
        raise InputError(
            f"{network.name if network else 'this graph'} has no cache to which tokens are appended, so it "
            "has no sequences or context. Open a decoder that was exported with its past keys and values."
        )
    return network.decoding


def with_sequences(network: Network, sequences: object) -> Network:
    """A decoder whose samples take turns among so many independent sequences. Raises InputError."""
    decoding = decoding_of(network)
    if isinstance(sequences, bool) or sequences not in range(1, MAX_DISTANCE + 1):
        raise InputError(f"sequences is {sequences!r}. Give a whole number from 1 to {MAX_DISTANCE:,}.")
    return network.model_copy(update={"decoding": decoding.replace(sequences=sequences)})


def tokens_a_second(network: Network | None, period_ns: float) -> float | None:
    """Over all of its sequences, if the network decodes."""
    return network.decoding.tokens * 1e9 / period_ns if network and network.decoding and period_ns else None


def token_loop(network: Network, tasks: list[Task]) -> tuple[list[Task], list[Edge]]:
    """A task that hears from all that store the scores, with edges back to those that load the token.

    Choosing among the scores is not a part of the model, and takes no time.
    """
    decoding = decoding_of(network)
    inputs = {layer.name for layer in network.layers if layer.op == "Input"}
    tokens = {name for name in inputs if not _KNOWN_AHEAD.search(name)} or inputs
    loaded = tokens.difference(task.layer for task in tasks)
    first = tokens | {layer.name for layer in network.layers if any(r.source in loaded for r in layer.reads)}
    last = [task for task in tasks if task.layer in decoding.last and task.store_bytes]
    if not last:
        return [], []
    size = _TOKEN_BYTES * decoding.tokens
    chooser = Task(id=f"{last[-1].layer} {_NEXT_TOKEN}", label=_NEXT_TOKEN, cost_ns=0, layer=last[-1].layer)
    back = {"source": chooser.id, "bytes": size, "tensor": _NEXT_TOKEN, "distance": decoding.sequences}
    return [chooser], [
        *(Edge(source=task.id, target=chooser.id, bytes=size) for task in last),
        *(
            Edge.parse({"target": task.id, **back})
            for task in tasks
            if task.layer in first and task.load_bytes
        ),
    ]


def with_caches_at_hand(network: Network) -> Network:
    """For quick estimates: the same layers, with no cache to load or to be sent."""
    caches = {layer.name for layer in network.layers if layer.op == "Cache"}
    layers = (
        layer.model_copy(
            update={
                "reads": tuple(read for read in layer.reads if read.source not in caches),
                "loaded": 0 if layer.name in caches else layer.loaded,
            }
        )
        for layer in network.layers
    )
    return network.replace(layers=tuple(layers)) if caches else network


def feeds_every_block(network: Network) -> bool:
    """Whether several blocks of attention read what one layer made, as they do a mask or a rotation.

    Such edges pass over the stages between, and need as many buffers as there are stages.
    """
    attends = any(
        layer.steps and layer.steps[0].op == "MatMul" and not layer.matrix for layer in network.layers
    )
    readers: dict[str, set[int]] = defaultdict(set)
    for at, layer in enumerate(network.layers if attends else ()):
        for read in layer.reads:
            readers[read.source].add(at)
    return any(
        len(places) > 2 and max(places) - min(places) > _BLOCK_LAYERS
        for source, places in readers.items()
        if (layer := network.layer(source)).op not in ("Input", "Cache") or layer.vector
    )
