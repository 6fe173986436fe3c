// One line about the chosen task, core, stage or cut, with a control for each edit of it.

import { el, keepChildren } from "../drawing/dom.js";
import { counted, formatBytes, formatNs } from "../drawing/units.js";
import { typedField } from "../page/fields.js";
import { isSettled, onOutbox } from "../page/outbox.js";
import { select, selected } from "../page/selection.js";
import { stageEdges } from "./board_geometry.js";
import { budgetButton, describeStage } from "./board_picture.js";

const about = (text) => el("span", { class: "muted grow about", title: text }, text);
function button(board, text, name, values, pressed) {
  const [disabled, onclick] = [board.locks(name) ? "" : null, () => board.act(name, values())];
  return el("button", { class: "button", "data-focus": text, "aria-pressed": pressed, disabled, onclick }, text);
}

function taskControls(board, position, fields) {
  const { picture, layers, revision } = board.data;
  const task = picture.tasks[position];
  const node = picture.nodes.findLast((candidate) => candidate.first <= position);
  const members = picture.tasks.slice(node.first, node.first + node.count);
  // A task's fields outlive redraws, so that what is typed in them stays.
  const number = (label, value, most, name, values, least = 0) => {
    if (!fields.has(label)) {
      const field = typedField({ type: "number", required: "", "data-focus": label }, (typed) =>
        board.act(name, values(typed)),
      );
      fields.set(label, { ...field, node: el("label", {}, label, field.input) });
      field.show(value);
    }
    const { input, node } = fields.get(label);
    Object.assign(input, { min: least, max: most, disabled: board.locks(name) });
    input.style.width = `${Math.max(String(value).length, 2) + 3}ch`;
    // A value that cannot be sent is left behind with the design that it was typed for.
    if (!input.checkValidity() && revision !== fields.get(label).revision && !input.matches(":focus"))
      fields.get(label).reset();
    Object.assign(fields.get(label), { latest: value, revision });
    return node;
  };
  // A second click before the answer takes the first back.
  let { pinned } = task;
  const pin = () => {
    pinned = !pinned;
    return { task: task.id, pinned };
  };
  const onchange = ({ target }) => select({ task: members[target.value].id, core: members[target.value].core });
  const options = members.map((member, at) =>
    el("option", { value: at, selected: member === task ? "" : null }, member.name),
  );
  const [copies, most] = (Object.hasOwn(layers, task.layer) && layers[task.layer]) || [];
  const startsStage = picture.nodes[picture.bands[node.stage].first].first === position;
  return [
    members.length > 1
      ? el("select", { "aria-label": "Task", "data-focus": "task", onchange }, options)
      : el("b", { class: "about" }, task.name),
    number("Stage", node.stage, picture.bands.length - 1, "move_task", (stage) => ({ task: task.id, stage })),
    number("Core", task.core, picture.cores - 1, "move_task", (core) => ({ task: task.id, core })),
    number("Cost, ns", task.cost_ns, 1e15, "set_cost", (cost) => ({ task: task.id, cost })),
    most > 1 && number("Copies", copies, most, "set_copies", (count) => ({ layer: task.layer, count }), 1),
    button(board, "Pin", "set_pinned", pin, task.pinned),
    !startsStage && button(board, "Cut before", "add_cut", () => ({ before: task.id })),
    about(task.pinned ? "Packing and the search leave it on this core." : "Type a number and press Enter."),
  ];
}

function stageControls(board, stage) {
  const [title, ...facts] = describeStage(stage, board.data);
  return [
    el("b", {}, title),
    budgetButton(board, stage, -1, "line"),
    budgetButton(board, stage, 1, "line"),
    about(`It ${facts.join(", ")}. The + and − keys change its cores.`),
  ];
}

function cutControls(board, cut) {
  const { nodes, cut_bytes: sizes } = board.data.picture;
  const before = nodes[stageEdges({ data: board.data })[cut + 1]].name;
  return [
    el("b", {}, `Cut ${cut}`),
    button(board, "Remove cut", "remove_cut", () => ({ cut })),
    about(
      `Before ${before}; ${formatBytes(sizes[cut])} cross it. Drag it, or press ← and → to try, Enter to apply, Esc to cancel and Delete to remove.`,
    ),
  ];
}

function coreLine({ tasks }, core) {
  const own = tasks.filter((task) => task.core === core);
  const work = formatNs(own.reduce((sum, task) => sum + task.cost_ns, 0));
  return [
    el("b", {}, `Core ${core}`),
    about(
      own.length
        ? `${counted(own.length, "task")}, ${work} of work: ${own.map((task) => task.name).join(", ")}`
        : "It has no tasks.",
    ),
  ];
}

function advice({ nodes, bands, spare }) {
  const first =
    bands.length > 1
      ? "Drag a cut ‹ › sideways, and watch the period and the bars."
      : "One stage does everything: point along the row of cuts to see what one would cost.";
  return [
    nodes.length > bands.length && el("b", { class: "advice" }, first),
    about(`Click a task, stage or cut to edit it.${spare ? ` ${counted(spare, "core")} spare.` : ""}`),
  ];
}

export function inspector(root, board) {
  const fields = new Map();
  let shown;
  // An answer to an earlier command would take back what has been typed since.
  const showValues = () => {
    if (isSettled(board.data.version)) for (const { show, latest } of fields.values()) show(latest);
  };
  onOutbox("change", showValues, board.signal);
  return () => {
    const { picture } = board.data;
    const { task, core, layer } = selected();
    const { stage, cut } = board.focus ?? {};
    const position = picture.tasks.findIndex((candidate) =>
      task === null ? layer !== null && candidate.layer === layer : candidate.id === task,
    );
    const subject = [board.data.document, task ?? layer, stage, cut].join();
    if (subject !== shown) {
      const left = [...fields.values()];
      fields.clear();
      shown = subject;
      for (const field of left) field.flush();
    }
    let parts;
    if (stage < picture.bands.length) parts = stageControls(board, stage);
    else if (cut < picture.cut_bytes.length) parts = cutControls(board, cut);
    else if (position >= 0) parts = taskControls(board, position, fields);
    else if (core !== null && core < picture.cores) parts = coreLine(picture, core);
    else parts = advice(picture);
    keepChildren(root, parts.filter(Boolean));
    showValues();
  };
}
