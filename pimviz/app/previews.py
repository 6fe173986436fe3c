"""What a held cut would give, over a WebSocket of its own, so that a drag reruns no script.

A question is answered at once with its number and a bound, and then with the period. While no period is
wanted, the landscape is sent point by point. web/board_previews.js is the other end.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from starlette.websockets import WebSocket, WebSocketDisconnect

from pimviz.app.figures import bound_figures, period_figures
from pimviz.app.work import BY_TOKEN, Snapshot, sentence
from pimviz.model.errors import InputError, PimvizError
from pimviz.model.schedule import Schedule
from pimviz.model.units import counted, format_ns
from pimviz.model.validation import Name, Record, Whole
from pimviz.pipeline.evaluate import period_of, stage_bounds
from pimviz.pipeline.landscape import landscape
from pimviz.timing.result import Period

PATH = "previews"

Answer = dict[str, object]


class Question(Record):
    """`hold` counts the times that a cut was taken. A hold's first question has no position."""

    number: Whole
    hold: Whole
    work: Name
    revision: Whole
    cut: Whole
    follow: bool
    positions: tuple[Whole, ...]
    position: Whole | None


class Hold:
    """The answers for one cut of one schedule. Raises InputError if the page is out of date."""

    def __init__(self, question: Question) -> None:
        work = BY_TOKEN.get(question.work)
        if work is None or work.now.entry.number != question.revision:
            raise InputError("this schedule has changed since the page was drawn. Release the cut to see it.")
        self.question = question
        self._now: Snapshot = work.now
        self._timed: set[int] = set()

    def bound(self, position: int) -> tuple[Answer, Schedule | None]:
        """The quick answer, and the schedule if its period has still to be sent."""
        entry, cut = self._now.entry, self.question.cut
        moved = self._now.with_cut(cut, position, self.question.follow)
        bounds, budgets = stage_bounds(entry.graph, moved, entry.target), moved.budgets
        sides = [
            f"stage {s} needs at least {format_ns(bounds.stage_ns[s])} on {counted(budgets[s], 'core')}"
            for s in (cut, cut + 1)
        ]
        answer: Answer = {
            "bound": asdict(bound_figures(bounds.period_ns)),
            "stage_ns": bounds.stage_ns,
            "budgets": budgets,
            "sentence": f"Cut here, {sides[0]}, and {sides[1]}.",
        }
        return answer, None if position in self._timed else moved

    def period(self, position: int, moved: Schedule) -> Answer:
        try:
            return self._point(position, period_of(self._now.entry.graph, moved, self._now.entry.target))
        except PimvizError as error:
            return {"position": position, "misfit": sentence(error)}

    def landscape(self) -> Iterator[Answer]:
        entry, asked = self._now.entry, self.question
        for point in landscape(
            entry.graph, entry.target, entry.schedule, asked.cut, asked.follow, asked.positions
        ):
            if point.period:
                yield self._point(point.position, point.period)
            else:
                yield {"position": point.position, "misfit": sentence(PimvizError(point.misfit))}

    def _point(self, position: int, period: Period) -> Answer:
        self._timed.add(position)
        figures = period_figures(period, self._now.bound.ns, self._now.entry.period_ns)
        return {"position": position, "figures": asdict(figures)}


class _Conversation:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._hold: Hold | None = None
        self._wanted: asyncio.Queue[tuple[Hold, int, Schedule]] = asyncio.Queue()
        self._holds: asyncio.Queue[Hold] = asyncio.Queue()

    async def _send(self, hold: Hold, answer: Answer) -> None:
        await self._socket.send_json({"hold": hold.question.hold, **answer})

    async def listen(self) -> None:
        while True:
            if (message := await self._socket.receive_json()) is None:
                self._hold = None
                continue
            question = Question.parse(message)
            try:
                answer = await self._first_answer(question)
            except PimvizError as error:
                answer = {"misfit": sentence(error)}
            about = {"hold": question.hold, "number": question.number, "position": question.position}
            await self._socket.send_json(about | answer)

    async def _first_answer(self, question: Question) -> Answer:
        if self._hold is None or self._hold.question.hold != question.hold:
            self._hold = Hold(question)
            self._holds.put_nowait(self._hold)
        if question.position is None:
            return {}
        answer, moved = await asyncio.to_thread(self._hold.bound, question.position)
        if moved:
            self._wanted.put_nowait((self._hold, question.position, moved))
        return answer

    async def send_periods(self) -> None:
        while True:
            hold, position, moved = await self._wanted.get()
            if hold is self._hold and self._wanted.empty():
                await self._send(hold, await asyncio.to_thread(hold.period, position, moved))
            self._wanted.task_done()

    async def send_landscapes(self) -> None:
        while True:
            hold = await self._holds.get()
            points = hold.landscape()
            while hold is self._hold and (point := await asyncio.to_thread(next, points, None)):
                await self._send(hold, point)
                await self._wanted.join()


async def previews(socket: WebSocket) -> None:
    """Answer one page until it leaves, or sends what no page of ours would."""
    await socket.accept()
    conversation = _Conversation(socket)
    parts = (conversation.listen, conversation.send_periods, conversation.send_landscapes)
    done, pending = await asyncio.wait(
        [asyncio.create_task(part()) for part in parts], return_when="FIRST_COMPLETED"
    )
    for task in pending:
        task.cancel()
    for task in done:
        with suppress(WebSocketDisconnect, PimvizError, ValueError, KeyError):
            task.result()
