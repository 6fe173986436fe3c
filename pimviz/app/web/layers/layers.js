// The layers as a table of small bars, beside the mapping of the chosen one.

import { el, legendKey } from "../drawing/dom.js";
import { fitter } from "../drawing/fit.js";
import { abbreviated } from "../drawing/labels.js";
import { define } from "../page/component.js";
import { onSelect, select, selected } from "../page/selection.js";
import { mappingEditor } from "./layers_editor.js";

export default define((host) => {
  const { root, signal, memory } = host;
  memory.sort ??= { key: "critical", down: true };
  const [head, body, legend, side] = [
    el("tr"),
    el("tbody"),
    el("div", { class: "legend" }),
    el("div", { class: "stack editor" }),
  ];
  const list = el("div", { class: "list grow" }, el("table", {}, el("thead", {}, head), body));
  root.classList.add("columns");
  root.append(el("div", { class: "stack grow" }, list, legend), side);
  const fit = fitter(root, signal);
  const editor = mappingEditor(side, host);
  let data, theme, nameRoom;

  /** The selected layer, or that of the selected task, or else the one that the headline names. */
  const chosen = () => {
    const { layer, task } = selected();
    const own = data.rows.find((row) => (layer === null ? row.tasks.includes(task) : row.name === layer));
    return own ?? data.rows.find((row) => row.name === data.leader);
  };

  const heading = ({ key, text, about, bar }) => {
    const { sort } = memory;
    const onclick = () => {
      memory.sort = { key, down: sort.key === key ? !sort.down : bar };
      list.scrollTop = 0;
      draw(false);
      head.querySelector(`[data-key=${key}]`).focus();
    };
    const order = sort.key !== key ? null : sort.down ? "descending" : "ascending";
    return el(
      "th",
      { class: `${key} ${bar ? "number" : ""}`, "aria-sort": order },
      el("button", { "data-key": key, title: about, onclick }, text),
    );
  };

  const cell = (row, { key, bar, most }) => {
    const [value, text] = row.cells[key];
    if (key === "layer") {
      const stage = el("i", { class: "swatch", style: `color:${theme.of(row.colour)}` });
      return el(
        "td",
        { title: `${row.name}\n${row.about}` },
        el("span", { class: "key" }, stage, el("span", {}, abbreviated(text, nameRoom))),
      );
    }
    if (!bar) return el("td", { class: "muted", title: text }, text);
    const pieces =
      key === "critical"
        ? row.critical.map((share, at) => [share, theme.of(data.causes[at][1])])
        : [[value ?? 0, theme.muted]];
    const meter = pieces
      .filter(([size]) => size)
      .map(([size, colour]) => el("i", { style: `width:${(100 * size) / most}%;background:${colour}` }));
    return el("td", { class: "number" }, text, el("span", { class: `meter ${key}` }, meter));
  };

  const onkeydown = (event) => {
    const next = { ArrowDown: "nextSibling", ArrowUp: "previousSibling" }[event.key];
    const line = next ? event.currentTarget[next] : ["Enter", " "].includes(event.key) && event.currentTarget;
    if (event.key === "Escape") select({});
    if (!line) return;
    event.preventDefault();
    line.click();
    line.focus();
  };

  function draw(reveal) {
    const { key, down } = data.columns.some((column) => column.key === memory.sort.key)
      ? memory.sort
      : { key: "layer" };
    const sorted = data.rows.toSorted((a, b) => ((a.cells[key][0] ?? -1) - (b.cells[key][0] ?? -1)) * (down ? -1 : 1));
    const focused = body.contains(root.getRootNode().activeElement);
    const line = (row) =>
      el(
        "tr",
        { "data-layer": row.name, onclick: () => select({ layer: row.name }), onkeydown },
        data.columns.map((column) => cell(row, column)),
      );
    // The names take the room that short mappings leave.
    const plain = data.rows.every((row) => (row.cells.mapping?.[1] ?? "").length < 10);
    list.classList.toggle("plain", plain);
    nameRoom = plain ? 24 : 17;
    head.replaceChildren(...data.columns.map(heading));
    body.replaceChildren(...sorted.map(line));
    const causes = data.causes.filter((_, at) => data.rows.some((row) => row.critical[at]));
    legend.replaceChildren(
      "Critical:",
      ...causes.map(([name, colour]) => legendKey(name, theme.of(colour))),
      el("span", {}, data.note),
    );
    mark(reveal);
    if (focused) body.querySelector(".on").focus({ preventScroll: true });
  }

  function mark(reveal) {
    const row = chosen();
    for (const line of body.children) {
      const on = line.dataset.layer === row.name;
      line.classList.toggle("on", on);
      line.tabIndex = on ? 0 : -1;
      if (!on || !reveal) continue;
      const top = line.offsetTop - list.scrollTop;
      if (top < head.offsetHeight || top + line.offsetHeight > list.clientHeight)
        list.scrollTop = line.offsetTop - list.clientHeight / 2;
    }
    editor(row, data, theme);
  }

  onSelect(() => data && mark(true), signal);
  return (newData, newTheme) => {
    // After an edit the list stays where it is, so that the layer which now leads is in view.
    const opened = data?.document !== newData.document;
    [data, theme] = [newData, newTheme];
    fit(data.heights);
    draw(opened);
  };
});
