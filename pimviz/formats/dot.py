"""Graphviz DOT, parsed by pydot."""

import re
import threading
import warnings
from collections.abc import Mapping
from typing import Any

import pydot
import pyparsing

from pimviz.formats.flat import flat_graph
from pimviz.formats.options import ReadOptions
from pimviz.formats.text import check_size
from pimviz.model.errors import InputError
from pimviz.model.graph import Graph
from pimviz.model.limits import MAX_EDGES, check_count

# pydot is hundreds of times slower than the other parsers.
MAX_DOT_BYTES = 500_000

_STRING = r'"(?:[^"\\]|\\[\s\S])*+"'
_PIECE = re.compile(rf'{_STRING}|//.*|#.*|/\*(?s:.*?)(?:\*/|\Z)|\[(?:{_STRING}|[^]["])*+\]')
_LOOKS = (pydot.NODE_ATTRIBUTES | pydot.EDGE_ATTRIBUTES | {"xlabel"}) - {"label", "layer", "weight"}
# pydot's grammar is shared, and not safe in two threads.
_PARSING = threading.Lock()

Fields = dict[str, str]


def read_dot(text: str, name: str, options: ReadOptions) -> Graph:
    """Subgraphs are flattened, and `node [...]` and `edge [...]` give defaults. Raises InputError."""
    check_size(len(text), MAX_DOT_BYTES, "DOT", "Save the graph as JSON, CSV or GraphML.")
    graphs = _parse(_PIECE.sub(_with_commas, text))
    if len(graphs) != 1:
        raise InputError(f"it holds {len(graphs)} graphs. Give a file with one.")
    top = graphs[0].obj_dict
    listing = _Listing(top["strict"], _LOOKS - {options.cost, options.size})
    listing.walk(top, {"node": {}, "edge": {}})
    nodes = [fields | {"id": node} for node, fields in listing.nodes.items()]
    about = {"name": _unquoted(top["name"]) or name}
    return flat_graph(nodes, list(listing.edges.values()), about, options, directed=top["type"] == "digraph")


def _with_commas(piece: re.Match[str]) -> str:
    """DOT allows semicolons between attributes, and pydot does not."""
    if not piece[0].startswith("["):
        return piece[0]
    return re.sub(rf"({_STRING})|;", lambda found: found[1] or ",", piece[0])


def _parse(text: str) -> list[pydot.Dot]:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        # pydot's own entry point prints its errors, and ignores whatever follows the last one.
        from pydot.dot_parser import GraphParser

        # Without memoising, each level of subgraphs doubles the time.
        pyparsing.ParserElement.enable_packrat()
        try:
            return list(GraphParser.parser.parse_string(text, parse_all=True))
        except pyparsing.ParseBaseException as error:
            raise InputError(
                f"line {error.lineno:,} is not valid DOT: {error.line.strip()!r:.80}. Check its brackets, "
                "and quote names that hold more than letters and digits."
            ) from None
        except RecursionError:
            raise InputError("its subgraphs are nested too deeply for pydot. Keep to 12 levels.") from None
        except (TypeError, AssertionError, pydot.Error):
            raise InputError(
                "it is not DOT that pydot can read. Rename any attribute called name, src, dst or obj_dict."
            ) from None


def _unquoted(word: str) -> str:
    return word[1:-1].replace('\\"', '"') if word.startswith('"') else word


def _node_id(word: str) -> str:
    """A node's name without the port that may follow it."""
    quoted = re.match(_STRING, word)
    return _unquoted(quoted[0]) if quoted else word.partition(":")[0]


class _Listing:
    """The nodes and edges of a graph and its subgraphs, in the file's order."""

    def __init__(self, strict: bool, ignored: set[str]) -> None:
        self.strict, self.ignored = strict, ignored
        self.nodes: dict[str, Fields] = {}
        self.edges: dict[object, Fields] = {}

    def walk(self, graph: Mapping[str, Any], outer: Mapping[str, Fields]) -> list[str]:
        """Take in a graph's statements, and give the nodes that they name."""
        defaults, members = dict(outer), []
        groups = (group for kind in ("nodes", "edges", "subgraphs") for group in graph[kind].values())
        for statement in sorted((one for group in groups for one in group), key=lambda one: one["sequence"]):
            if statement["type"] == "subgraph":
                members += self.walk(statement, defaults)
            elif statement["type"] == "edge":
                sources, targets = (self._ends(point, defaults) for point in statement["points"])
                self._join(sources, targets, defaults["edge"] | self._fields(statement))
                members += sources + targets
            elif (word := statement["name"].lower()) in ("graph", "node", "edge"):
                defaults[word] = defaults.get(word, {}) | self._fields(statement)
            else:
                members += self._ends(statement["name"], defaults)
                self.nodes[members[-1]].update(self._fields(statement))
        return list(dict.fromkeys(members))

    def _ends(self, point: str | Mapping[str, Any], defaults: Mapping[str, Fields]) -> list[str]:
        if not isinstance(point, str):
            return self.walk(point, defaults)
        self.nodes.setdefault(_node_id(point), dict(defaults["node"]))
        return [_node_id(point)]

    def _join(self, sources: list[str], targets: list[str], fields: Fields) -> None:
        check_count(len(self.edges) + len(sources) * len(targets), MAX_EDGES, "edges")
        for source in sources:
            for target in targets:
                key = (source, target) if self.strict else len(self.edges)
                self.edges.setdefault(key, {}).update(fields, source=source, target=target)

    def _fields(self, statement: Mapping[str, Any]) -> Fields:
        fields: Fields = {}
        before = ""
        for key, value in statement["attributes"].items():
            if value is None:
                # The parser reads 1e3 as 1 and then an attribute named e3, and 1,5 likewise.
                raise InputError(
                    f"the attribute {key!r:.40}{before} has no value. Put quotes round a value that is not a "
                    "plain number or word."
                )
            before = f", after {key:.40}={value:.40},"
            fields[_unquoted(key)] = _unquoted(value)
        label = fields.get("label", "")
        if label == r"\N" or label.startswith("<"):
            fields["label"] = ""
        elif label:
            fields["label"] = re.sub(r"\\[nlr]", " ", label).strip()
        return {key: value for key, value in fields.items() if key not in self.ignored}
