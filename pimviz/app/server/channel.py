"""The page's own WebSocket, so that a gesture waits for no rerun. web/page/outbox.js is the other end.

Commands are applied in the order in which they come, and the last is answered with the new figures and
timeline. A question about something held is answered at once with a bound, and then with the period; in the
pauses, the landscape follows point by point. The page also hears of jobs, and of any other change.
"""

import asyncio
import gc
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import inf
from typing import Any, TypeVar

from starlette.websockets import WebSocket, WebSocketDisconnect

from pimviz.app.forms.status import cancel_job, status_of
from pimviz.app.pipeline.board import early_views
from pimviz.app.state.commands import Given, sentence
from pimviz.app.state.kernel import KernelDocument
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.previews import HOLDS, Answer, Hold, PreviewQuestion
from pimviz.app.state.pipeline.snapshot import EntryResults
from pimviz.app.state.session import OPENING, SESSIONS, Session
from pimviz.app.state.turns import SEARCHES
from pimviz.model.errors import InputError, PimvizError
from pimviz.model.pausing import PAUSE
from pimviz.model.validation import Record
from pimviz.views.timeline.program import Phase

Result = TypeVar("Result")

# The landscape would slow the answers that a moving cut needs, so it waits for this long a pause.
_PAUSE_S = 0.08
# A browser on the same machine needs the processor for this long to show an answer.
_PAINT_S = 0.03
_STATUS_S, _MOST_GIVEN_S = 0.1, 0.5


class _Sent(Record):
    command: Given
    phase: Phase | None  # that of the page's timeline, if it shows one
    layers: bool = False  # whether it shows the layers


def _early_views(session: Session, sent: _Sent) -> Iterator[bytes]:
    match document := session.document:
        case PipelineDocument():
            yield from early_views(document, sent.phase, sent.layers)
        case KernelDocument():
            # The kernel's views take a while to import, and only their page needs them.
            from pimviz.app.kernel.page import early_kernel_views

            yield from early_kernel_views(document)


async def _at_once(work: Callable[..., Result], *arguments: Any) -> Result:
    """On a thread, ahead of every visitor's search."""
    with SEARCHES.gesture():
        return await asyncio.to_thread(work, *arguments)


class _Conversation:
    def __init__(self, socket: WebSocket, session: Session) -> None:
        self._socket, self._session = socket, session
        # One thread keeps the commands in order, and finishes them even if the page has left.
        self.commands = ThreadPoolExecutor(1)
        self._unanswered: asyncio.Queue[tuple[_Sent, asyncio.Future[None]]] = asyncio.Queue()
        self._hold: Hold | None = None
        self._busy_until = 0.0
        self._wanted: asyncio.Queue[tuple[Hold, int, EntryResults]] = asyncio.Queue()
        self._new_hold = asyncio.Event()
        self._awaited = 0  # answers that are being worked out
        self._collecting: asyncio.TimerHandle | None = None

    async def _urgently(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """The point of the landscape that is under way waits for this, and so does collecting garbage."""
        self._awaited += 1
        if self._collecting:
            self._collecting.cancel()
        gc.disable()
        try:
            return await _at_once(work, *arguments)
        finally:
            self._awaited -= 1
            # The period follows its bound at once, and then the browser paints it.
            self._collecting = asyncio.get_running_loop().call_later(_PAINT_S, gc.enable)

    def _give_way(self) -> None:
        """To an answer that the user waits for, or to a file that is being opened."""
        until = time.monotonic() + _MOST_GIVEN_S
        while (self._awaited or OPENING in self._session.jobs) and time.monotonic() < until:
            time.sleep(_PAUSE_S / 8)

    async def listen(self) -> None:
        while True:
            match await self._socket.receive_json():
                case None:
                    self._hold = None
                case {"command": _} as data:
                    sent = _Sent.parse(data)
                    applied = self.commands.submit(self._session.receive, sent.command)
                    self._unanswered.put_nowait((sent, asyncio.wrap_future(applied)))
                case {"cancel": str(name)}:
                    cancel_job(self._session, name)
                case question:
                    self._busy_until = inf
                    await self._answer(PreviewQuestion.parse(question))
                    self._busy_until = time.monotonic() + _PAUSE_S

    async def answer_commands(self) -> None:
        while True:
            sent, applied = await self._unanswered.get()
            with SEARCHES.gesture():
                await asyncio.shield(applied)
            session, document = self._session, self._session.document
            versions = [session.version, *([document.version] if document else [])]
            views = _early_views(session, sent)
            while self._unanswered.empty() and (view := await _at_once(next, views, None)):
                await self._socket.send_bytes(view)
            await self._socket.send_json({"done": sent.command.id, "versions": versions} | status_of(session))

    async def send_status(self) -> None:
        told = None
        while True:
            self._session.watch()
            if told != (told := status_of(self._session)):
                await self._socket.send_json(told)
            await asyncio.sleep(_STATUS_S)

    async def _answer(self, question: PreviewQuestion) -> None:
        answer: Answer = {}
        try:
            if self._hold is None or self._hold.question.hold != question.hold:
                if not isinstance(document := self._session.document, PipelineDocument):
                    raise InputError("something else is open now. Let go to see it.")
                self._hold = await self._urgently(HOLDS[question.kind], document, question)
                self._new_hold.set()
            if question.position is None:
                answer = await self._urgently(self._hold.opening)
            else:
                answer, outcome = await self._urgently(self._hold.bound, question.position)
                self._hold.document.previewed = outcome
                self._wanted.put_nowait((self._hold, question.position, outcome))
        except PimvizError as error:
            answer = {"misfit": sentence(error)}
        about = {"hold": question.hold, "number": question.number, "position": question.position}
        await self._socket.send_json(about | answer)

    async def _send(self, hold: Hold, answer: Answer) -> None:
        await self._socket.send_json({"hold": hold.question.hold, **answer})

    def _is_latest(self, hold: Hold) -> bool:
        return hold is self._hold and self._wanted.empty()

    async def _prepare(self, hold: Hold, outcome: EntryResults) -> None:
        """While what is held stays where it is, make what its release would need."""
        painted = time.monotonic() + _PAINT_S
        while self._is_latest(hold) and time.monotonic() < painted:
            await asyncio.sleep(_PAINT_S / 10)
        with suppress(PimvizError):
            for make in hold.preparations(outcome):
                if self._is_latest(hold) and self._busy_until < inf:
                    await _at_once(make)

    async def send_periods(self) -> None:
        while True:
            hold, position, outcome = await self._wanted.get()
            if self._is_latest(hold) and not hold.is_timed(position):
                await self._send(hold, await self._urgently(hold.period, position, outcome))
            await self._prepare(hold, outcome)
            self._wanted.task_done()

    async def _pause(self) -> None:
        while time.monotonic() < self._busy_until:
            await asyncio.sleep(_PAUSE_S / 4)
        await self._wanted.join()

    async def send_landscapes(self) -> None:
        PAUSE.set(self._give_way)
        while True:
            await self._new_hold.wait()
            await self._pause()
            self._new_hold.clear()
            if (hold := self._hold) is None:
                continue
            points = hold.landscape()
            while hold is self._hold and (point := await _at_once(next, points, None)):
                await self._send(hold, point)
                await self._pause()


async def channel(socket: WebSocket) -> None:
    """Answer one page until it leaves, or sends what no page of ours would. It first sends its token."""
    await socket.accept()
    with suppress(WebSocketDisconnect, PimvizError, ValueError, KeyError):
        if (session := SESSIONS.get(await socket.receive_text())) is None:
            await socket.send_json({"forgotten": True})
            return
        talk = _Conversation(socket, session)
        parts = (talk.listen, talk.answer_commands, talk.send_status, talk.send_periods, talk.send_landscapes)
        done, pending = await asyncio.wait(
            [asyncio.create_task(part()) for part in parts], return_when="FIRST_COMPLETED"
        )
        talk.commands.shutdown(wait=False)
        for task in pending:
            task.cancel()
        for task in done:
            task.result()
