// Beneath a held cut, or a new one: the period at each position that it could take, with misfits hatched.
import { clamp, el, svg, togglePopover } from "../drawing/dom.js";
import { formatNs } from "../drawing/units.js";

const HEIGHT = 114;
const [TOP, BOTTOM] = [30, HEIGHT - 22];

function curve({ place }, hold, points, x) {
  const timed = points.filter((point) => point.ns !== undefined);
  const [low, high] = [Math.min, Math.max].map((pick) => pick(...timed.map((point) => point.ns)));
  const y = (ns) => (high > low ? BOTTOM - ((BOTTOM - TOP) * (ns - low)) / (high - low) : (TOP + BOTTOM) / 2);
  const joined = (at) => (points[at - 1]?.ns === undefined ? "M" : "L");
  const line = points
    .map((point, at) => (point.ns === undefined ? "" : `${joined(at)}${x(point.boundary)},${y(point.ns)}`))
    .join("");
  const best =
    timed.findLast((point) => point.ns === low && point.boundary === hold.origin) ??
    timed.find((point) => point.ns === low);
  const wide = Math.min(place.column, 120);
  const marks = points.map((point) => {
    const [cx, held] = [x(point.boundary), point.boundary === hold.boundary];
    if (point.misfit)
      return svg("rect", {
        class: "misfit",
        x: cx - wide / 2,
        width: wide,
        y: TOP - 8,
        height: HEIGHT - TOP + 4,
        fill: "url(#hatch)",
      });
    if (point.ns === undefined) return svg("circle", { class: "pending", cx, cy: BOTTOM, r: 1.5 });
    const dot = svg("circle", {
      class: `point ${point === best ? "best" : ""}`,
      cx,
      cy: y(point.ns),
      r: held ? 5.5 : clamp(place.column / 4, 1.5, 3.5),
    });
    const named = place.column > 64 || point === best;
    const text = point === best && points.length > 1 ? `best ${point.text}` : point.text;
    return svg("g", {}, dot, named && svg("text", { class: "halo", x: cx, y: y(point.ns) + 15 }, text));
  });
  // The curve is stretched to fill the box, so its two extremes are the scale.
  const scale = (high > low ? [low, high] : []).map((ns) =>
    svg(
      "g",
      {},
      svg("line", { class: "level", x1: 58, x2: "100%", y1: y(ns), y2: y(ns) }),
      svg("text", { class: "scale halo", x: 5, y: y(ns) + 4 }, formatNs(ns)),
    ),
  );
  return [...scale, svg("path", { class: "curve", d: line }), ...marks];
}

export function landscape(board) {
  const box = board.root.appendChild(el("div", { class: "landscape", popover: "manual" }));
  return (hold) => {
    const { place, data } = board;
    togglePopover(box, Boolean(hold) && !hold.released);
    if (!hold || hold.released) return;
    const points = hold.boundaries.map((boundary) => {
      const { figures, misfit } = boundary === hold.origin ? data : hold.answer(boundary);
      return {
        boundary,
        misfit,
        ns: figures?.status === "bound" ? undefined : figures?.period_ns,
        text: figures?.period,
      };
    });
    const [sheet, frame] = [board.sheet, board.scroller].map((node) => node.getBoundingClientRect());
    const { left, width } = board.root.getBoundingClientRect();
    const x = (boundary) => sheet.left + place.edge(boundary) - left;
    const hatch = svg(
      "pattern",
      { id: "hatch", width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
      svg("rect", { width: 1.5, height: 6 }),
    );
    const misfits = points.some((point) => point.misfit) ? " · hatched: does not fit" : "";
    const title =
      points.length > 1 || hold.title
        ? `${hold.title ?? "Period at each position"}${misfits}`
        : `No room to move: each side has one ${data.picture.grouping}`;
    box.style.cssText = `left:${left}px;top:${frame.bottom + 2}px;width:${width}px`;
    box.replaceChildren(
      svg(
        "svg",
        { width, height: HEIGHT, role: "img", "aria-label": "Period at each position" },
        hatch,
        svg("line", { class: "period", x1: x(hold.boundary), x2: x(hold.boundary), y1: TOP - 10, y2: HEIGHT }),
        curve(board, hold, points, x),
        svg(
          "text",
          {
            class: "strong halo",
            x: clamp((x(hold.boundaries[0]) + x(hold.boundaries.at(-1))) / 2, 170, width - 170),
            y: 15,
          },
          title,
        ),
      ),
    );
  };
}
