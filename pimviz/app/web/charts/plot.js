// A pimviz.views.chart.Chart on a canvas, with zoom, tips and the shared selection.
import { clamp, el, legendKey } from "../drawing/dom.js";
import { gestures, KEYS_HELP } from "../drawing/gestures.js";
import { clipTo, Surface, stroke, write } from "../drawing/surface.js";
import { tooltip } from "../drawing/tooltip.js";
import { ticks } from "../drawing/units.js";
import { onSelect, select, selected } from "../page/selection.js";
import { MARKS, outline } from "./plot_marks.js";

const WHOLE = { scale: 1, x: 0.5, y: 0.5 };
const REACH = 8;

export class Plot {
  /** `onPick(pick)` hears of clicks on marks. Unless `isChosen(pick)` is given, a click also selects. */
  constructor(parent, { signal, memory, onPick, isChosen, zooms = true }) {
    Object.assign(this, { memory, isChosen: isChosen ?? isSelected });
    memory.zoom ??= WHOLE;
    this.title = el("strong");
    this.legend = el("div", { class: "legend", style: "flex:1 1 0;min-width:min-content" });
    this.note = el("div", { class: "muted note" });
    this.canvas = el("canvas", { tabindex: 0, role: "img" });
    const fit = () => this.show(WHOLE);
    this.fitButton = el("button", { class: "button fit", onclick: fit, title: "Show everything (F)" }, "Fit");
    this.heading = el("div", { class: "toolbar", style: "flex-wrap:wrap;row-gap:0" }, this.title, this.legend);
    parent.append(
      el("div", { class: "plot" }, this.heading, el("div", { class: "sheet" }, this.canvas, this.fitButton), this.note),
    );
    this.surface = new Surface(this.canvas, (...size) => this.paint(...size), signal);
    const tip = tooltip(parent);
    onSelect(() => this.surface.soon(), signal);
    const hover = (event, x, y) => {
      const mark = this.markAt(x, y, "tip");
      tip.show(event, mark?.tip);
      this.canvas.style.cursor = mark?.pick ? "pointer" : "";
    };
    const choose = (pick) => {
      if (!isChosen && pick?.item == null)
        select({ task: pick?.task ?? null, core: pick?.core ?? null, layer: pick?.layer ?? null });
      if (pick) onPick?.(pick);
    };
    const zoom = (...how) => zooms && this.zoom(...how);
    const click = (x, y) => choose(this.markAt(x, y, "pick")?.pick);
    const step = (dx, dy) => {
      const mark = this.step(dx, dy);
      if (mark) tip.showAt(this.canvas, ...this.view.at(...middleOf(mark)), mark.tip);
    };
    const enter = () => this.cursor && choose(this.cursor.pick);
    gestures(
      this.surface,
      { zoom, pan: (...by) => this.pan(...by), fit, hover, leave: tip.hide, click, step, enter },
      signal,
    );
    this.canvas.onblur = () => {
      this.cursor = null;
      this.surface.soon();
    };
  }

  update(chart, theme) {
    Object.assign(this, { chart, theme });
    const item = this.cursor?.pick?.item;
    this.cursor = item == null ? null : chart.marks.find((mark) => mark.pick?.item === item);
    this.title.textContent = chart.title;
    this.canvas.setAttribute("aria-label", `${chart.title}. ${chart.note} ${KEYS_HELP}`);
    this.note.textContent = chart.note;
    this.legend.replaceChildren(
      ...chart.legend.map(([text, colour, shape]) => legendKey(text, theme.of(colour), shape)),
    );
    this.surface.now();
  }

  /** `x` and `y` are the middle of the view, as shares of the whole chart. */
  show({ scale, x, y }) {
    const half = 0.5 / scale;
    this.memory.zoom = { scale, x: clamp(x, half, 1 - half), y: clamp(y, half, 1 - half) };
    this.surface.soon();
  }

  zoom(factor, x, y) {
    const { zoom } = this.memory;
    const scale = clamp(zoom.scale * factor, 1, 200);
    const { middle, size } = this.frame;
    const shift = 1 / zoom.scale - 1 / scale;
    this.show({
      scale,
      x: zoom.x + ((x - middle[0]) / size[0]) * shift,
      y: zoom.y - ((y - middle[1]) / size[1]) * shift,
    });
    return scale !== zoom.scale;
  }

  pan(dx, dy) {
    const { scale, x, y } = this.memory.zoom;
    this.show({ scale, x: x - dx / this.frame.size[0] / scale, y: y + dy / this.frame.size[1] / scale });
  }

  /** Left and right visit every mark, column by column. Up and down go to the nearest that way. */
  step(dx, dy) {
    const stops = this.chart.marks
      .filter((mark) => mark.tip && MARKS[mark.type].middle)
      .map((mark) => [mark, ...this.view.at(...middleOf(mark))])
      .sort((a, b) => a[1] - b[1] || a[2] - b[2]);
    const at = stops.findIndex(([mark]) => mark === this.cursor);
    let next = stops[at < 0 ? 0 : at + dx];
    if (at >= 0 && dy) {
      const [, x, y] = next;
      const distance = (stop) => 3 * Math.abs(stop[1] - x) + Math.abs(stop[2] - y);
      [next] = stops.filter((stop) => (stop[2] - y) * dy > 0).sort((a, b) => distance(a) - distance(b));
    }
    const [mark, x, y] = next ?? stops[at] ?? [];
    if (!mark) return null;
    this.cursor = mark;
    const { middle, size } = this.frame;
    if (Math.abs(x - middle[0]) > size[0] / 2 || Math.abs(y - middle[1]) > size[1] / 2)
      this.pan(middle[0] - x, middle[1] - y);
    this.surface.now();
    return mark;
  }

  markAt(x, y, having) {
    let [found, nearest] = [null, REACH];
    for (const mark of this.view ? this.chart.marks : []) {
      const distance = mark[having] ? MARKS[mark.type].distance(this.view, mark, x, y) : Infinity;
      if (distance <= nearest) [found, nearest] = [mark, distance];
    }
    return found;
  }

  ticksOf(axis, centre, count) {
    if (axis.hidden || axis.ticks) return axis.ticks ?? [];
    const ends = [-0.5, 0.5].map(
      (side) => axis.low + (centre + side / this.memory.zoom.scale) * (axis.high - axis.low),
    );
    return ticks(Math.min(...ends), Math.max(...ends), count, axis.unit);
  }

  /** A chart is laid out for a wide page, and in a narrow one a number after a bar would be cut short. */
  widthThatHoldsLabels(context, room) {
    const { marks, x, aspect } = this.chart;
    const widths = marks
      .filter((mark) => !aspect && mark.type === "Label" && mark.anchor === "start")
      .map((mark) => {
        const needs = mark.shift[0] + (context.measureText(mark.text).width * mark.size) / 11 + 2;
        return (room - needs) / clamp((mark.x - x.low) / (x.high - x.low || 1), 0.01, 1);
      });
    return Math.max(Math.min(room, ...widths), 0.6 * room);
  }

  paint(context, width, height) {
    if (!this.chart) return;
    const { chart, theme } = this;
    const { zoom } = this.memory;
    this.fitButton.hidden = zoom.scale === 1;
    context.font = `11px ${theme.font}`;
    const upTicks = this.ticksOf(chart.y, zoom.y, height / 38);
    const widest = Math.max(0, ...upTicks.map(([, text]) => context.measureText(text).width + 8));
    const left = widest + (chart.y.title ? 18 : 0);
    const right = left + this.widthThatHoldsLabels(context, width - left);
    const bottom = height - (chart.x.hidden ? 0 : chart.x.title ? 34 : 18);
    const spans = [chart.x, chart.y].map((axis) => axis.high - axis.low || 1);
    let size = [right - left, bottom];
    if (chart.aspect) {
      const shape = chart.aspect * Math.abs(spans[0] / spans[1]);
      size = [Math.min(size[0], size[1] * shape), Math.min(size[1], size[0] / shape)];
    }
    const middle = [(left + right) / 2, bottom / 2];
    const at = (x, y) => [
      middle[0] + ((x - chart.x.low) / spans[0] - zoom.x) * zoom.scale * size[0],
      middle[1] - ((y - chart.y.low) / spans[1] - zoom.y) * zoom.scale * size[1],
    ];
    this.frame = { middle, size };
    // Without axes, dots are spaced by the height, so they shrink with it.
    const dots = chart.y.hidden ? clamp((height * zoom.scale) / 280, 0.7, 1) : 1;
    this.view = { context, theme, at, dots };
    this.canvas.locate = at;

    for (const [value, text] of this.ticksOf(chart.x, zoom.x, size[0] / 90)) {
      const x = Math.round(at(value, 0)[0]) + 0.5;
      if (x + context.measureText(text).width / 2 >= width) continue;
      stroke(
        context,
        [
          [x, 0],
          [x, bottom],
        ],
        theme.grid,
      );
      write(context, text, x, bottom + 10, theme.muted);
    }
    for (const [value, text] of upTicks) {
      const y = Math.round(at(0, value)[1]) + 0.5;
      if (!chart.y.ticks)
        stroke(
          context,
          [
            [left, y],
            [right, y],
          ],
          theme.grid,
        );
      if (y > 4 && y <= bottom + 1) write(context, text, left - 6, y, theme.muted, "right");
    }
    context.font = `12px ${theme.font}`;
    write(context, chart.x.title, middle[0], bottom + 26, theme.muted);
    context.rotate(-Math.PI / 2);
    write(context, chart.y.title, -middle[1], 7, theme.muted);
    context.rotate(Math.PI / 2);

    clipTo(context, left, 0, width, bottom);
    for (const mark of chart.marks) MARKS[mark.type].draw(this.view, mark);
    for (const mark of chart.marks) {
      if (!mark.pick || !this.isChosen(mark.pick)) continue;
      MARKS[mark.type].shape(this.view, mark);
      outline(context, theme.ink, 2.5);
    }
    if (!this.cursor) return;
    MARKS[this.cursor.type].shape(this.view, this.cursor);
    outline(context, theme.accent, 3);
  }
}

const middleOf = (mark) => MARKS[mark.type].middle(mark);

function isSelected({ task, core, layer }) {
  const now = selected();
  if (layer != null) return layer === now.layer;
  return task != null ? task === now.task : core != null && core === now.core;
}
