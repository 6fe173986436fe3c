// The chip, and beside it what the selected core holds and does.

import { el, listEntry } from "../drawing/dom.js";
import { fitter } from "../drawing/fit.js";
import { counted, formatBytes, formatCount, formatNs, formatShare } from "../drawing/units.js";
import { define } from "../page/component.js";
import { onSelect, select, selected } from "../page/selection.js";
import { Plot } from "./plot.js";

const MOST_LISTED = 300;

export default define(({ root, signal, memory }) => {
  const [picture, side] = [el("div", { class: "grow" }), el("div", { class: "stack core", "aria-live": "polite" })];
  root.classList.add("columns");
  root.append(picture, side);
  const fit = fitter(root, signal);
  let chip, theme, chosen, lit;
  const plot = new Plot(picture, {
    signal,
    memory,
    isChosen: ({ core }) => (lit ? lit.has(core) : core === chosen),
    onPick: ({ core }) => select({ core }),
  });

  const meter = (parts) =>
    el(
      "div",
      { class: "meter" },
      parts.map(([share, colour, title]) => el("i", { style: `width:${100 * share}%;background:${colour}`, title })),
    );
  const section = (noun, items, row) => [
    el("div", { class: "entry" }, el("strong", {}, counted(items.length, noun))),
    ...items.slice(0, MOST_LISTED).map(row),
    items.length > MOST_LISTED && listEntry(`and ${formatCount(items.length - MOST_LISTED)} more`, ""),
  ];

  function show() {
    const { task, core: number, layer } = selected();
    lit = Object.hasOwn(chip.layers, layer) ? new Set(chip.layers[layer]) : null;
    const holder = chip.cores.findIndex((core) => core.tasks.some(([id]) => id === task));
    const busiest = chip.cores.reduce((best, core, at) => (core.shares[0] > chip.cores[best].shares[0] ? at : best), 0);
    chosen = holder >= 0 ? holder : chip.cores[number] ? number : (chip.layers[layer]?.[0] ?? null);
    const core = chip.cores[chosen ?? busiest];
    const held = core.weights.reduce((sum, [, size]) => sum + size, 0);
    const waiting = Math.round(1e6 * core.shares.reduce((rest, share) => rest - share, 1)) / 1e6 || 0;
    const [working, link, memory, queueing, sync] = core.shares;
    const queues = queueing ? `, queues ${formatShare(queueing)}` : "";
    const taskRow = ([id, name, cost]) =>
      listEntry(name, formatNs(cost), {
        class: `entry${id === task ? " on" : ""}`,
        onclick: () => select({ task: id, core: chosen ?? busiest }),
      });
    side.replaceChildren(
      el(
        "div",
        { class: "toolbar" },
        el("strong", {}, `Core ${chosen ?? busiest} · ${core.role}`),
        chosen === null && el("span", { class: "muted" }, "the busiest; click another"),
      ),
      el(
        "div",
        {},
        `Works ${formatShare(working)}, transfers ${formatShare(link + memory + sync)}${queues}, waits ${formatShare(waiting)}`,
      ),
      meter(
        core.shares.map((share, at) => [
          share,
          theme.of(chip.causes[at][1]),
          `${chip.causes[at][0]}: ${formatShare(share)}`,
        ]),
      ),
      el(
        "div",
        {},
        chip.weight_capacity === null
          ? `Holds ${counted(held, chip.weight_unit)}`
          : `Holds ${chip.at_least}${formatCount(held)} of ${counted(chip.weight_capacity, chip.weight_unit)} (${formatShare(core.fill)})`,
      ),
      chip.weight_capacity === null ? "" : meter([[core.fill, theme.muted]]),
      core.local_bytes === null
        ? ""
        : el(
            "div",
            { "data-figure": "local" },
            `Local memory at its fullest: ${formatBytes(core.local_bytes)}`,
            chip.local_capacity ? ` of ${formatBytes(chip.local_capacity)}` : "",
          ),
      chip.local_capacity && !chip.compiled ? meter([[core.local_bytes / chip.local_capacity, theme.muted]]) : "",
      el(
        "div",
        { class: "muted traffic" },
        `A sample: sends ${formatBytes(core.sent_bytes)} and receives ${formatBytes(core.received_bytes)} on links, and moves ${formatBytes(core.memory_bytes)} through the shared memory`,
      ),
      el(
        "div",
        { class: "list grow" },
        chip.compiled ? section("opcode", core.tasks, ([, name, ns]) => listEntry(name, formatNs(ns))) : [],
        section(chip.at_least ? "group size" : chip.compiled ? "array group" : "weight", core.weights, ([name, size]) =>
          listEntry(name, counted(size, chip.weight_unit)),
        ),
        chip.compiled ? [] : section("task", core.tasks, taskRow),
      ),
    );
  }

  onSelect(() => {
    const scroll = side.lastChild?.scrollTop;
    const before = chosen;
    show();
    if (before === chosen) side.lastChild.scrollTop = scroll;
  }, signal);

  return (data, newTheme) => {
    [chip, theme] = [data, newTheme];
    fit(data.heights);
    show();
    plot.update(data.chart, theme);
  };
});
