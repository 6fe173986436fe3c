// The period for each choice of one field of a mapping, with those that do not fit hatched.
import { clamp, svg } from "../drawing/dom.js";

const [TOP, FOOT, SIDE] = [22, 18, 6];
// The ratio from the bottom to the top, lest a trifle look like a cliff.
const LEAST_SPAN = 1.1;

export const placeAt = (x, width, count) => clamp(Math.floor(((x - SIDE) / (width - 2 * SIDE)) * count), 0, count - 1);

/** A point has the `label` of its choice, and its period's `ns` and `text` or else a `misfit`, once known. */
export function choiceCurve(points, present, tried, { clientWidth: width, clientHeight: height }) {
  const step = (width - 2 * SIDE) / points.length;
  const x = (at) => SIDE + (at + 0.5) * step;
  const timed = points.filter((point) => point.ns !== undefined);
  const [low, high] = [Math.min, Math.max].map((pick) => pick(...timed.map((point) => point.ns)));
  const bottom = height - FOOT - 8;
  // By ratio, so that one very poor choice does not flatten the rest.
  const span = Math.log(Math.max(high / low, LEAST_SPAN));
  const y = (ns) => (low > 0 ? bottom - ((bottom - TOP) * Math.log(ns / low)) / span : bottom);
  const best = points[present].ns === low ? present : points.findIndex((point) => point.ns === low);
  const worst = points.findIndex((point) => point.ns === high);
  const joined = (at) => (points[at - 1]?.ns === undefined ? "M" : "L");
  const line = points.map(({ ns }, at) => (ns === undefined ? "" : `${joined(at)}${x(at)},${y(ns)}`)).join("");
  const mark = ({ ns, misfit }, at) => {
    if (misfit)
      return svg("rect", {
        class: "misfit",
        x: x(at) - step / 2,
        width: step,
        y: 6,
        height: height - FOOT - 6,
        fill: "url(#misfit)",
      });
    if (ns === undefined) return svg("circle", { class: "pending", cx: x(at), cy: bottom, r: 1.5 });
    return svg("circle", {
      class: `point ${at === best ? "best" : ""}`,
      cx: x(at),
      cy: y(ns),
      r: at === tried ? 5 : 3,
    });
  };
  // Texts are written in order of importance, each where it touches none before it.
  const taken = [];
  const write = (at, level, text, kind) => {
    const half = text.length * 2.9 + 3;
    const middle = clamp(x(at), half, width - half);
    if (taken.some((other) => Math.abs(other[0] - middle) < other[2] + half && Math.abs(other[1] - level) < 12))
      return null;
    taken.push([middle, level, half]);
    return svg("text", { x: middle, y: level, class: kind }, text);
  };
  const first = [...new Set([tried ?? best, best, present, worst])];
  const named = (at) => `${at === best && timed.length > 1 ? "best " : at === present ? "now " : ""}${points[at].text}`;
  const periods = first
    .filter((at) => points[at].ns !== undefined)
    .map((at) => write(at, y(points[at].ns) - 9, named(at), at === best ? "best" : ""));
  const labels = [...new Set([...first, ...points.keys()])].map((at) =>
    write(at, height - 5, points[at].label, first.includes(at) && at !== worst ? "" : "muted"),
  );
  return svg(
    "svg",
    {},
    svg(
      "pattern",
      { id: "misfit", width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
      svg("rect", { width: 1.5, height: 6 }),
    ),
    tried !== null && svg("line", { class: "tried", x1: x(tried), x2: x(tried), y1: 0, y2: height - FOOT }),
    svg("path", { class: "curve", d: line }),
    points.map(mark),
    svg("circle", { class: "present", cx: x(present), cy: y(points[present].ns), r: 6.5 }),
    periods,
    labels,
  );
}
