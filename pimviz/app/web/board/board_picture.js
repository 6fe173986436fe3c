// The stages as bands: each one's cores, weights and time, around the graph.

import { el, svg } from "../drawing/dom.js";
import { faded, textOn } from "../drawing/theme.js";
import { counted, formatCount, formatNs, formatShare } from "../drawing/units.js";
import { stageEdges } from "./board_geometry.js";
import { taskGraph } from "./board_graph.js";

const held = ({ weight, capacity }, { weight_unit: unit }) =>
  capacity === null
    ? weight
      ? counted(weight, unit)
      : "none"
    : `${formatCount(weight)} of ${counted(capacity, unit)}`;

export function describeStage(stage, { picture }) {
  const band = picture.bands[stage];
  return [
    `Stage ${stage}: ${counted(band.tasks, "task")} on ${counted(band.cores, "core")}`,
    `needs at least ${formatNs(band.bound_ns)} a sample, if no other stage holds it up`,
    `holds ${held(band, picture)}`,
    `has ${formatShare(band.critical)} of the critical cycle`,
  ];
}

export function budgetButton(board, stage, step, place) {
  const cores = board.data.picture.bands[stage].cores + step;
  const label = `${step > 0 ? "Add a core to" : "Take a core from"} stage ${stage}`;
  const onclick = () => board.act("add_cores", { stage, count: step });
  return el(
    "button",
    {
      class: "step",
      "aria-label": label,
      title: label,
      "data-focus": `${place} ${label}`,
      disabled: cores < 1 || board.locks("add_cores") ? "" : null,
      onclick,
    },
    step > 0 ? "+" : "−",
  );
}

function heading(board, stage, left, width, cores) {
  const { picture } = board.data;
  const band = picture.bands[stage];
  const colour = board.theme.of(band.colour);
  const moving = board.hold && board.hold.boundary !== board.hold.origin && [0, 1].includes(stage - board.hold.cut);
  const onkeydown = ({ key }) => {
    const step = { "+": 1, "=": 1, "-": -1 }[key];
    if (step) board.act("add_cores", { stage, count: step });
  };
  const name = el(
    "button",
    {
      class: "name",
      style: `background:${colour};color:${textOn(colour)}`,
      "aria-label": `Stage ${stage}`,
      "data-focus": `stage ${stage}`,
      onclick: () => board.choose({ stage }),
      onkeydown,
    },
    width > 58 ? `Stage ${stage}` : width > 13 ? stage : "",
  );
  const count = el("span", { "data-cores": stage }, width > 104 ? counted(cores, "core") : width > 11 ? cores : "");
  const budget =
    width > 56 ? [budgetButton(board, stage, -1, "band"), count, budgetButton(board, stage, 1, "band")] : [count];
  const amount = width > 170 ? held(band, picture) : width > 30 && band.capacity !== null ? formatShare(band.fill) : "";
  const fill = `background:linear-gradient(90deg,${faded(colour, 0.45)} ${100 * band.fill}%,var(--faint) 0)`;
  const onpointermove = (event) => board.hold || board.tip.show(event, describeStage(stage, board.data).join("\n"));
  return el(
    "div",
    {
      class: `band ${width < 26 ? "tight" : ""}`,
      style: `left:${left}px;width:${width}px`,
      onpointermove,
      onpointerleave: board.tip.hide,
    },
    name,
    el("div", { class: "budget" }, budget),
    el("div", { class: `fullness ${moving ? "stale" : ""}`, style: fill }, amount),
  );
}

/** A bar for the least time that each stage needs, under a line at the period. */
function timeBars(board, edges, times, period) {
  const { place, theme, data } = board;
  const { time: top, end } = place.rows;
  const y = (ns) => end - ((end - top - 3) * ns) / (Math.max(period.period_ns, data.figures.period_ns, ...times) || 1);
  const limiting = data.picture.bands.filter((band) => band.limits);
  const alone = limiting.length === 1 && limiting[0].critical >= 0.5;
  const marks = data.picture.bands.flatMap((band, stage) => {
    const [left, width] = [place.edge(edges[stage]) + 2, Math.max(place.edge(edges[stage + 1] - edges[stage]) - 4, 1)];
    const limits = !board.hold && band.limits;
    const colour = theme.of(band.colour);
    const onpointermove = (event) => board.hold || board.tip.show(event, describeStage(stage, data).join("\n"));
    const bar = svg("rect", {
      x: left,
      width,
      y: y(times[stage]),
      height: end - y(times[stage]),
      rx: 2,
      fill: faded(colour, limits ? 1 : 0.4),
      onpointermove,
      onpointerleave: board.tip.hide,
    });
    // A stage that sets the period alone fills it: what its bar leaves over is spent waiting.
    const waits = limits && alone && times[stage] < 0.97 * period.period_ns;
    const rest = {
      x: left,
      width,
      y: y(period.period_ns),
      height: y(times[stage]) - y(period.period_ns),
      fill: faded(colour, 0.3),
    };
    const role = !alone ? " · on the critical cycle" : waits ? " · waiting fills the period" : " · sets the period";
    const fitting = limits && [role, " · critical"].find((words) => width > 6 * (words.length + 11));
    const text = `≥ ${formatNs(times[stage])}${fitting || ""}`;
    const inside = end - y(times[stage]) > 18;
    const label = {
      x: left + width / 2,
      y: (inside ? end : y(times[stage])) - 5,
      class: limits ? "strong" : "",
      style: limits && inside ? `fill:${textOn(colour)}` : null,
    };
    return [waits && svg("rect", rest), bar, width > text.length * 5.2 && svg("text", label, text)];
  });
  const level = y(period.period_ns);
  return {
    level,
    marks: [...marks.filter(Boolean), svg("line", { class: "period", x2: place.width, y1: level, y2: level })],
  };
}

export function stagePicture(gutter, board) {
  const [backs, times] = [svg("g"), svg("g")];
  const canvas = svg("svg", { role: "group", "aria-label": "The task graph in stages" }, backs, times);
  const headings = el("div");
  board.sheet.append(headings, canvas);
  const graph = taskGraph(canvas, board);

  const drawStages = () => {
    const { place, theme, data, hold } = board;
    const { rows } = place;
    const { bands } = data.picture;
    const edges = stageEdges(board);
    const preview = hold && hold.boundary !== hold.origin ? hold.answer() : {};
    const spans = bands.map((_, stage) => [
      place.edge(edges[stage]) + 1,
      place.edge(edges[stage + 1] - edges[stage]) - 2,
    ]);
    const back = ([x, width], stage) =>
      svg("rect", {
        x,
        width,
        height: rows.end,
        rx: 4,
        fill: faded(theme.of(bands[stage].colour), theme.dark ? 0.1 : 0.08),
      });
    backs.replaceChildren(...spans.map(back));
    headings.replaceChildren(
      ...spans.map((span, stage) => heading(board, stage, ...span, preview.budgets?.[stage] ?? bands[stage].cores)),
    );
    const { level, marks } = timeBars(
      board,
      edges,
      preview.stage_ns ?? bands.map((band) => band.bound_ns),
      preview.figures ?? data.figures,
    );
    times.replaceChildren(...marks);
    times.classList.toggle("stale", Boolean(hold) && hold.boundary !== hold.origin && !preview.stage_ns);
    canvas.classList.toggle("moving", Boolean(hold) && hold.boundary !== hold.origin);
    graph.colour(edges);
    const labels = [
      ["stage", rows.stage + 9],
      ["cores", rows.cores + 10],
      ["weights", rows.weights + 6],
      [`${data.picture.grouping}s`, (rows.graph + rows.cuts) / 2],
      ["cuts", rows.cuts + 9],
      ["period", level],
      level < rows.end - 20 && ["least time", rows.end - 8],
    ].filter(Boolean);
    gutter.replaceChildren(...labels.map(([text, top]) => el("span", { style: `top:${top}px` }, text)));
  };

  const draw = () => {
    const { width, rows } = board.place;
    board.sheet.style.cssText = `width:${width}px;height:${rows.end}px`;
    graph.draw();
    drawStages();
    graph.showSelection(false);
  };
  return { draw, drawStages, showSelection: graph.showSelection };
}
