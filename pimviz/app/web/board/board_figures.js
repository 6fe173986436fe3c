// The period and its companions, and the sentence that explains it.

import { el } from "../drawing/dom.js";
import { isSettled } from "../page/outbox.js";
import { trial } from "../page/trial.js";
import { lessonCard } from "./board_lesson.js";

function figure(name, label, text, title, stale) {
  return el(
    "div",
    { class: `stat ${stale ? "stale" : ""}`, title },
    el("span", { class: "muted" }, label),
    el("b", { "data-figure": name }, text),
  );
}

/** What to show: the schedule's figures, or the newest known ones for a held cut or another trial. */
function current({ data, hold, memory }) {
  const answer = hold ? hold.boundary !== hold.origin && hold.answer() : trial();
  if (!answer) {
    memory.tried = null;
    return { shown: data.figures, sentence: data.headline };
  }
  const { figures: shown, misfit, sentence } = answer;
  if (misfit) return { shown: data.figures, sentence: misfit, stale: true, refused: true };
  if (shown) memory.tried = { shown, sentence: sentence ?? memory.tried?.sentence ?? data.headline };
  return { shown: data.figures, sentence: data.headline, ...memory.tried, stale: !shown };
}

export function figures(root, board) {
  const [lesson, stats, sentence, notice] = [
    el("div"),
    el("div", { class: "stats" }),
    el("p", { class: "headline grow", role: "status" }),
    el("div"),
  ];
  const button = (text, action, title, kind = "") =>
    el("button", { class: `button large ${kind}`, title, onclick: () => board.act(action) }, text);
  const optimise = button("Optimise", "optimise", "Search for a better schedule, starting from this one", "primary");
  const [undo, redo] = [button("Undo", "undo"), button("Redo", "redo")];
  root.append(stats, el("div", { class: "sentence" }, sentence, optimise, undo, redo), lesson, notice);
  let drawn;

  return () => {
    const { data } = board;
    const { shown, sentence: text, stale, refused } = current(board);
    const change =
      shown.change &&
      el(
        "span",
        {
          class: `pill ${shown.faster ? "good" : "bad"}`,
          "data-figure": "change",
          title: "Against the schedule before this edit",
        },
        shown.change,
      );
    const period = el(
      "b",
      { "data-figure": "period", "data-ns": shown.period_ns, "data-status": stale ? "stale" : shown.status },
      shown.period,
    );
    const loaded = shown.loaded_latency ? `\nWith the pipeline full: ${shown.loaded_latency}` : "";
    stats.replaceChildren(
      el(
        "div",
        {
          class: `stat main ${stale ? "stale" : ""}`,
          title: "The time between one sample and the next, once the pipeline is full",
        },
        el("span", { class: "muted" }, shown.status === "bound" ? "Period, lower bound" : "Period"),
        el("span", { class: "value" }, period, change || null),
      ),
      figure("throughput", "Throughput", shown.throughput, "Samples finished each second", stale),
      figure(
        "latency",
        "Latency",
        shown.latency ?? data.figures.latency,
        `One sample through an empty chip, from its input to its output${loaded}`,
        !shown.latency || stale,
      ),
      data.figures.energy
        ? figure(
            "energy",
            "Energy a sample",
            shown.energy ?? data.figures.energy,
            shown.about_energy ?? "",
            !shown.energy || stale,
          )
        : "",
      figure("gap", data.gap, shown.gap, data.bound, stale),
      figure("status", shown.interval ?? "Period is", shown.verdict, shown.why, stale),
    );
    sentence.textContent = sentence.title = text;
    sentence.classList.toggle("long", text.length > 200);
    sentence.classList.toggle("refused", Boolean(refused));
    // An edit that is still on its way can be undone too.
    const settled = isSettled(data.version);
    optimise.textContent = board.locks("optimise") ? "Optimise · locked" : "Optimise";
    board.root.classList.toggle("large", data.large);
    optimise.disabled = data.searching || board.locks("optimise");
    Object.assign(undo, {
      disabled: settled && !data.undo,
      title: data.undo ? `Undo: ${data.undo} (Ctrl+Z)` : "Nothing to undo",
    });
    Object.assign(redo, {
      disabled: settled && !data.redo,
      title: data.redo ? `Redo: ${data.redo} (Ctrl+Y)` : "Nothing to redo",
    });
    if (drawn?.data === data && drawn.hint === board.memory.hinted) return;
    drawn = { data, hint: board.memory.hinted };
    lesson.replaceChildren(data.lesson ? lessonCard(data.lesson, board) : "");
    const close = el("button", { class: "button", onclick: () => board.act("dismiss") }, "Dismiss");
    const { text: message, refusal, offer } = data.notice ?? {};
    const accept = () => board.act(offer.sends.name, offer.sends.fixed);
    notice.replaceChildren(
      message
        ? el(
            "div",
            { class: `notice ${refusal ? "refused" : ""}` },
            el("span", { class: "grow", role: refusal ? "alert" : "note" }, message),
            offer && el("button", { class: "button primary", onclick: accept }, offer.label),
            close,
          )
        : "",
    );
  };
}
