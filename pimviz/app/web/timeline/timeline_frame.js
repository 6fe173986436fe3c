// Where a timeline's rows and times lie on the canvas, and what is under the pointer.
import { clamp } from "../drawing/dom.js";
import { distanceToSegment } from "../drawing/surface.js";

const TOP = 34;
const READABLE = 18;
const NAMED = 14;

/** Runs of rows with one group's name. */
export function groupsOf(rows) {
  const groups = [];
  rows.forEach(([label, name, colour], row) => {
    if (name && groups.at(-1)?.name === name) groups.at(-1).last = row;
    else groups.push({ name, label, colour, first: row, last: row });
  });
  return groups;
}

/** The height of a row that fills `room`, where no row of a group is lower than the group's floor. */
function pitchFor(groups, floors, room) {
  let rows = (groups.at(-1)?.last ?? 0) + 1;
  for (const at of [...floors.keys()].sort((a, b) => floors[b] - floors[a])) {
    const size = groups[at].last - groups[at].first + 1;
    if (floors[at] <= room / rows || size === rows) break;
    room -= floors[at] * size;
    rows -= size;
  }
  return room / rows;
}

export class Frame {
  /** `view` has the times `start` and `end`, `scroll` in pixels, and `tall` for rows that hold their names. */
  constructor(timeline, groups, view, width, height, gutter) {
    const { rows } = timeline;
    Object.assign(this, { timeline, groups, gutter, start: view.start, end: view.end, top: TOP, right: width - 8 });
    const room = height - TOP;
    // A row outside the groups, such as the shared memory, keeps its name however many others there are.
    const isLone = ([, group, , core]) => !group && core == null && (rows[0][3] ?? rows[0][5]) != null;
    const gap = groups.length * 16 < room && groups.length < rows.length ? (rows.length * 12 < room ? 4 : 2) : 0;
    const free = room - gap * (groups.length - 1);
    // So does a small group among large ones, while there is room for every name.
    const named = Math.min(groups.length * 2 * NAMED, groups.length * (NAMED + gap) + 3 * rows.length) < room;
    const floors = groups.map(({ first, last }) => (named || isLone(rows[first]) ? NAMED / (last - first + 1) : 0));
    const fit = pitchFor(groups, floors, free);
    this.crowded = fit < 13;
    // By layer it is a summary, so all of it shows.
    this.pitch = this.crowded && view.tall ? READABLE : clamp(fit, rows[0]?.[5] != null ? 0.1 : 1, 50);
    this.heights = new Float64Array(rows.length);
    groups.forEach(({ first, last }, at) => this.heights.fill(Math.max(this.pitch, floors[at]), first, last + 1));
    this.lone = rows.map(isLone);
    const whole = this.heights.reduce((sum, own) => sum + own, gap * (groups.length - 1));
    this.overflow = whole - room > 1 ? whole - room : 0;
    this.scroll = clamp(view.scroll, 0, this.overflow);
    this.bottom = TOP + Math.min(room, whole);
    this.tops = new Float64Array(rows.length);
    let top = TOP - this.scroll;
    for (const { first, last } of groups) {
      for (let row = first; row <= last; top += this.heights[row++]) this.tops[row] = top;
      top += gap;
    }
    this.labelled = this.pitch >= 11 || rows[0]?.[5] != null;
    this.left = Math.max(gutter.group + (this.labelled ? gutter.row : 0), gutter.ungrouped) + 8;
    this.scale = (this.right - this.left) / (view.end - view.start);
  }

  x(time) {
    return this.left + (time - this.start) * this.scale;
  }

  time(x) {
    return this.start + (x - this.left) / this.scale;
  }

  middle(row) {
    return this.tops[row] + this.heights[row] / 2;
  }

  shows(row) {
    return this.tops[row] + this.heights[row] > this.top && this.tops[row] < this.bottom;
  }

  /** The top and height of a row's bars. */
  band(row) {
    const height = this.heights[row];
    const inset = height >= 22 ? 3 : height >= 10 ? 1.5 : height >= 4 ? 0.5 : 0;
    const top = Math.round(this.tops[row] + inset);
    return [top, Math.max(1, Math.round(this.tops[row] + height - inset) - top)];
  }

  /** A bar's left, top, width and height, cut a little outside the frame. */
  box(bar) {
    const { start, end, row } = this.timeline.bars;
    const [left, right] = [start[bar], end[bar]].map((time) => clamp(this.x(time), this.left - 4, this.right + 4));
    const [top, height] = this.band(row[bar]);
    return [left, top, right - left, height];
  }

  arrow(at) {
    const { arrows, bars } = this.timeline;
    return [
      [this.x(arrows.start[at]), this.middle(bars.row[arrows.source[at]])],
      [this.x(arrows.end[at]), this.middle(bars.row[arrows.target[at]])],
    ];
  }

  rowAt(y) {
    if (y < this.top || y > this.bottom) return -1;
    return this.tops.findIndex((top, row) => y >= top && y < top + this.heights[row]);
  }

  /** A flag within reach, else the bar under the pointer, else the nearest within reach. */
  barAt(x, y) {
    const { bars, styles } = this.timeline;
    const row = x >= this.left ? this.rowAt(y) : -1;
    const time = this.time(x);
    let [found, nearest] = [-1, 3];
    for (let bar = 0; row >= 0 && bar < bars.row.length; bar++) {
      if (bars.row[bar] !== row) continue;
      const shape = styles[bars.style[bar]][2];
      let distance = Math.max(bars.start[bar] - time, time - bars.end[bar], 0) * this.scale;
      if (shape === "flag") distance = distance < 5 ? distance - 5 : Infinity;
      else if (bars.start[bar] === bars.end[bar]) continue;
      else if (shape === "thin") distance += y > this.middle(row) + this.heights[row] / 4 ? -1 : 2;
      if (distance < nearest) [found, nearest] = [bar, distance];
    }
    return found;
  }

  /** An arrow that has something to say. */
  arrowAt(x, y) {
    const { arrows } = this.timeline;
    if (x < this.left || y < this.top) return -1;
    return arrows.text.findIndex((text, at) => text >= 0 && distanceToSegment(x, y, ...this.arrow(at)) < 3);
  }
}
