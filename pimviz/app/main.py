"""The script that Streamlit runs for each change on the page."""

from importlib.resources import files

import streamlit as st

from pimviz.app.forms.controls import Choice, controls
from pimviz.app.forms.files import question_form
from pimviz.app.forms.shared import plain_text
from pimviz.app.forms.status import await_first_document, status
from pimviz.app.pipeline.page import pipeline_page
from pimviz.app.pipeline.study import periodic_page
from pimviz.app.server.guard import COOKIE
from pimviz.app.state.desk import desk_of
from pimviz.app.state.kernel import KernelDocument
from pimviz.app.state.launch import Launch
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.program import ProgramDocument
from pimviz.app.state.session import Session, show_page
from pimviz.app.state.studies import PeriodicDocument
from pimviz.app.state.teaching.grades import GradesDocument
from pimviz.app.teaching.grades import grades_page
from pimviz.app.teaching.page import teaching_page

_STYLE = f"<style>{(files(__package__) / 'page.css').read_text(encoding='utf-8')}</style>"
# An icon by name would be fetched from another site.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#5558c0" d="M0 1h8v4H0z"/>'
    '<path fill="#3aa794" d="M4 6h8v4H4z"/><path fill="#dcb43c" d="M8 11h8v4H8z"/></svg>'
)


_PAGES = {"pipeline": "Pipeline", "kernel": "Kernel"}


def main(launch: Launch) -> None:
    if "session" not in st.session_state:
        st.set_page_config("pimviz", layout="wide", initial_sidebar_state=260)
        st.session_state.session = Session(
            desk_of(st.context.cookies.get(COOKIE)), launch, st.query_params.to_dict()
        )
    session: Session = st.session_state.session
    st.html(_STYLE)
    talking = st.container(key="talking")
    with st.container(key="opening"):
        await_first_document(session)
        with talking:
            status(session)
        if question := session.question:
            question_form(session, question)
    match document := session.document:
        case PipelineDocument() if page := teaching_page(document):
            page()
        case GradesDocument():
            grades_page(session, document)
        case PipelineDocument():
            pipeline_page(document)
        case ProgramDocument():
            from pimviz.app.programs.page import program_page

            program_page(session, document)
        case PeriodicDocument():
            periodic_page(document)
        case KernelDocument():
            # The kernel's views take a while to import, and only their page needs them.
            from pimviz.app.kernel.page import kernel_page

            kernel_page(document)
        case _ if session.notice:
            plain_text(session.notice.text)
    # After the pictures, which the user is waiting for, since these take a while to import.
    if "has_icon" not in st.session_state:
        st.set_page_config(page_icon=_ICON)
        st.session_state.has_icon = True
    with st.sidebar:
        controls(session, "page", Choice("Page", session.page, show_page, options=_PAGES, hides_label=True))
        if isinstance(document, KernelDocument):
            from pimviz.app.kernel.sidebar import kernel_sidebar

            kernel_sidebar(session, document)
        else:
            from pimviz.app.forms.sidebar import sidebar

            sidebar(session, document)
