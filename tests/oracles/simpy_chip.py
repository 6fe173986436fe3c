"""The timing model on SimPy: a process for each core and one for the shared memory.

It reads programs and targets as plain JSON values, and shares no code with pimviz.
"""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import count

import simpy

FREE_MEMORY = {"word_bytes": 1, "read_ns": 0, "write_ns": 0}


def pieces(size, piece):
    return -(-size // piece)


def access_ns(memory, kind, size):
    return pieces(size, memory["word_bytes"]) * memory[f"{kind}_ns"]


class Chip:
    """Each core runs `rounds` rounds, or for ever.

    A core whose rounds take no time would hold the clock still, so it retires after `burst` of them in a row.
    """

    def __init__(self, program, target, tie="low", rounds=None, burst=10_000, record=False):
        self.env = env = simpy.Environment()
        self.target, self.tie, self.burst = target, tie, burst
        self.local = target.get("local") or FREE_MEMORY
        self.control = self.flits(target["control_bytes"])
        self.port_free = Counter()
        self.registers = defaultdict(lambda: simpy.Container(env))
        for preset in program.get("registers", []):
            self.registers[preset["core"], preset["register"]] = simpy.Container(env, init=preset["value"])
        self.requests = defaultdict(lambda: simpy.Store(env))
        self.accesses, self.doorbell = [], env.event()

        self.events = 0
        self.round_ends = {core: [] for core, events in enumerate(program["cores"]) if events}
        self.position = dict.fromkeys(self.round_ends, 0)
        self.retired = set()
        # With `record`, when each event began and was done, by core, round and position.
        self.times = {} if record else None
        env.process(self.shared_memory())
        for core in self.round_ends:
            env.process(self.core(core, program["cores"][core], rounds))

    def flits(self, size):
        return pieces(size, self.target["flit_bytes"])

    def link(self, source, peer):
        links = self.target["link_ns"]
        if isinstance(links, list):
            return links[source][peer]
        (row, column), (peer_row, peer_column) = (divmod(core, links["mesh"][1]) for core in (source, peer))
        return (abs(row - peer_row) + abs(column - peer_column)) * links["hop_ns"]

    def memory_link(self, way, core):
        ns = self.target["memory"][f"{way}_ns"]
        return ns[core] if isinstance(ns, list) else ns

    def post(self, core, ns):
        """The arrival of a message that holds the core's port for `ns`."""
        self.port_free[core] = max(self.env.now, self.port_free[core]) + ns
        return self.env.timeout(self.port_free[core] - self.env.now)

    def core(self, core, events, rounds):
        ends, issue_ns = self.round_ends[core], self.target.get("issue_ns", 0)
        for turn in count() if rounds is None else range(rounds):
            for position, event in enumerate(events):
                self.position[core], began = position, self.env.now
                yield from getattr(self, event["op"])(core, event)
                self.events += 1
                if self.times is not None:
                    self.times[core, turn, position] = began, self.env.now
                if position == len(events) - 1:
                    ends.append(self.env.now)
                if issue_ns:
                    yield self.env.timeout(issue_ns)
            if len(ends) > self.burst and ends[-1 - self.burst] == ends[-1]:
                self.retired.add(core)
                return

    def work(self, core, event):
        yield self.env.timeout(event["ns"])

    def signal(self, core, event):
        register = self.registers[event["peer"], event["register"]]
        arrival = self.post(core, self.control * self.link(core, event["peer"]))
        arrival.callbacks.append(lambda _: register.put(event.get("count", 1)))
        yield self.env.timeout(self.target["signal_ns"])

    def wait(self, core, event):
        yield self.registers[core, event["register"]].get(event.get("count", 1))

    def store(self, core, event):
        size = event["bytes"]
        yield self.env.timeout(access_ns(self.local, "read", size))
        yield self.post(core, self.flits(size) * self.memory_link("request", core))
        yield self.access(core, "write", size)
        yield self.env.timeout(self.control * self.memory_link("response", core))

    def load(self, core, event):
        size = event["bytes"]
        yield self.post(core, self.control * self.memory_link("request", core))
        yield self.access(core, "read", size)
        response_ns = self.flits(size) * self.memory_link("response", core)
        yield self.env.timeout(response_ns + access_ns(self.local, "write", size))

    def send(self, core, event):
        peer, size = event["peer"], event["bytes"]
        permission, payload = self.env.event(), self.env.event()
        yield self.post(core, self.control * self.link(core, peer))
        self.requests[core, peer].put((permission, payload))
        yield permission
        yield self.env.timeout(access_ns(self.local, "read", size))
        self.post(core, self.flits(size) * self.link(core, peer)).callbacks.append(payload.trigger)

    def receive(self, core, event):
        permission, payload = yield self.requests[event["peer"], core].get()
        yield self.post(core, self.control * self.link(core, event["peer"]))
        permission.succeed()
        yield payload
        yield self.env.timeout(access_ns(self.local, "write", event["bytes"]))

    def access(self, core, kind, size):
        done = self.env.event()
        rank = core if self.tie == "low" else -core
        self.accesses.append((self.env.now, rank, access_ns(self.target["memory"], kind, size), done))
        if not self.doorbell.triggered:
            self.doorbell.succeed()
        return done

    def shared_memory(self):
        while True:
            if not self.accesses:
                self.doorbell = self.env.event()
                yield self.doorbell
            while self.env.peek() == self.env.now:
                yield self.env.timeout(0)
            first = min(self.accesses)
            self.accesses.remove(first)
            _, _, ns, done = first
            yield self.env.timeout(ns)
            done.succeed()

    def run(self):
        """Run until nothing more can happen."""
        self.env.run()
        return self

    def run_until_rounds(self, rounds, most_events=float("inf")):
        """Run until the slowest core has done this many rounds. Gives whether it got there."""
        for ends in self.round_ends.values():
            while len(ends) < rounds:
                if self.env.peek() == simpy.core.Infinity or self.events > most_events:
                    return False
                self.env.step()
        return True

    def settled_period(self, cores=None):
        """The slowest core's time a round, or None unless every core kept a rhythm in its later rounds."""
        cores = cores or self.round_ends
        periods = [Fraction(0) if core in self.retired else rhythm(self.round_ends[core]) for core in cores]
        return None if None in periods else max(periods, default=Fraction(0))

    def mean_period(self):
        """The slowest core's mean time a round over the later half of its rounds."""
        halves = (ends[len(ends) // 2 :] for ends in self.round_ends.values())
        return max((ends[-1] - ends[0]) / (len(ends) - 1) for ends in halves)


def rhythm(ends):
    """The time a round, if the later half of these times repeats one pattern at least three times."""
    ends = ends[len(ends) // 2 :]
    for step in range(1, len(ends) // 3):
        gap = ends[step] - ends[0]
        if all(ends[at + step] - ends[at] == gap for at in range(len(ends) - step)):
            return Fraction(gap, step)
    return None


def single_round_ns(program, target):
    """When the last event is done if every core runs its list once, or None if some core cannot."""
    ends = Chip(program, target, rounds=1).run().round_ends.values()
    return max((one[0] for one in ends), default=0) if all(ends) else None
