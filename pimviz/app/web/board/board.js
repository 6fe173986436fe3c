// The top of the explorer: the figures, and the stages with their cuts as handles.

import { clamp, el, legendKey } from "../drawing/dom.js";
import { tooltip } from "../drawing/tooltip.js";
import { define } from "../page/component.js";
import { command, isSettled, onOutbox, undoKeys, waiting } from "../page/outbox.js";
import { onSelect, select } from "../page/selection.js";
import { onTrial } from "../page/trial.js";
import { cutHandles } from "./board_cuts.js";
import { figures } from "./board_figures.js";
import { geometry } from "./board_geometry.js";
import { inspector } from "./board_inspector.js";
import { stagePicture } from "./board_picture.js";

function choices(label, options, chosen, choose) {
  const button = ([value, text, title]) =>
    el(
      "button",
      { class: "button", title, "aria-pressed": value === chosen, "data-focus": text, onclick: () => choose(value) },
      text,
    );
  return el("span", { class: "choices", role: "group", "aria-label": label }, options.map(button));
}

function toolbar(board) {
  const { picture, routes, groupings } = board.data;
  const follow = [
    [true, "Cores follow", "When a cut moves, the cores are shared out again, if need be among all the stages"],
    [false, "Cores stay", "When a cut moves, every stage keeps its cores"],
  ];
  const zoom = (text, label, factor) =>
    el(
      "button",
      { class: "button", "aria-label": label, title: label, "data-focus": label, onclick: () => board.zoom(factor) },
      text,
    );
  const setFollow = (value) => {
    board.memory.follow = value;
    board.draw();
  };
  const keys = Object.values(routes).map(([text, colour]) => legendKey(text, board.theme.of(colour), "line"));
  const skips = picture.links.some((link) => picture.nodes[link.target].stage > picture.nodes[link.source].stage + 1);
  if (skips) keys.push(legendKey("skips a stage", board.theme.of(routes.memory[1]), "dash"));
  const distances = new Set(picture.links.map((link) => link.distance).filter(Boolean));
  if (distances.size) {
    const ink = picture.links.some((link) => link.limits) ? board.theme.danger : board.theme.of(routes.memory[1]);
    const distance = distances.size > 1 ? "n" : [...distances][0];
    const text = distance === 1 ? "+1: to the next sample" : `+${distance}: ${distance} samples later`;
    keys.push(legendKey(text, ink, "dash"));
  }
  if (picture.links.some((link) => link.ties)) keys.push(legendKey("buffer full", board.theme.danger, "dash"));
  return [
    el("span", { class: "legend grow" }, keys),
    choices("Cores and cuts", follow, board.memory.follow, setFollow),
    groupings.length > 1 &&
      choices("Grouping", groupings, picture.grouping, (value) => board.act("remember", { name: "grouping", value })),
    picture.nodes.length > 10 &&
      el("span", { class: "choices" }, zoom("−", "Zoom out", 1 / 1.6), zoom("+", "Zoom in", 1.6)),
  ].filter(Boolean);
}

export default define(({ root, signal, memory, resume }) => {
  memory.follow ??= true;
  const [top, tools, gutter, sheet, bottom] = ["top", "toolbar", "gutter", "drawing", "inspector"].map((name) =>
    el("div", { class: name }),
  );
  const scroller = el("div", { class: "scroller" }, sheet);
  root.append(top, tools, el("div", { class: "stages" }, gutter, scroller), bottom);

  // `hold` is the cut in the user's hand, and `focus` a chosen stage or cut; tasks are chosen page-wide.
  const board = { root, signal, memory, resume, scroller, sheet, tip: tooltip(root), hold: null, focus: null };
  // The server applies a command to what the user saw, or else after the commands that it has not yet answered.
  board.act = (name, values = {}) => {
    const { document, version, revision } = board.data;
    command(name, values, { document, seen: isSettled(version) ? revision : null });
  };
  board.locks = (name) => board.data.locked.includes(name);
  const showFigures = figures(top, board);
  const picture = stagePicture(gutter, board);
  const handles = cutHandles(board);
  const showInspector = inspector(bottom, board);

  const keepingFocus = (draw) => {
    const active = root.getRootNode().activeElement;
    draw();
    if (!active || active.isConnected) return;
    // What had the focus may be gone for good, as a cut that was removed.
    const heirs = [
      `[data-focus="${active.dataset.focus}"]:not(:disabled)`,
      active.matches(".cut") && ".cut:last-child",
      '.node[tabindex="0"]',
    ];
    heirs
      .map((heir) => heir && root.querySelector(heir))
      .find(Boolean)
      ?.focus({ preventScroll: true });
  };
  // Reading the width at each draw would make the browser lay the page out twice.
  board.draw = (width = board.place?.visible ?? scroller.clientWidth) =>
    keepingFocus(() => {
      board.place = geometry(board.data.picture, width, memory.zoom);
      tools.replaceChildren(...toolbar(board));
      showFigures();
      picture.draw();
      handles.draw();
      showInspector();
    });
  board.drawHeld = () => {
    showFigures();
    picture.drawStages();
    handles.draw();
  };
  board.choose = (focus) => {
    select({});
    board.focus = focus;
    showInspector();
  };
  board.zoom = (factor, anchor = scroller.clientWidth / 2) => {
    const share = (scroller.scrollLeft + anchor) / board.place.width;
    memory.zoom = clamp(memory.zoom * factor, 1, Math.max(1, 150 / board.place.fitted));
    board.draw();
    scroller.scrollLeft = share * board.place.width - anchor;
  };

  const wheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    board.zoom(Math.exp(-event.deltaY / 300), event.clientX - scroller.getBoundingClientRect().left);
  };
  scroller.addEventListener("wheel", wheel, { passive: false });
  // It has no width once it has left the page.
  const resized = new ResizeObserver(() => {
    const width = scroller.clientWidth;
    if (width && width !== board.place.visible) board.draw(width);
  });
  resized.observe(scroller);
  signal.addEventListener("abort", () => resized.disconnect());
  undoKeys((name) => {
    if (board.hold && !board.hold.released) handles.release(false);
    else board.act(name);
  }, signal);
  onOutbox(
    "change",
    () => {
      root.classList.toggle("busy", waiting().length > 0);
      resume();
      if (!board.hold) showFigures();
    },
    signal,
  );
  onTrial(showFigures, signal);
  onSelect(() => {
    board.focus = null;
    picture.showSelection(true);
    keepingFocus(showInspector);
  }, signal);

  const update = (data, theme) => {
    if (data.document !== memory.document) {
      Object.assign(memory, { document: data.document, zoom: 1 });
      board.focus = null;
    }
    handles.drop();
    Object.assign(board, { data, theme });
    board.tip.hide();
    board.draw();
  };
  // The picture stays while a cut is held, and then until the answer to its release.
  update.waits = ({ document, version }) =>
    board.hold && document === board.data.document && !(board.hold.released && isSettled(version));
  return update;
});
