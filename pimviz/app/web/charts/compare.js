// The change in the period by cause, the change in other figures, and the tasks that moved.

import { el, listEntry } from "../drawing/dom.js";
import { fitter } from "../drawing/fit.js";
import { counted, formatCount } from "../drawing/units.js";
import { define } from "../page/component.js";
import { onSelect, select, selected } from "../page/selection.js";
import { Plot } from "./plot.js";

function moveInWords(before, after) {
  if (!before || !after) return before ? "removed" : `new, on core ${after[1]}`;
  const change = (noun, at) => before[at] !== after[at] && `${noun} ${before[at]} → ${after[at]}`;
  return [change("stage", 0), change("core", 1)].filter(Boolean).join(", ");
}

export default define(({ root, signal, memory }) => {
  const [picture, list] = [
    el("div", { style: "flex:none;height:clamp(150px,52%,220px)" }),
    el("div", { class: "list grow", style: "margin-top:8px" }),
  ];
  root.classList.add("stack");
  root.append(picture, list);
  const fit = fitter(root, signal);
  const plot = new Plot(picture, { signal, memory, zooms: false });
  const mark = () =>
    list.querySelectorAll("button").forEach((row) => row.classList.toggle("on", row.value === selected().task));
  onSelect(mark, signal);

  return ({ chart, moves, moved, figures, heights }, theme) => {
    fit(heights);
    plot.update(chart, theme);
    const row = ([task, name, before, after]) =>
      listEntry(name, moveInWords(before, after), { value: task, onclick: () => select({ task }) });
    const heading = listEntry(
      el("strong", {}, moved ? `${counted(moved, "task")} moved` : "No task moved"),
      moves.length < moved ? `The first ${formatCount(moves.length)}:` : moved ? "Click one to find it in both" : "",
    );
    // A change that is too long for its line goes under its name, which stays whole.
    const change = ([name, figure]) =>
      el(
        "div",
        { class: "entry", style: "flex-wrap:wrap;row-gap:0" },
        el("span", {}, name),
        el("span", { class: "figure muted", style: "margin-left:auto" }, figure),
      );
    // A program has no tasks to move.
    list.replaceChildren(...figures.map(change), moved === null ? "" : heading, ...moves.map(row));
    mark();
  };
});
