// One frame of a timeline: the axis and the rows' names, the bars, then what lies over them.
import { clamp } from "../drawing/dom.js";
import { arrowHead, clipTo, fitted, stroke, write } from "../drawing/surface.js";
import { faded } from "../drawing/theme.js";
import { ticks } from "../drawing/units.js";
import { drawBars } from "./timeline_bars.js";

/** The widths that the names of groups and of rows need. */
export function measureGutter(context, rows, theme) {
  context.font = `600 12px ${theme.font}`;
  const widest = (names) =>
    Math.ceil(Math.min(150, Math.max(0, ...names.map((name) => context.measureText(name).width))));
  const grouped = rows.filter((row) => row[1]);
  return {
    group: grouped.length ? widest([...new Set(grouped.map((row) => row[1]))]) + 14 : 0,
    row: widest(grouped.map((row) => row[0])),
    ungrouped: widest(rows.filter((row) => !row[1]).map((row) => row[0])),
  };
}

/** `state` has the bars' `look`, the `chain` and its `focus`, the `chosen` core and layer, the `busy` rows, `overlay`, and the playhead `until`. */
export function drawTimeline(context, frame, theme, state) {
  drawAxis(context, frame, theme);
  context.save();
  clipTo(context, 0, frame.top - (frame.overflow ? 0 : 5), frame.right + 8, frame.bottom + (frame.overflow ? 0 : 5));
  drawRows(context, frame, theme, state);
  clipTo(context, frame.left - 2, frame.top, frame.right + 2, frame.bottom);
  drawBars(context, frame, theme, state.look, state.until);
  if (state.until < frame.end) clipTo(context, 0, 0, frame.x(state.until), frame.bottom);
  drawArrows(context, frame, theme, state);
  if (state.overlay && !state.chain.length) drawMarked(context, frame, theme);
  drawChain(context, frame, theme, state);
  context.restore();
  drawBrackets(context, frame, theme, state.until);
}

function drawAxis(context, frame, theme) {
  const { unit } = frame.timeline;
  context.font = `11px ${theme.font}`;
  if (unit !== "ns") write(context, unit, 0, 7, theme.muted, "left");
  for (const [time, text] of ticks(frame.start, frame.end, (frame.right - frame.left) / 100, unit)) {
    const x = Math.round(frame.x(time)) + 0.5;
    stroke(
      context,
      [
        [x, frame.top],
        [x, frame.bottom],
      ],
      theme.grid,
    );
    stroke(
      context,
      [
        [x, 13],
        [x, 17],
      ],
      faded(theme.ink, 0.3),
    );
    if (x + context.measureText(text).width / 2 < frame.right + 8) write(context, text, x, 7, theme.muted);
  }
}

/** The rows whose labels are written. Where they are too low for all, the chosen and highest ranks come first. */
function namedRows(frame, isChosen) {
  const { rows } = frame.timeline;
  const wishes = [...rows.keys()].filter((row) => frame.labelled && rows[row][1] && frame.shows(row));
  if (frame.pitch >= 11) return wishes;
  const [named, lone] = [[], [...rows.keys()].filter((row) => frame.lone[row])];
  const isClear = (row, others, pixels) =>
    others.every((other) => Math.abs(frame.middle(row) - frame.middle(other)) >= pixels);
  for (const row of wishes.sort((a, b) => isChosen(rows[b]) - isChosen(rows[a]) || rows[b][6] - rows[a][6])) {
    if (isClear(row, named, 11) && isClear(row, lone, 12)) named.push(row);
  }
  return named;
}

function drawRows(context, frame, theme, { chosen, busy }) {
  const { rows } = frame.timeline;
  let written = -Infinity;
  for (const { name, label, colour, first, last } of frame.groups) {
    const [top, bottom] = [frame.tops[first], frame.tops[last] + frame.heights[last]];
    if (bottom < frame.top || top > frame.bottom) continue;
    const ink = colour ? theme.of(colour) : theme.ink;
    context.fillStyle = faded(ink, colour ? 0.13 : 0.05);
    context.fillRect(0, top, frame.left - 3, bottom - top);
    context.fillStyle = ink;
    if (colour) context.fillRect(0, top, 4, bottom - top);
    const lone = frame.lone[first];
    const floor = frame.lone[last + 1] ? frame.tops[last + 1] : frame.bottom;
    const middle = clamp((Math.max(top, frame.top) + Math.min(bottom, frame.bottom)) / 2, frame.top + 6, floor - 6);
    if (lone && last < rows.length - 1)
      stroke(
        context,
        [
          [0, bottom],
          [frame.right, bottom],
        ],
        theme.muted,
        2,
      );
    if (middle - written < 12) continue;
    written = middle;
    context.font = `${name ? 600 : 400} 12px ${theme.font}`;
    if (name) write(context, fitted(context, name, frame.gutter.group - 10), 9, middle, theme.ink, "left");
    else write(context, fitted(context, label, frame.left - 6), frame.left - 7, middle, theme.muted, "right");
  }
  context.font = `12px ${theme.font}`;
  const isChosen = ([, , , core, , layer]) =>
    (core != null && core === chosen.core) || (layer != null && layer === chosen.layer);
  const named = namedRows(frame, isChosen);
  rows.forEach(([label], row) => {
    if (!frame.shows(row)) return;
    if (isChosen(rows[row])) {
      const [top, height] = [frame.tops[row], frame.heights[row]];
      context.fillStyle = theme.accent;
      context.globalAlpha = height < 8 ? 0.45 : 0.13;
      context.fillRect(4, top, frame.right - 4, height);
      context.globalAlpha = 1;
      arrowHead(context, [0, frame.middle(row)], [frame.left, frame.middle(row)], theme.accent, 7);
    }
    if (!busy.has(row) && frame.pitch >= 11)
      write(context, "idle", (frame.left + frame.right) / 2, frame.middle(row), theme.muted);
    if (named.includes(row)) {
      write(
        context,
        fitted(context, label, frame.gutter.row + 1),
        frame.left - 7,
        frame.overflow ? frame.middle(row) : Math.max(frame.middle(row), frame.top + 2),
        isChosen(rows[row]) ? theme.ink : theme.muted,
        "right",
      );
    }
  });
  if (frame.overflow) {
    const room = frame.bottom - frame.top;
    const share = room / (room + frame.overflow);
    context.fillStyle = faded(theme.ink, 0.35);
    context.fillRect(frame.right + 4, frame.top + frame.scroll * share, 4, room * share);
  }
}

function visibleArrows({ timeline: { arrows }, start, end }) {
  return [...arrows.start.keys()].filter((at) => arrows.end[at] >= start && arrows.start[at] <= end);
}

/** Whether an arrow only joins two steps of the critical cycle, and so is part of its line. */
function isLink({ arrows, alarm }, at) {
  return arrows.marked[at] && arrows.text[at] < 0 && !alarm;
}

function drawArrows(context, frame, theme, { look: { lit }, overlay, chain, mostArrows }) {
  const { arrows, alarm } = frame.timeline;
  const visible = visibleArrows(frame).filter((at) => !isLink(frame.timeline, at));
  for (const at of visible) {
    const strong =
      (lit?.[arrows.source[at]] && lit[arrows.target[at]]) || (overlay && !chain.length && arrows.marked[at]);
    if (!strong && visible.length > mostArrows) continue;
    const colour = strong
      ? alarm
        ? theme.danger
        : theme.ink
      : faded(theme.ink, lit || visible.length > 200 ? 0.18 : 0.5);
    const [from, to] = frame.arrow(at);
    stroke(context, [from, to], colour, strong ? 1.6 : 1);
    arrowHead(context, from, to, colour, strong ? 8 : 6);
  }
}

/** A line under each marked bar, which steps from row to row along the marked arrows. */
function drawMarked(context, frame, theme) {
  const { bars, arrows, alarm } = frame.timeline;
  const levels = frame.tops.map(
    (_, row) => frame.band(row)[0] + frame.band(row)[1] - (frame.heights[row] < 8 ? frame.heights[row] / 2 : 0),
  );
  const x = (time) => clamp(frame.x(time), frame.left - 4, frame.right + 4);
  const colour = alarm ? theme.danger : theme.ink;
  const thickness = frame.pitch >= 14 ? 3 : 2;
  const links = visibleArrows(frame).filter((at) => isLink(frame.timeline, at));
  // The more of them there are, the fainter, or they would hide the bars.
  context.fillStyle = faded(theme.ink, clamp(25 / links.length, 0.09, 0.75));
  for (const at of links) {
    const [from, to] = [levels[bars.row[arrows.source[at]]], levels[bars.row[arrows.target[at]]]];
    context.fillRect(x(arrows.start[at]), from - 0.5, x(arrows.end[at]) - x(arrows.start[at]), 1);
    context.fillRect(x(arrows.end[at]) - 0.5, from, 1, to - from);
  }
  context.fillStyle = colour;
  for (let bar = 0; bar < bars.row.length; bar++) {
    if (!bars.marked[bar] || bars.end[bar] < frame.start || bars.start[bar] > frame.end) continue;
    if (alarm) enclose(context, frame.box(bar), colour);
    else
      context.fillRect(
        x(bars.start[bar]),
        levels[bars.row[bar]] - thickness / 2,
        x(bars.end[bar]) - x(bars.start[bar]),
        thickness,
      );
  }
}

function enclose(context, [x, y, width, height], colour) {
  context.setLineDash([]);
  context.strokeStyle = colour;
  context.lineWidth = 2;
  context.strokeRect(x - Math.max(0, 2 - width / 2), y, Math.max(width, 4), height);
}

function drawChain(context, frame, theme, { chain, focus }) {
  const { bars } = frame.timeline;
  chain.slice(1).forEach((cause, at) => {
    const effect = chain[at];
    if (bars.row[cause] === bars.row[effect]) return;
    const [from, to] = [cause, effect].map((bar) => [frame.x(bars.end[cause]), frame.middle(bars.row[bar])]);
    stroke(context, [from, to], theme.ink, 1.3);
    arrowHead(context, from, to, theme.ink, 7);
  });
  for (const bar of focus) enclose(context, frame.box(bar), theme.ink);
}

/** Lest the quicker side of a comparison seem to fall idle. */
function drawUntraced(context, frame, theme, [start, , text, [first, last]]) {
  const left = Math.max(frame.x(start), frame.left);
  const [top, bottom] = [frame.tops[first], frame.tops[last] + frame.heights[last]].map((y) =>
    clamp(y, frame.top, frame.bottom),
  );
  if (frame.right - left > context.measureText(text).width + 16 && bottom - top > 14)
    write(context, text, (left + frame.right) / 2, (top + bottom) / 2, theme.muted);
}

function drawBrackets(context, frame, theme, until) {
  const level = frame.top - 9.5;
  clipTo(context, frame.left - 2, 0, frame.right + 2, frame.bottom);
  context.font = `600 11px ${theme.font}`;
  const roomFor = (text) => context.measureText(text).width + 12;
  const isUntraced = ([start, end, , rows]) => rows && start < end;
  for (const bracket of frame.timeline.brackets.filter(isUntraced)) drawUntraced(context, frame, theme, bracket);
  const brackets = frame.timeline.brackets.filter((bracket) => !isUntraced(bracket));
  for (const [at, [start, end, text, rows]] of brackets.entries()) {
    if (end < frame.start || start > frame.end || end > until) continue;
    const [left, right] = [start, end].map(
      (time) => Math.round(clamp(frame.x(time), frame.left - 4, frame.right + 4)) + 0.5,
    );
    const [first, last] = rows ?? [0, frame.tops.length - 1];
    const ends = [
      first ? Math.max(frame.tops[first], frame.top) : level - 4,
      Math.max(frame.tops[last] + frame.heights[last], frame.top),
    ];
    for (const x of new Set([left, right])) {
      stroke(
        context,
        [
          [x, level - 4],
          [x, frame.top],
        ],
        theme.muted,
      );
      stroke(
        context,
        ends.map((y) => [x, y]),
        theme.muted,
        rows ? 2 : 1,
        true,
      );
    }
    const half = roomFor(text) / 2;
    const inside = right - left > 2 * half + 16;
    // A text goes left of its line if the right has no room, and so may the next one.
    const takes = ([next, , words]) =>
      frame.x(next) - (frame.x(next) + roomFor(words) > frame.right ? roomFor(words) : 0);
    const blocked = right + 2 * half > Math.min(frame.right, ...brackets.slice(at + 1).map(takes));
    const middle = inside ? (left + right) / 2 : blocked ? left - half : right + half;
    write(context, text, middle, level, theme.ink);
    if (start === end) continue;
    for (const [from, to] of inside
      ? [
          [middle - half, left],
          [middle + half, right],
        ]
      : [
          [right, left],
          [left, right],
        ]) {
      stroke(
        context,
        [
          [from, level],
          [to, level],
        ],
        theme.muted,
      );
      arrowHead(context, [from, level], [to, level], theme.muted, 6);
    }
  }
  if (until < frame.end)
    stroke(
      context,
      [
        [frame.x(until), frame.top - 4],
        [frame.x(until), frame.bottom],
      ],
      theme.accent,
      2,
    );
}
