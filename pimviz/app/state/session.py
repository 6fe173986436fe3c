"""One browser tab: the document on each of its pages, and what it is in the middle of opening."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal
from weakref import WeakValueDictionary

from pimviz.app.state import opening
from pimviz.app.state.commands import COMMANDS, Given, Notice, Remediable, Subject, command, explained
from pimviz.app.state.desk import Desk
from pimviz.app.state.document import Document, File
from pimviz.app.state.jobs import Job, Report
from pimviz.app.state.kernel import KernelDocument
from pimviz.app.state.launch import Launch
from pimviz.app.state.opening import Contents, apply_to, open_contents, read_files
from pimviz.app.state.teaching.grades import GradesDocument, add_submissions
from pimviz.app.state.teaching.opening import are_submissions, teaching_document
from pimviz.design.targets import TooFewCores
from pimviz.formats.options import NeedsChoice, ReadOptions
from pimviz.formats.questions import ModelQuestion
from pimviz.formats.samples import DEFAULT_SAMPLE, SAMPLES
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.graph import Graph
from pimviz.model.instructions import InstructionProgram
from pimviz.model.program import Program
from pimviz.model.target import Target
from pimviz.model.validation import Name
from pimviz.network.layers import Network

Page = Literal["pipeline", "kernel"]
OPENING = "opening"
FIRST_SAMPLES: dict[Page, str] = {"pipeline": DEFAULT_SAMPLE, "kernel": "vector-add"}
# For each page, the address's fields for the sample, for the edits, and for the browser's own document.
FIELDS: dict[Page, tuple[str, str, str]] = {
    "pipeline": ("sample", "state", "work"),
    "kernel": ("kernel", "kernel_options", "kernel_work"),
}
_GONE = (
    "the address names an uploaded file that this browser does not have on this server. Open the file or its "
    "saved project again."
)
# The channel finds its tab by a token that no address holds.
SESSIONS: "WeakValueDictionary[str, Session]" = WeakValueDictionary()


@dataclass(frozen=True)
class Question:
    """Files that can be read once the user has answered `error`."""

    files: Sequence[File]
    options: ReadOptions
    error: NeedsChoice | ModelQuestion
    target: Target | None = None


def page_of(document: Document) -> Page:
    return "kernel" if isinstance(document, KernelDocument) else "pipeline"


class Session(Subject):
    def __init__(self, desk: Desk, launch: Launch, query: Mapping[str, str]) -> None:
        super().__init__()
        self.token = secrets.token_urlsafe(24)
        SESSIONS[self.token] = self
        self.desk = desk
        self.page: Page = "kernel" if query.get("page") == "kernel" else "pipeline"
        self.documents: dict[Page, Document] = {}
        self.question: Question | None = None
        # A target that was opened by itself also serves the next graph that is uploaded.
        self.held_target = launch.target if launch.files else None
        # Opens what last did not fit, on a chip that holds it.
        self.on_larger_chip: Callable[[Report], Document] | None = None
        # The ids of the latest commands that were dealt with, for a page that has no channel.
        self.answered: list[str] = []
        self._launch: Launch | None = launch
        # A page opens what the address names when it is first shown.
        self._address = {
            page: {name: query[name] for name in FIELDS[page] if name in query} for page in FIELDS
        }
        self._fell_back: set[Page] = set()
        self.fill()

    @property
    def document(self) -> Document | None:
        return self.documents.get(self.page)

    @property
    def stamp(self) -> str:
        """It changes whenever the page should be drawn again. Read it before the state that it goes with."""
        return str((self.version, self.document and self.document.version))

    def shown_jobs(self) -> dict[str, Job[Any]]:
        return self.jobs | (document.jobs if (document := self.document) else {})

    def watch(self) -> None:
        """The tab is still open, so its searches may go on."""
        for document in list(self.documents.values()):
            for job in document.jobs.values():
                job.watched_at = time.monotonic()

    def query(self) -> dict[str, str | None]:
        """What the page's address should hold."""
        query: dict[str, str | None] = {"page": "kernel" if self.page == "kernel" else None}
        for page, names in FIELDS.items():
            document = self.documents.get(page)
            fields = document.link() | {names[2]: document.id} if document else self._address[page]
            query |= {name: fields.get(name) for name in names}
        return query

    def tell(self, notice: Notice) -> None:
        """On the document that is shown, or else on the next one."""
        if document := self.document:
            with document.changing():
                document.tell(notice)
        else:
            self.notice = notice

    def receive(self, given: Given) -> None:
        """Deal with a command from the browser."""
        if (known := COMMANDS.get(given.name)) and known.suits(self):
            self.obey(given)
        else:
            try:
                document = self.desk.get(given.document) if given.document else self.document
            except Exception as error:
                self.tell(Notice(explained(error), refusal=True))
            else:
                if document and isinstance(made := document.obey(given), Document):
                    self.show(made)
        self.answered = [*self.answered[-50:], given.id]

    def show(self, document: Document) -> None:
        with self.changing():
            document.notice, self.notice = self.notice or document.notice, None
            self.desk.put(document)
            self.documents[page_of(document)] = document
            self.page, self.question = page_of(document), None
            self._fell_back.discard(self.page)

    def open(self, title: str, work: Callable[[Report], Document | Question | Contents]) -> None:
        self.start(OPENING, Job(title, work), partial(self._take, self.page), then=self.fill)

    def _take(self, asked_on: Page, opened: Document | Question | Contents) -> None:
        self.question, page = None, self.page
        match opened:
            case Document():
                self.show(opened)
                if page != asked_on:
                    self.page = page
            case Question():
                self.question = opened
            case Contents():
                self.page = "pipeline" if "pipeline" in self.documents else self.page
                apply_to(self.document, opened)
                self.held_target = opened.target or self.held_target

    def fill(self) -> None:
        """With nothing to show, open what the address names, or else the command line's file or a sample."""
        if self.document or self.question or self.jobs or self.page in self._fell_back:
            return
        page, launch = self.page, self._launch
        address, self._address[page] = self._address[page], {}
        if address:
            self.open("Opening your work", partial(self._open_address, page, address))
        elif launch and page == "pipeline":
            self._launch = None
            if launch.files:
                self.upload(launch.files, launch.options)
            else:
                self.open("Opening the graph", partial(self._offering_cores, launch.open))
        else:
            self._fell_back.add(page)
            open_sample(self, FIRST_SAMPLES[page])

    def _open_address(self, page: Page, address: Mapping[str, str], _: Report) -> Document:
        sample, edits, own = (address.get(name, "") for name in FIELDS[page])
        # A reload finds the work as it now is. See `follow_link` for an older link of one's own.
        if kept := self.desk.get(own):
            return kept
        if not sample or (page == "kernel" and sample not in SAMPLES):
            raise InputError(_GONE)
        document = opening.open_sample(sample)
        if edits:
            with document.refusing():
                document.follow(address)
        return document

    def upload(
        self, files: Sequence[File], options: ReadOptions | None = None, target: Target | None = None
    ) -> None:
        """`target` serves a graph that brings none."""
        if isinstance(self.document, GradesDocument) and are_submissions(files):
            return self.document.do(add_submissions, files)
        asking = replace(options or ReadOptions(), ask=True)
        return self.open("Opening the file", partial(self._open_files, files, asking, target))

    def _open_files(
        self, files: Sequence[File], options: ReadOptions, target: Target | None, report: Report
    ) -> Document | Question | Contents:
        if taught := teaching_document(files, self.document, report):
            return taught
        try:
            contents = read_files(files, options)
        except (NeedsChoice, ModelQuestion) as error:
            return Question(files, options, error, target)
        if contents.subject is None:
            return contents
        contents = replace(contents, target=contents.target or target)
        held, self.held_target = self.held_target, None
        subject = contents.subject
        suits = isinstance(subject, Graph | Program | InstructionProgram) or (
            isinstance(subject, Network) and held and held.crossbar
        )
        if held is None or contents.target or not suits:
            return self._offering_cores(partial(_open_on, contents), report)
        earlier, offer = f"the target that you opened before it, {held.name or 'your own'}", None
        try:
            document = self._offering_cores(partial(_open_on, replace(contents, target=held)), report)
            used = f"This is on {earlier}."
        except DoesNotFit as misfit:
            document, used = open_contents(contents, report), f"This does not fit {earlier}."
            offer = misfit.offer if isinstance(misfit, Remediable) else None
        document.tell(Notice(f"{used}\n{document.notice.text}" if document.notice else used, offer=offer))
        return document

    def _offering_cores(self, opener: Callable[..., Document], report: Report) -> Document:
        """If the chip is too small, the refusal offers to call `opener` again with a larger `target`."""
        try:
            return opener(report)
        except TooFewCores as refusal:
            self.on_larger_chip = partial(opener, target=refusal.target)
            raise Remediable(
                refusal, f"Open it on {refusal.target.cores:,} cores", open_on_more_cores
            ) from None


def _open_on(contents: Contents, report: Report, target: Target | None = None) -> Document:
    return open_contents(replace(contents, target=target or contents.target), report)


@command("view")
def open_on_more_cores(session: Session) -> None:
    if session.on_larger_chip is None:
        raise InputError("that file is no longer at hand. Open it again.")
    session.open("Opening the file", session.on_larger_chip)


@command("view")
def open_sample(session: Session, name: Name) -> None:
    """Open a sample or a lesson by its name, or one of the browser's own documents by its id."""
    session.open("Opening", lambda _: session.desk.get(name) or opening.open_sample(name))


@command("view")
def show_page(session: Session, page: Page) -> None:
    session.page = page
    session.fill()


@command("view")
def drop_question(session: Session) -> None:
    session.question = None
    session.fill()


@command("view")
def delete_documents(session: Session, ids: tuple[Name, ...]) -> None:
    for id in ids:
        session.desk.delete(id)
    session.documents = {page: each for page, each in session.documents.items() if each.id not in ids}
    session.fill()


@command("file")
def follow_link(document: Document, link: dict[str, str]) -> None:
    """The user has opened an older link to this very document."""
    if document.sample:
        document.follow(link)
        document.tell(
            document.notice or Notice("This is the link's state. Your later edits are under History.")
        )
