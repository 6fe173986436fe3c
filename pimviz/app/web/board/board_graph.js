// The nodes and edges of the stage picture. A node is a task, a layer or a block of tasks.

import { clamp, svg } from "../drawing/dom.js";
import { faded } from "../drawing/theme.js";
import { counted, formatBytes, formatNs } from "../drawing/units.js";
import { select, selected } from "../page/selection.js";
import { shortened, stageEdges } from "./board_geometry.js";

const CARD_HEIGHT = 36;
const MANY_READERS = 6;

function describeNode(node, { tasks, weight_unit }) {
  const cores = [...new Set(tasks.slice(node.first, node.first + node.count).map((task) => task.core))];
  return [
    node.name,
    `${formatNs(node.cost_ns)} of work${node.count > 1 ? ` in ${node.count} tasks` : ""}`,
    `stage ${node.stage}, ${cores.length > 1 ? counted(cores.length, "core") : `core ${cores[0]}`}${node.pinned ? ", pinned" : ""}`,
    node.weight && counted(node.weight, weight_unit),
  ]
    .filter(Boolean)
    .join("\n");
}

function edgePath({ source, target }, { place, data }, reach) {
  const { nodes } = data.picture;
  const [x0, y0, x1, y1] = [place.x(source), place.y(source), place.x(target), place.y(target)];
  const [from, to] = [x0 + reach(source), x1 - reach(target)];
  const lane = nodes[source].lane;
  const blocked = (which) => nodes.slice(source + 1, target).some((node) => node.lane === which);
  if (y0 === y1 && blocked(lane)) {
    const lift = place.cards ? CARD_HEIGHT / 2 : 0;
    // High enough to clear the names above the dots. The curve rises three quarters of the way to `peak`.
    const rise = place.cards ? 14 + 6 * (target - source) : Math.min(place.column, 44) + 2 * (target - source);
    const peak = y0 - lift - Math.min(rise, 56, (y0 - lift - place.rows.graph) / 0.75);
    return `M${x0},${y0 - lift}C${x0},${peak} ${x1},${peak} ${x1},${y1 - lift}`;
  }
  // Change lane early or late, whichever passes behind no node. Cards leave room only above and below.
  if (place.cards && y0 !== y1 && target > source + 1) {
    const side = (Math.sign(y1 - y0) * CARD_HEIGHT) / 2;
    if (blocked(lane)) return `M${x0},${y0 + side}Q${x0},${y1} ${x0 + 36},${y1}H${to}`;
    return `M${from},${y0}H${x1 - 36}C${x1 - 8},${y0} ${x1},${y0} ${x1},${y1 - side}`;
  }
  const turn = Math.min(to - from, place.column * 1.2);
  const bend = blocked(lane) ? from : to - turn;
  return `M${from},${y0}H${bend}C${bend + turn / 2},${y0} ${bend + turn / 2},${y1} ${bend + turn},${y1}H${to}`;
}

/** An edge between samples hangs below the nodes. Gives its path, and the point for its distance. */
function loopPath({ source, target }, { place }, reach) {
  const below = (at) => place.y(at) + (place.cards ? CARD_HEIGHT / 2 : reach(at));
  // Leave and enter off centre, so that a loop to the same node is open and two loops at a node part.
  const aside = (at) => (target > source ? 1 : -1) * (source === target ? -1 : 1) * Math.min(reach(at) * 0.6, 12);
  const [x0, y0, x1, y1] = [
    place.x(source) + aside(source),
    below(source),
    place.x(target) - aside(target),
    below(target),
  ];
  const lowest = Math.max(y0, y1);
  const sag = Math.max(10, Math.min(16 + 5 * Math.abs(target - source), 52, (place.rows.cuts - lowest - 2) / 0.75));
  const flare = source === target ? 6 : 0;
  const d = `M${x0},${y0}C${x0 + flare},${lowest + sag} ${x1 - flare},${lowest + sag} ${x1},${y1}`;
  return { d, x: (x0 + x1) / 2, y: (y0 + y1) / 8 + 0.75 * (lowest + sag) };
}

function edgeWords(link, skipped, { picture: { nodes }, routes }) {
  const later = link.distance ? `, ${counted(link.distance, "sample")} later` : "";
  return [
    `${nodes[link.source].name} → ${nodes[link.target].name}${later}`,
    `${formatBytes(link.bytes)}, ${routes[link.route][0]}`,
    skipped > 0 && link.route === "link" && `A core of each stage between hands it on.`,
    skipped > 0 &&
      link.route === "memory" &&
      `It skips ${counted(skipped, "stage")}, so it can tie them together unless its buffer is deep.`,
    link.ties && "Its buffer is full, and that holds up the period. Raise Buffers.",
    link.limits && "It closes the loop that sets the period. Shorten the loop, or raise its distance.",
  ]
    .filter(Boolean)
    .join("\n");
}

function edgeShapes(board, reach) {
  const { place, theme, tip, data } = board;
  const { nodes, links } = data.picture;
  const largest = links.reduce((most, link) => Math.max(most, link.bytes), 1);
  const inks = Object.entries(data.routes).map(([route, [, colour]]) => [route, theme.of(colour)]);
  const heads = [...inks, ["ties", theme.danger]].map(([id, fill]) =>
    svg(
      "marker",
      { id, markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 8, refX: 6, refY: 4, orient: "auto" },
      svg("path", { d: "M0,0L7,4L0,8Z", fill }),
    ),
  );
  const readers = Map.groupBy(links, (link) => link.source);
  const paths = links.flatMap((link) => {
    const skipped = nodes[link.target].stage - nodes[link.source].stage - 1;
    const loop = link.distance > 0 && loopPath(link, board, reach);
    const holdsUp = link.ties || link.limits;
    const path = svg("path", {
      d: loop ? loop.d : edgePath(link, board, reach),
      class: `edge ${loop ? "loop" : skipped > 0 ? "skip" : ""} ${holdsUp ? "ties" : ""}`,
      "data-route": link.route,
      // A tensor that every block reads would otherwise bury the rest.
      "stroke-opacity": holdsUp ? null : Math.min(1, MANY_READERS / readers.get(link.source).length),
      stroke: theme.of(data.routes[link.route][1]),
      "stroke-width": clamp(place.column / 20, 0.5, 1) * (1.2 + Math.sqrt(link.bytes / largest)),
      "marker-end":
        place.cards || (loop && link.source !== link.target) ? `url(#${holdsUp ? "ties" : link.route})` : null,
      onpointermove: (event) => board.hold || tip.show(event, edgeWords(link, skipped, data)),
      onpointerleave: tip.hide,
    });
    if (!loop || (link.source === link.target && !place.cards)) return [path];
    return [path, svg("text", { x: loop.x, y: loop.y + 3.5, class: "halo" }, `+${link.distance}`)];
  });
  return [...heads, ...paths];
}

/** Names below or above their dots, wherever they touch no other name or dot. */
function dotLabels({ place, data }, reach) {
  const { nodes } = data.picture;
  const taken = nodes.map((_, at) => [
    place.x(at) - reach(at),
    place.y(at) - reach(at),
    place.x(at) + reach(at),
    place.y(at) + reach(at),
  ]);
  const isFree = (box) =>
    box[1] > place.rows.graph - 2 &&
    box[3] < place.rows.cuts + 2 &&
    !taken.some((other) => box[0] < other[2] && other[0] < box[2] && box[1] < other[3] && other[1] < box[3]);
  const crowded = place.column < 32;
  const byCost = [...nodes.keys()].sort((a, b) => nodes[b].cost_ns - nodes[a].cost_ns);
  return (crowded ? byCost : [...nodes.keys()]).flatMap((at) => {
    const text = shortened(nodes[at].name, Math.max(2 * place.column - 6, 90));
    const half = text.length * 2.6 + 2;
    const x = clamp(place.x(at), half, place.width - half);
    const y = (crowded ? [nodes[at].lane < 0 ? -1 : 1] : [1, -1])
      .map((side) => place.y(at) + side * (reach(at) + 8))
      .find((level) => isFree([x - half, level - 6, x + half, level + 6]));
    if (!y) return [];
    const apart = crowded ? 16 : 0;
    taken.push([x - half - apart, y - 6, x + half + apart, y + 6]);
    return [svg("text", { x, y: y + 3.5, class: "halo" }, text)];
  });
}

/** Dragging a task, a layer or a block into another band moves it to that stage. */
function dragToStage(event, shape, node, board) {
  shape.setPointerCapture(event.pointerId);
  const shift = (moved) => `translate:${moved.clientX - event.clientX}px ${moved.clientY - event.clientY}px`;
  const hover = shape.onpointermove;
  shape.onpointermove = (moved) => (shape.style.cssText = shift(moved));
  shape.onlostpointercapture = () => Object.assign(shape, { onpointermove: hover, onpointerup: null, style: "" });
  shape.onpointerup = ({ clientX }) => {
    const x = clientX - board.sheet.getBoundingClientRect().left;
    const stage = stageEdges(board)
      .slice(1, -1)
      .filter((boundary) => board.place.edge(boundary) < x).length;
    if (stage === node.stage || Math.abs(clientX - event.clientX) <= 10) return;
    const tasks = board.data.picture.tasks.slice(node.first, node.first + node.count).map(({ id }) => id);
    if (node.count === 1) board.act("move_task", { task: tasks[0], stage });
    else board.act("move_tasks", { name: node.name, tasks, stage });
  };
}

export function taskGraph(canvas, board) {
  const [edges, dots, names] = [svg("g", { class: "edges" }), svg("g"), svg("g")];
  canvas.append(edges, dots, names);
  canvas.onpointerdown = ({ target }) => {
    if (!target.closest(".node")) select({});
  };
  let shapes = [];

  const choose = (at) => {
    const { tasks, nodes } = board.data.picture;
    const { id, core, layer } = tasks[nodes[at].first];
    const whole = board.data.picture.grouping === "layer" && nodes[at].count > 1;
    select(whole ? { task: id, layer } : { task: id, core });
  };
  const onKey = (event, at) => {
    if (event.key === "Escape") select({});
    const next = at + { ArrowLeft: -1, ArrowRight: 1, Enter: 0, " ": 0 }[event.key];
    if (!shapes[next]) return;
    event.preventDefault();
    choose(next);
    shapes[next].focus();
  };

  const nodeShape = (node, at, reach) => {
    const { place, tip, data } = board;
    const [x, y, half] = [place.x(at), place.y(at), reach(at)];
    const task = data.picture.tasks[node.first];
    const detail =
      formatNs(node.cost_ns) + (half < 48 ? "" : node.count > 1 ? ` · ${node.count} tasks` : ` · core ${task.core}`);
    const body = place.cards
      ? [
          svg("rect", {
            class: "paper",
            x: x - half,
            y: y - CARD_HEIGHT / 2,
            width: 2 * half,
            height: CARD_HEIGHT,
            rx: 7,
          }),
          svg("rect", {
            class: "body",
            x: x - half,
            y: y - CARD_HEIGHT / 2,
            width: 2 * half,
            height: CARD_HEIGHT,
            rx: 7,
          }),
          svg("text", { x, y: y - 3, class: "strong" }, shortened(node.name, 2 * half - 10)),
          svg("text", { x, y: y + 11, class: "detail" }, detail),
        ]
      : [
          svg("circle", { cx: x, cy: y, r: Math.max(half, Math.min(place.column / 2, 8)), fill: "transparent" }),
          svg("circle", { class: "body", cx: x, cy: y, r: half }),
        ];
    const [pinX, pinY] = [x + half - 2, y - (place.cards ? CARD_HEIGHT / 2 : half) + 2];
    const pin = node.pinned && svg("path", { class: "pin", d: `M${pinX},${pinY + 3}l-4,-7a4.6,4.6 0 1 1 8,0z` });
    const onpointerdown = (event) => {
      tip.hide();
      choose(at);
      if (event.button === 0 && !board.locks("move_task")) dragToStage(event, shapes[at], node, board);
    };
    const onpointermove = (event) => board.hold || tip.show(event, describeNode(node, data.picture));
    const onkeydown = (event) => onKey(event, at);
    return svg(
      "g",
      {
        class: "node",
        role: "button",
        "aria-label": node.name,
        "data-focus": `node ${at}`,
        onpointerdown,
        onpointermove,
        onkeydown,
        onpointerleave: tip.hide,
      },
      body,
      pin,
    );
  };

  const draw = () => {
    const { place } = board;
    const { nodes } = board.data.picture;
    const heaviest = Math.max(...nodes.map((node) => node.cost_ns), 1);
    const widest = clamp(Math.min(place.column * 0.42, place.pitch * 0.45), 2.5, 11);
    const reach = (at) =>
      place.cards
        ? Math.min(place.column / 2 - 13, 64)
        : widest * (0.4 + 0.6 * Math.sqrt(nodes[at].cost_ns / heaviest));
    edges.replaceChildren(...edgeShapes(board, reach));
    shapes = nodes.map((node, at) => nodeShape(node, at, reach));
    dots.replaceChildren(...shapes);
    names.replaceChildren(...(place.cards ? [] : dotLabels(board, reach)));
  };

  const colour = (boundaries) => {
    const { theme, place, data } = board;
    data.picture.bands.forEach((band, stage) => {
      const ink = theme.of(band.colour);
      for (const shape of shapes.slice(boundaries[stage], boundaries[stage + 1])) {
        if (shape.ink === ink) continue;
        shape.ink = ink;
        const body = shape.querySelector(".body");
        body.setAttribute("fill", place.cards ? faded(ink, 0.2) : ink);
        body.setAttribute("stroke", place.cards ? ink : "none");
      }
    });
  };

  const showSelection = (reveal) => {
    const { task, core, layer } = selected();
    const { nodes, tasks } = board.data.picture;
    const matches = (member) =>
      layer !== null ? member.layer === layer : task === null ? member.core === core : member.id === task;
    const chosen = nodes.map((node) => tasks.slice(node.first, node.first + node.count).some(matches));
    const first = chosen.indexOf(true);
    shapes.forEach((shape, at) => {
      shape.setAttribute("aria-pressed", chosen[at]);
      shape.setAttribute("tabindex", at === Math.max(first, 0) ? 0 : -1);
    });
    if (!reveal || first < 0) return;
    const offset = board.place.x(first) - board.scroller.scrollLeft;
    if (offset < 0 || offset > board.place.visible) board.scroller.scrollLeft += offset - board.place.visible / 2;
  };
  return { draw, colour, showSelection };
}
