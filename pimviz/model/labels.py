"""Short names that keep the part which tells one from another."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

# What holds numbered blocks, as in layer2.0 and encoder.layers.3.
_CONTAINER = re.compile(r"^(?:[A-Za-z]+(?=\d+[._])|[A-Za-z._]+[._](?=\d+[._]))", re.ASCII)
_PHRASE = re.compile("(.+?)( after | to )(.+)", re.DOTALL)
# A numbered block if there is one, the modules inside it, and the last of them.
_PATH = re.compile(r"([^\d ]*\d+(?:[._]\d+)*(?=[._])|)(.*)[. ]([A-Za-z].*)", re.ASCII | re.DOTALL)
_LEAST_OBJECT = 10  # letters, for the name that follows "after" or "to"
# How a node without a name is named, and how the names of weights end.
_OP_WORDS = re.compile(r"[A-Z]\w* (after )?")
_WEIGHT = re.compile(r"(?<=\w)[._](w|weights?|kernel)(_0)?(?=$| )")


def _modules(path: str) -> list[str]:
    """The parts of a path, without the containers whose names an exporter repeats in their members'."""
    parts = [part for part in path.split("/") if part]
    return [part for part, after in pairwise([*parts, ""]) if not after.startswith(f"{part}.")]


def _has_op(modules: list[str]) -> bool:
    return len(modules) > 1 and modules[-1][0].isupper()


def _forms(name: str, words: str, modules: list[str]) -> list[str]:
    """Ways to write a name, the shortest first. The op, at a path's end or first, is seldom needed."""
    if not modules or not (words or "/" in name):
        return [name]
    whole = ".".join(modules)
    if not words:
        return [*[".".join(modules[:-1])] * _has_op(modules), whole, name]
    subject = _WEIGHT.sub("", whole)
    return [*[subject] * ("after" not in words and subject != whole), words + subject, name]


@lru_cache(maxsize=16)
def short_names(names: tuple[str, ...]) -> Mapping[str, str]:
    """Distinct names stay distinct. Only paths, and the names made of an op and its weights, are shortened.

    >>> names = "input", "/net/layer1/layer1.0/conv1/Conv", "/net/attn/MatMul", "/net/attn/Softmax"
    >>> list(short_names(names).values())
    ['input', 'layer1.0.conv1', 'attn.MatMul', 'attn.Softmax']
    >>> list(short_names(("Conv gpu_0/conv1_w_0", "MaxPool after gpu_0/conv1_w_0")).values())
    ['conv1', 'MaxPool after conv1']
    """
    words = {name: found[0] if (found := _OP_WORDS.match(name)) else "" for name in names}
    paths = {name: _modules(name.removeprefix(words[name])) for name in names}
    # What all the longer paths begin with tells nothing.
    while len(long := {name: path for name, path in paths.items() if len(path) > 1 + _has_op(path)}) > 1:
        if len({path[0] for path in long.values()}) > 1:
            break
        paths |= {name: path[1:] for name, path in long.items()}
    forms = {name: _forms(name, words[name], path) for name, path in paths.items()}
    while clashes := [
        own
        for uses in [Counter(own[0] for own in forms.values())]
        for own in forms.values()
        if uses[own[0]] > 1 and len(own) > 1
    ]:
        for own in clashes:
            del own[0]
    return {name: own[0] for name, own in forms.items()}


def container_of(name: str) -> str:
    """The words before the number of its block, if it is in one."""
    return found[0] if (found := _CONTAINER.match(name)) else ""


def initialled(name: str) -> str:
    """With its container's words as initials. They are the only ones that a reader can spare."""
    return _CONTAINER.sub(lambda words: re.sub("([A-Za-z])[A-Za-z]+", r"\1", words[0]), name)


def _without_middle(name: str) -> list[str]:
    """Ever shorter forms that lack whole words."""
    block, middle, last = found.groups() if (found := _PATH.fullmatch(name)) else ("", "", "")
    ends = [joint.start() for joint in re.finditer("[._ ]", middle)]
    return [*(f"{block}{middle[:end]}…{last}" for end in reversed(ends)), f"…{last}"] if middle else []


def abbreviated(name: str, letters: int) -> str:
    """A name in so many letters. An ellipsis stands for what is cut, and its block and ending go last.

    >>> [abbreviated("layers.4.self_attn.MatMul_1", letters) for letters in (22, 17, 12, 9)]
    ['l.4.self_attn.MatMul_1', 'l.4.self…MatMul_1', 'l.4…MatMul_1', '…MatMul_1']
    >>> abbreviated("MaxPool after conv1", 17), abbreviated("res5_2_branch2c", 10)
    ('MaxPool after…', 'r5_2_br…2c')
    """
    if len(name) <= letters:
        return name
    if phrase := _PHRASE.fullmatch(name):
        subject, link, other = phrase.groups()
        room = letters - len(subject + link)
        if room >= min(_LEAST_OBJECT, len(initialled(other))):
            return subject + link + abbreviated(other, room)
        if room >= 0:
            return f"{subject}{link.rstrip()}…"
        return abbreviated(subject, letters - 1).removesuffix("…") + "…"
    name = initialled(name)
    if fitting := [form for form in (name, *_without_middle(name)) if len(form) <= letters]:
        return fitting[0]
    number = re.search(r"[0-9]{1,3}[a-z]?\Z", name)
    ending = number[0] if number and len(number[0]) + 2 <= letters else ""
    return f"{name[: max(letters - 1 - len(ending), 0)]}…{ending}"
