// The critical cycle: its ring, its causes, and its steps in words. A click selects a step everywhere.

import { el, legendKey } from "../drawing/dom.js";
import { counted, formatCount, formatShare } from "../drawing/units.js";
import { define } from "../page/component.js";
import { onSelect, select, selected } from "../page/selection.js";
import { Plot } from "./plot.js";

const PAGE = 120;
// The spaces within "core 3", "(64 B)" and the closing "23 ns".
const UNBROKEN = /(?<=core) | (?=\w+\)|\S+$)/g;

export default define(({ root, signal, memory }) => {
  const [ring, causes, toolbar] = [
    el("div", { class: "ring-chart" }),
    el("div", { class: "causes" }),
    el("div", { class: "toolbar" }),
  ];
  const list = el("div", { class: "list grow" });
  root.classList.add("columns");
  root.append(ring, causes, el("div", { class: "stack grow" }, toolbar, list));
  let cycle, entries, theme, shown, chosen, alike, listedLayer;

  // Listed by length, a step that recurs has one line.
  const times = (entry) => alike?.get(entry.text).length ?? 1;

  const isChosen = (entry) =>
    chosen
      ? entry === chosen || (alike && entry.text === chosen.text)
      : selected().layer !== null
        ? entry?.layer === selected().layer
        : entry?.task != null && entry.task === selected().task;
  const choose = (entry) => {
    select({
      task: entry.task,
      core: entry.core,
      moment: entry.bar < 0 ? null : { bar: entry.bar, end: entry.end, length: entry.length },
    });
    chosen = entry;
    mark();
  };
  const plot = new Plot(ring, {
    signal,
    memory,
    zooms: false,
    isChosen: ({ item }) => isChosen(entries.get(item)),
    onPick: ({ item }) => {
      const entry = entries.get(item);
      choose(entry);
      if (entry.part !== memory.part || listedLayer !== null) set("part", null);
      const at = shown.findIndex(isChosen);
      while (list.children.length <= at) extend();
      list.scrollTop = list.children[at].offsetTop - list.clientHeight / 2;
    },
  });

  function mark() {
    [...list.children].forEach((row, at) => row.classList.toggle("on", Boolean(isChosen(shown[at]))));
  }

  // Thousands of steps would be slow to lay out at once, so the list grows as it is scrolled.
  function extend() {
    const row = (entry) =>
      el(
        "button",
        { class: `entry${isChosen(entry) ? " on" : ""}`, onclick: () => choose(entry) },
        el("span", { class: "figure muted number" }, formatCount(entry.step + 1)),
        el("i", {
          class: "swatch",
          style: `color:${theme.of(cycle.parts[entry.part][1])}`,
          title: cycle.parts[entry.part][0],
        }),
        el("span", { class: "grow" }, entry.text.replace(UNBROKEN, "\u00a0")),
        times(entry) > 1 && el("span", { class: "figure muted" }, `× ${formatCount(times(entry))}`),
      );
    list.append(...shown.slice(list.children.length, list.children.length + PAGE).map(row));
  }
  list.onscroll = () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && extend();

  function set(name, value) {
    memory[name] = value;
    show();
    list.scrollTop = 0;
  }

  function causeRow([name, colour, share, amount, meaning], part) {
    return el(
      "button",
      {
        class: `entry cause${memory.part === part ? " on" : ""}`,
        title: `${meaning}. Click to list only these steps.`,
        onclick: () => set("part", memory.part === part ? null : part),
      },
      el("span", { class: "grow" }, name),
      el("span", { class: "figure muted" }, amount),
      el("strong", { class: "figure share" }, formatShare(share)),
      el("span", { class: "meter" }, el("i", { style: `width:${100 * share}%;background:${theme.of(colour)}` })),
    );
  }

  function layerRow([name, label, share, amount, shares]) {
    const on = name === selected().layer;
    const piece = (own, part) =>
      el("i", { style: `width:${(100 * own) / cycle.layers[0][2]}%;background:${theme.of(cycle.parts[part][1])}` });
    return el(
      "button",
      {
        class: `entry cause${on ? " on" : ""}`,
        title: "Click to list only its steps.",
        onclick: () => select(on ? {} : { layer: name }),
      },
      el("span", { class: "grow" }, label),
      el("span", { class: "figure muted" }, amount),
      el("strong", { class: "figure share" }, formatShare(share)),
      el("span", { class: "meter" }, shares.map(piece)),
    );
  }

  function show() {
    const { layer } = selected();
    const byLayer = cycle.layers.length > 0 && (memory.byLayer ?? true);
    listedLayer = cycle.layers.some(([name]) => name === layer) ? layer : null;
    if (!cycle.parts[memory.part]?.[2]) memory.part = null;
    const longest = memory.longest ?? cycle.steps > 200;
    shown = [...entries.values()].filter((entry) => memory.part === null || entry.part === memory.part);
    if (listedLayer !== null) shown = shown.filter((entry) => entry.layer === listedLayer);
    const listed = shown.length;
    alike = longest ? Map.groupBy(shown, (entry) => entry.text) : null;
    if (alike)
      shown = [...alike.values()].map(([first]) => first).sort((a, b) => b.length * times(b) - a.length * times(a));
    const order = (text, value) =>
      el("button", { class: "button", "aria-pressed": longest === value, onclick: () => set("longest", value) }, text);
    const count =
      listed < cycle.steps ? `${formatCount(listed)} of ${counted(cycle.steps, "step")}` : counted(cycle.steps, "step");
    toolbar.replaceChildren(
      el("strong", {}, count),
      el(
        "span",
        { class: "grow muted" },
        entries.size < cycle.steps ? "the longest" : shown[0]?.bar >= 0 ? "Click one to find it below" : "",
      ),
      el("span", { class: "choices" }, order("In order", false), order("Longest first", true)),
    );
    const totals = (text, value) =>
      el("button", { class: "button", "aria-pressed": byLayer === value, onclick: () => set("byLayer", value) }, text);
    causes.replaceChildren(
      el(
        "div",
        { class: "toolbar" },
        el("strong", { class: "grow" }, cycle.title),
        cycle.layers.length > 0 && el("span", { class: "choices" }, totals("Layers", true), totals("Causes", false)),
      ),
      el("div", { class: "muted note" }, cycle.note),
      cycle.findings ? el("div", { class: "note" }, cycle.findings) : "",
      ...(byLayer
        ? [
            el(
              "div",
              { class: "legend" },
              cycle.parts.filter((part) => part[2]).map(([name, colour]) => legendKey(name, theme.of(colour))),
            ),
            ...cycle.layers.map(layerRow),
          ]
        : cycle.parts.flatMap((part, at) => (part[2] ? [causeRow(part, at)] : []))),
      el(
        "div",
        { class: "legend" },
        cycle.stage_keys.length > 0 && "Inner ring:",
        cycle.stage_keys.map(([text, colour]) => legendKey(text, theme.of(colour), "line")),
      ),
    );
    list.replaceChildren();
    extend();
  }

  onSelect(() => {
    chosen = null;
    // Choosing one of a layer's steps keeps the list as it is.
    const { layer, task, core } = selected();
    if (layer !== listedLayer && (layer !== null || (task === null && core === null))) show();
    mark();
  }, signal);

  return (data, newTheme) => {
    [cycle, theme, chosen] = [data, newTheme, null];
    entries = new Map(
      data.entries.map(([step, part, length, text, task, core, bar, end, layer]) => [
        step,
        { step, part, length, text, task, core, bar, end, layer },
      ]),
    );
    root.style.height = `${data.height}px`;
    ring.style.width = `${Math.min(data.height, 380)}px`;
    plot.update(data.ring, theme);
    show();
  };
});
