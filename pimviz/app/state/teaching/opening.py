"""From a lesson's files, or a class's, to a document."""

from collections.abc import Sequence
from typing import cast

from pimviz.app.state.document import Document, File
from pimviz.app.state.jobs import Report
from pimviz.app.state.teaching.grades import GradesDocument
from pimviz.app.state.teaching.lesson import LessonDocument
from pimviz.design.project import Project
from pimviz.formats.course import is_marked
from pimviz.formats.load import read
from pimviz.model.errors import InputError
from pimviz.teaching.lesson import Lesson


def _lesson(name: str, content: bytes) -> Lesson:
    if not isinstance(lesson := read(content, name), Lesson):
        raise InputError(f"{name} is not a lesson. Choose the file that Make this an assignment saved.")
    return lesson


def are_submissions(files: Sequence[File]) -> bool:
    """Whether any is one, and no lesson comes with them."""
    kinds = {kind for kind in ("lesson", "submission") for _, content in files if is_marked(content, kind)}
    return kinds == {"submission"}


def teaching_document(files: Sequence[File], shown: Document | None, report: Report) -> Document | None:
    """A lesson, or the grades of the files beside it. Submissions alone are for the lesson that is shown.

    None for any other files. Raises InputError.
    """
    lessons = [file for file in files if is_marked(file[1], "lesson")]
    others = [file for file in files if file not in lessons]
    if len(lessons) > 1:
        raise InputError("open one lesson at a time. To serve a course, run pimviz on its folder.")
    if lessons:
        lesson = _lesson(*lessons[0])
        return GradesDocument(lesson, others, report) if others else LessonDocument(lesson)
    if not are_submissions(files):
        return None
    if isinstance(shown, LessonDocument):
        return GradesDocument(shown.lesson, files, report)
    raise InputError(
        "a submission is graded against its assignment. Open that first, or choose both at once."
    )


def reopened_lesson(name: str, sample: str | None, files: Sequence[File]) -> Document:
    lesson, project = files
    return LessonDocument(_lesson(*lesson), cast(Project, read(project[1], project[0])), sample)


def reopened_grades(name: str, sample: str | None, files: Sequence[File]) -> Document:
    return GradesDocument(_lesson(*files[0]), files[1:])
