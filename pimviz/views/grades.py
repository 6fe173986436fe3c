"""A class's grades, as a table and as their spread."""

from collections import Counter

from pimviz.teaching.figures import MEASURES
from pimviz.teaching.grading import Grade, Grading
from pimviz.views.render.chart import Axis, Chart, Dot, Key, Label, Line, Mark, Pick
from pimviz.views.render.palette import CAUSE_COLOURS, DANGER, FAINT, INK, MUTED, Colour
from pimviz.views.render.tabular.cells import Column
from pimviz.views.render.tabular.table import Table

_BINS = 48
_PASSED = CAUSE_COLOURS["compute"]


def _reasons(grade: Grade) -> str:
    return " ".join(grade.verdict.objections if grade.verdict else ())


def grade_table(grading: Grading) -> Table:
    terms = grading.lesson.terms

    def figure(name: str, key: str, heading: str) -> Column:
        return Column(key, heading, "pj" if name == "energy_pj" else "ns")

    guess = [figure(terms.predict, f"guess_{terms.predict}", "Guess")] if terms.predict else []
    columns = [
        Column("file", "File"),
        Column("student", "Student"),
        figure(terms.figure, terms.figure, MEASURES[terms.figure].name.title()),
        Column("estimated", "Estimate" * any(grade.estimated for grade in grading.grades)),
        Column("meets_goal", "Meets goal"),
        *guess,
        Column("flags", "Flags"),
        Column("does_not_count", "Does not count"),
        Column("sentence", "Sentence"),
        Column("comment", "Comment"),
    ]
    rows = [
        (
            grade.file,
            grade.student or None,
            grade.verdict and grade.verdict.value,
            "yes" if grade.estimated else "no",
            "yes" if grade.passed else "no",
            *[grade.submission and grade.submission.guess] * len(guess),
            "; ".join(grade.flags) or None,
            _reasons(grade) or None,
            grade.sentence,
            (grade.submission and grade.submission.comment) or None,
        )
        for grade in grading.grades
    ]
    return Table(terms.title, columns, rows, grading.summary)


def _colour(grade: Grade) -> Colour:
    return _PASSED if grade.passed else DANGER if _reasons(grade) else FAINT


def spread_chart(grading: Grading) -> Chart:
    """A dot a submission, piled up where results are close. A click gives its position among the grades."""
    terms = grading.lesson.terms
    measure, goal = MEASURES[terms.figure], terms.goal[terms.figure]
    values = {
        at: grade.verdict.value
        for at, grade in enumerate(grading.grades)
        if grade.verdict and grade.verdict.value is not None
    }
    low, high = min([goal, *values.values()]), max([goal, *values.values()])
    spread = max(high - low, 0.2 * high, 1)
    piles, places = Counter[int](), {}
    for at, value in sorted(values.items(), key=lambda pair: pair[1]):
        pile = round((value - low) / spread * _BINS)
        piles[pile] += 1
        places[at] = value, piles[pile]
    top = max(6, *piles.values(), 0) + 1
    marks: list[Mark] = [
        Line([(goal, 0), (goal, top)], INK, dashed=True),
        Label(goal, top, "goal", MUTED, shift=(18, 8)),
    ]
    for at, (value, height) in places.items():
        grade = grading.grades[at]
        lines = [
            grade.student,
            grade.file,
            "≈ " * grade.estimated + measure.written(value),
            *grade.flags,
            _reasons(grade),
        ]
        tip = "\n".join(filter(None, lines))
        marks.append(
            Dot(
                value,
                height,
                _colour(grade),
                max(2.5, min(7, 100 / top)),
                bool(grade.altered),
                tip,
                Pick(item=at),
            )
        )
    legend = [Key("meets the goal", _PASSED, "dot"), Key("misses it", FAINT, "dot")]
    legend += [Key("does not count", DANGER, "dot"), Key("altered inputs", MUTED, "ring")]
    title, unit = ("energy (pJ)", "count") if terms.figure == "energy_pj" else (measure.name, "ns")
    x = Axis(max(0, low - 0.08 * spread), high + 0.08 * spread, title, unit)  # type: ignore[arg-type]
    return Chart("The class", x, Axis(0, top, "submissions"), marks, legend, grading.summary, height=300)
