// The timeline: its controls, its zoom, and what clicks and the shared selection do to it.

import { clamp, el } from "../drawing/dom.js";
import { fitter } from "../drawing/fit.js";
import { gestures } from "../drawing/gestures.js";
import { Surface } from "../drawing/surface.js";
import { tooltip } from "../drawing/tooltip.js";
import { define } from "../page/component.js";
import { onSelect, select, selected } from "../page/selection.js";
import { nextBar } from "./timeline_cursor.js";
import { Detail } from "./timeline_detail.js";
import { drawTimeline, measureGutter } from "./timeline_draw.js";
import { Frame, groupsOf } from "./timeline_frame.js";
import { lookOf } from "./timeline_look.js";
import { fillToolbar, HELP } from "./timeline_toolbar.js";
import { chainList, chainOf, isWait, legendOf, tipOf } from "./timeline_words.js";

const PLAY_MS = 9000;

class TimelineView {
  constructor({ root, send, signal, memory }) {
    // What outlasts edits and changes of tab. `ranges` holds the zoom of each phase, unless it fits.
    this.kept = memory.kept ??= {
      ranges: {},
      lengths: {},
      scroll: 0,
      tall: false,
      colouring: null,
      rows: null,
      overlay: true,
    };
    Object.assign(this, { root, send, signal, chain: [], focus: [], cursor: -1, until: Infinity });
    this.toolbar = el("div", { class: "toolbar" });
    this.legend = el("div", { class: "legend" });
    this.canvas = el("canvas", { tabindex: 0, role: "img" });
    this.halo = el("div", { class: "halo", hidden: "" });
    this.side = el("div", { class: "chain stack", hidden: "", "aria-live": "polite" });
    const sheet = el("div", { class: "sheet" }, this.canvas, this.halo);
    root.classList.add("stack");
    root.append(this.toolbar, el("div", { class: "body" }, sheet, this.side), this.legend);
    this.tip = tooltip(root);
    this.detail = new Detail(this);
    this.setHeights = fitter(root, signal);
    this.surface = new Surface(this.canvas, (...size) => this.paint(...size), signal);
    const bound = Object.fromEntries(
      ["zoom", "pan", "fit", "hover", "leave", "click", "step", "enter"].map((name) => [name, this[name].bind(this)]),
    );
    gestures(this.surface, { ...bound, keys: { escape: () => this.choose(-1), " ": () => this.play() } }, signal);
    onSelect(() => this.followSelection(true), signal);
  }

  update(data, theme) {
    Object.assign(this, { data, theme });
    const timeline = this.rows === "layer" ? data.by_layer : data.timeline;
    Object.assign(this, { timeline, groups: groupsOf(timeline.rows), until: Infinity });
    this.gutter = measureGutter(this.surface.context, timeline.rows, theme);
    this.forgetForeignZoom();
    this.busy = new Set(timeline.bars.row);
    this.canvas.setAttribute("aria-label", `${timeline.title}. ${HELP}`);
    this.leave();
    this.showChain([]);
    this.focus = data.chosen;
    this.showControls();
    this.followSelection(false);
    this.surface.now();
    if (this.wantsPlay && data.phase === "fill") this.play();
  }

  /** An edit keeps the zoom, but a file on quite another scale would open on a meaningless sliver. */
  forgetForeignZoom() {
    const { phase } = this.data;
    const length = this.timeline.window[1] - this.timeline.window[0];
    if (Math.abs(Math.log10(length / this.kept.lengths[phase])) > 1) this.kept.ranges[phase] = null;
    this.kept.lengths[phase] = length;
  }

  get range() {
    const { window, extent } = this.timeline;
    const [low, high] = extent ?? window;
    const [start, end] = this.kept.ranges[this.data.phase] ?? window;
    const length = Math.min(end - start, high - low) || 1;
    const from = clamp(start, low, high - length);
    return [from, from + length];
  }

  set range(range) {
    this.kept.ranges[this.data.phase] = range;
    this.surface.soon();
  }

  paint(context, width, height) {
    if (!this.timeline) return;
    const [start, end] = this.range;
    const { scroll, tall, overlay } = this.kept;
    const frame = (this.frame = new Frame(
      this.timeline,
      this.groups,
      { start, end, scroll, tall },
      width,
      height,
      this.gutter,
    ));
    this.root.classList.toggle("crowded", frame.crowded || tall);
    const { chain, focus, until, busy } = this;
    const look = lookOf(this.timeline, this.data, this.theme, this.colouring, chain.length ? chain : this.data.chosen);
    const chosen = { core: this.chosenCore(), layer: this.chosenLayer() };
    const { most_arrows: mostArrows } = this.data;
    drawTimeline(context, frame, this.theme, { look, chain, focus, until, busy, overlay, chosen, mostArrows });
    this.canvas.frame = frame;
    this.detail.follow();
  }

  /** A selected task takes its core along when an edit moves it. */
  chosenCore() {
    const { bars, rows, tasks } = this.timeline;
    const { task, core, layer } = selected();
    const number = tasks.indexOf(task);
    return number < 0 || layer !== null ? core : rows[bars.row[bars.task.indexOf(number)]]?.[3];
  }

  /** The selected layer, or that of the selected task. */
  chosenLayer() {
    const { bars, layers, tasks } = this.data.timeline;
    const { task, layer } = selected();
    if (layer !== null || task === null || !layers.length) return layer;
    return layers[bars.layer[bars.task.indexOf(tasks.indexOf(task))]]?.[0];
  }

  /** Whether a row is a "core" or a "layer". */
  get rows() {
    return this.data.by_layer ? (this.kept.rows ?? (this.data.large ? "layer" : "core")) : "core";
  }

  setRows(rows) {
    Object.assign(this.kept, { rows, scroll: 0 });
    this.cursor = -1;
    this.update(this.data, this.theme);
  }

  get colourings() {
    return this.data.colourings.filter((name) => name !== "layer" || this.rows === "core");
  }

  get colouring() {
    const usual = this.data.large && this.rows === "core" ? "layer" : "kind";
    return [this.kept.colouring, usual, "kind"].find((name) => this.colourings.includes(name));
  }

  showControls() {
    const { data, kept, timeline } = this;
    const wanted = kept.tall ? Math.min(innerHeight - 140, 100 + 19 * timeline.rows.length) : 0;
    this.setHeights(data.heights.map((height) => Math.max(height, wanted)));
    fillToolbar(this);
    const overlaid = kept.overlay && timeline.bars.marked.includes(1);
    const keys = legendOf(timeline, this.theme, this.colouring, data, overlaid);
    this.legend.replaceChildren(...keys, el("span", {}, timeline.note));
  }

  set(name, value) {
    this.kept[name] = value;
    this.showControls();
    this.surface.soon();
  }

  zoom(factor, x) {
    const [start, end] = this.range;
    const share = clamp((x - this.frame.left) / (this.frame.right - this.frame.left), 0, 1);
    const length = Math.max((end - start) / factor, Math.min(4, end - start));
    const from = start + share * (end - start - length);
    const [low, high] = this.timeline.extent ?? this.timeline.window;
    if (factor < 1 && end - start >= (high - low) * 0.9999) return false;
    this.range = [from, from + length];
    return true;
  }

  pan(dx, dy) {
    const [start, end] = this.range;
    const shift = (dx * (end - start)) / (this.frame.right - this.frame.left);
    this.kept.scroll = clamp(Math.min(this.kept.scroll, this.frame.overflow) - dy, 0, this.frame.overflow);
    if (dx) this.range = [start - shift, end - shift];
    this.surface.soon();
  }

  fit() {
    this.range = null;
  }

  /** The bar at a point, or the arrow if that is easier to mean. */
  under(x, y) {
    const { bars, styles } = this.timeline;
    const bar = this.frame.barAt(x, y);
    const arrow = bar >= 0 && styles[bars.style[bar]][2] === "flag" ? -1 : this.frame.arrowAt(x, y);
    return { bar: arrow < 0 ? bar : -1, arrow };
  }

  hover(event, x, y) {
    if (!this.frame) return;
    const { rows, texts, arrows } = this.timeline;
    const { bar, arrow } = this.under(x, y);
    const row = x < this.frame.left ? rows[this.frame.rowAt(y)] : null;
    const aboutRow = row && [[row[0], row[1]].filter(Boolean).join(" · "), row[4]].filter(Boolean).join("\n");
    this.tip.show(event, bar >= 0 ? tipOf(this.timeline, bar) : arrow >= 0 ? texts[arrows.text[arrow]] : aboutRow);
    this.canvas.style.cursor = bar >= 0 || arrow >= 0 || (row?.[3] ?? row?.[5]) != null ? "pointer" : "grab";
    this.outline(bar);
  }

  outline(bar) {
    this.halo.hidden = bar < 0;
    if (bar < 0) return;
    const [left, top, width, height] = this.frame.box(bar);
    this.halo.style.cssText = `left:${left - 1}px;top:${top - 1}px;width:${width + 2}px;height:${height + 2}px`;
  }

  leave() {
    this.tip.hide();
    this.halo.hidden = true;
  }

  click(x, y) {
    const { bar, arrow } = this.under(x, y);
    this.leave();
    if (x >= this.frame.left) return this.choose(arrow >= 0 ? this.timeline.arrows.target[arrow] : bar);
    this.showChain([]);
    const row = this.timeline.rows[this.frame.rowAt(y)];
    select({ core: row?.[3] ?? null, layer: row?.[5] ?? null });
  }

  step(dx, dy) {
    const { bars } = this.timeline;
    const [start, end] = this.range;
    const bar = (this.cursor = nextBar(this.timeline, this.range, this.cursor, dx, dy));
    if (bar < 0) return;
    if (bars.end[bar] <= start || bars.start[bar] >= end)
      this.range = [start, end].map((time) => time + bars.start[bar] - (start + end) / 2);
    this.scrollTo(bars.row[bar]);
    this.surface.now();
    this.outline(bar);
    const [left, top, width, height] = this.frame.box(bar);
    this.tip.showAt(this.canvas, left + width / 2, top + height / 2, tipOf(this.timeline, bar));
  }

  enter() {
    if (this.cursor >= 0) this.choose(this.cursor);
  }

  choose(bar) {
    if (bar >= 0) this.cursor = bar;
    const { bars, rows, tasks, layers } = this.timeline;
    if (this.rows === "layer") return select({ layer: layers[bars.layer[bar]]?.[0] ?? null });
    const waits = bar >= 0 && isWait(this.timeline, bar);
    select(bar < 0 ? {} : { task: waits ? null : (tasks[bars.task[bar]] ?? null), core: rows[bars.row[bar]][3] });
    this.showChain(waits && bars.parent[bar] >= 0 ? chainOf(this.timeline, bar) : []);
    this.focus = bar < 0 ? this.data.chosen : [bar];
    if (this.data.reports_clicks && bar >= 0) this.send("click", bar);
  }

  showChain(chain) {
    Object.assign(this, { chain, focus: chain.slice(0, 1) });
    this.side.hidden = !chain.length;
    const close = () => this.choose(-1);
    this.side.replaceChildren(
      ...(chain.length ? chainList(this.timeline, this.theme, chain, (bar) => this.reveal(bar), close) : []),
    );
    this.surface.soon();
  }

  followSelection(fresh) {
    if (!this.timeline) return;
    const { moment, core, layer } = selected();
    // A step of the critical cycle is a core's.
    if (moment && fresh && this.rows === "layer") this.setRows("core");
    const { bars, rows } = this.timeline;
    if (fresh) this.showChain([]);
    if (moment && this.data.zoom && this.data.phase !== "fill") return this.detail.seek(moment, core, fresh);
    // A moment of another trace, as after an edit, matches no bar.
    if (moment && bars.end[moment.bar] === moment.end && this.data.phase !== "fill" && this.rows === "core") {
      this.focus = [moment.bar];
      if (this.kept.moment !== moment) this.reveal(moment.bar);
      if (fresh) this.root.scrollIntoView({ block: "nearest", behavior: "smooth" });
      this.kept.moment = moment;
    } else if (fresh && core != null) this.scrollTo(rows.findIndex((row) => row[3] === core));
    else if (fresh && layer !== null) this.scrollTo(rows.findIndex((row) => row[5] === layer));
  }

  scrollTo(row) {
    const { frame } = this;
    if (frame && row >= 0 && !frame.shows(row))
      this.kept.scroll = frame.scroll + frame.middle(row) - (frame.top + frame.bottom) / 2;
  }

  /** Bring a bar to the middle, wide enough to see and narrow enough to have neighbours. */
  reveal(bar) {
    const { bars } = this.timeline;
    const length = Math.max(bars.end[bar] - bars.start[bar], 1);
    const half = clamp(this.range[1] - this.range[0], 2 * length, 30 * length) / 2;
    const middle = (bars.start[bar] + bars.end[bar]) / 2;
    this.range = [middle - half, middle + half];
    this.focus = [bar];
    this.surface.now();
    this.scrollTo(bars.row[bar]);
    this.surface.soon();
  }

  /** Sweep a playhead across the view. From the steady state, first go back to the fill. */
  play() {
    const playing = this.until < Infinity;
    this.wantsPlay = !playing && this.data.phase === "steady";
    if (this.wantsPlay) {
      this.kept.colouring = "sample";
      this.kept.ranges.fill = null;
      return this.send("phase", "fill");
    }
    const began = (this.began = performance.now());
    const advance = () => {
      if (this.signal.aborted || this.began !== began) return;
      const [start, end] = this.range;
      const share = (performance.now() - began) / PLAY_MS;
      if (this.until < Infinity) this.until = share < 1 ? start + share * (end - start) : Infinity;
      this.surface.now();
      if (this.until < Infinity) requestAnimationFrame(advance);
      else this.showControls();
    };
    this.until = playing ? Infinity : this.range[0];
    this.showControls();
    advance();
  }
}

export default define((host) => {
  const view = new TimelineView(host);
  return (data, theme) => view.update(data, theme);
});
