// One layer's mapping. Pointing at a choice shows its period at the top of the page, and a click applies it.
import { previews } from "../board/board_previews.js";
import { clamp, el, onceAFrame, onPointerMoves } from "../drawing/dom.js";
import { counted } from "../drawing/units.js";
import { command, isSettled } from "../page/outbox.js";
import { select, selected } from "../page/selection.js";
import { showTrial } from "../page/trial.js";
import { choiceCurve, placeAt } from "./layers_curve.js";
import { matrixPicture } from "./layers_matrix.js";

const STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -Infinity, End: Infinity };

/** Gives `show(row, data, theme)`. */
export function mappingEditor(root, { signal, memory }) {
  const [title, blocks, fields, matrix] = [
    el("div", { class: "title" }),
    el("span", { class: "blocks" }),
    el("div", { class: "toolbar" }),
    el("div", { class: "matrix" }),
  ];
  const curve = el("div", { class: "choice-curve", role: "slider", tabindex: 0 });
  const [help, caption] = [el("div", { class: "muted note" }), el("div", { class: "muted note" })];
  root.append(title, fields, curve, help, matrix, caption);
  const host = { signal };
  // `opened` is what the server says of the layer, and `tried` the choice under the pointer or the keys.
  let row, theme, subject, opened, drawn;
  let tried = null;
  let applied = false;
  const drawSoon = onceAFrame(() => opened && draw());

  const oracle = previews(host, (position) => {
    if (position === null) {
      if (opened) return;
      opened = oracle.answer(null);
      drawFields();
    }
    if (position === tried) tell();
    drawSoon();
  });

  function tell() {
    showTrial(tried === null || tried === opened?.present ? null : oracle.answer(tried));
  }

  function tryAt(position) {
    if (position === tried || applied || (position !== null && !opened?.values?.length)) return;
    tried = position;
    if (tried !== null && tried !== opened.present) oracle.ask(tried);
    tell();
    drawSoon();
  }

  function give(name, values) {
    const { document, version, revision, locked } = host.data;
    if (locked) return;
    applied = true;
    // The table is sorted anew, and the editor must stay with this layer.
    if (selected().layer !== row.name) select({ layer: row.name });
    command(name, { layer: row.name, ...values }, { document, seen: isSettled(version) ? revision : null });
  }

  function apply() {
    if (applied || tried === null || tried === opened.present || oracle.answer(tried).misfit) return;
    give("set_mapping", { field: opened.field, value: opened.values[tried][0] });
  }

  function drawFields() {
    const focused = fields.contains(root.getRootNode().activeElement);
    const button = ([field, label, about, value]) => {
      const onclick = () => {
        memory.field = field;
        begin();
      };
      return el(
        "button",
        { class: "button", title: about, "aria-pressed": field === opened.field, onclick },
        `${label} `,
        el("b", {}, value),
      );
    };
    const everywhere = el(
      "button",
      {
        class: "button",
        title: "Give this mapping to the same layer of the other blocks",
        onclick: () => give("map_blocks_alike", {}),
      },
      `Use in ${counted(opened.twins ?? 0, "other block")}`,
    );
    fields.replaceChildren(...(opened.fields ?? []).map(button));
    blocks.replaceChildren(opened.twins && !host.data.locked ? everywhere : "");
    if (focused) fields.querySelector("[aria-pressed=true]")?.focus();
    const [, label, about] = opened.fields?.find(([field]) => field === opened.field) ?? [];
    const how = host.data.locked ? "Mappings are locked here." : "Point to try, click to apply.";
    help.textContent =
      opened.misfit ?? (label ? `The period by ${label.toLowerCase()}. ${how}` : "It can be laid in one way only.");
    Object.assign(curve, { hidden: !label, ariaLabel: label, title: "" });
    help.title = about ?? "";
  }

  function draw() {
    const { values = [], present } = opened;
    root.ariaBusy = false;
    const shown = (tried !== null && oracle.answer(tried).matrix) || opened.matrix;
    caption.textContent = shown?.caption ?? "";
    matrix.replaceChildren(shown ? matrixPicture(shown, host.data.window_colours.map(theme.of), matrix) : "");
    if (!values.length || !curve.clientHeight) return;
    const points = values.map(([, label], at) => {
      const { figures, misfit } = oracle.answer(at);
      const [ns, text] =
        at === present
          ? host.data.period
          : figures && figures.status !== "bound"
            ? [figures.period_ns, figures.period]
            : [];
      return { label, ns, text, misfit };
    });
    curve.replaceChildren(choiceCurve(points, present, tried, curve));
    curve.dataset.subject = subject;
    drawn = { layer: row.name, field: opened.field, values };
    Object.assign(curve, {
      ariaValueMax: values.length - 1,
      ariaValueNow: tried ?? present,
      ariaValueText: values[tried ?? present][1],
    });
  }

  function begin() {
    const { document, revision } = host.data;
    const wanted = JSON.stringify([document, revision, row.name, memory.field]);
    if (wanted === subject) return;
    [subject, opened, tried, applied] = [wanted, null, null, false];
    root.ariaBusy = true;
    showTrial(null);
    blocks.replaceChildren();
    title.replaceChildren(el("b", {}, row.cells.layer[1]), el("span", { class: "muted" }, row.about), blocks);
    if (row.mapped) return oracle.begin("mapping", { layer: row.name, field: memory.field ?? null }, []);
    oracle.end();
    opened = { misfit: "Only the layers of an ONNX model have mappings." };
    drawFields();
    draw();
  }

  const pointed = (event) =>
    placeAt(
      event.clientX - curve.getBoundingClientRect().left,
      curve.clientWidth,
      (opened ?? drawn)?.values?.length ?? 1,
    );
  curve.onpointerdown = (event) => tryAt(pointed(event));
  onPointerMoves(curve, curve.onpointerdown);
  curve.onpointerup = (event) => {
    tryAt(pointed(event));
    if (event.button !== 0) return;
    if (opened && !applied) return apply();
    // The last click is still being answered, and this one is meant for the curve that is on screen.
    if (drawn?.layer === row.name) give("set_mapping", { field: drawn.field, value: drawn.values[pointed(event)][0] });
  };
  curve.onpointerleave = curve.onblur = () => tryAt(null);
  // A held cut takes the server's attention, and this asks for it back.
  root.onpointerenter = () => row?.mapped && oracle.ask(null);
  curve.onkeydown = (event) => {
    if (STEPS[event.key] && opened)
      tryAt(clamp((tried ?? opened.present) + STEPS[event.key], 0, opened.values.length - 1));
    else if (["Enter", " "].includes(event.key)) apply();
    else if (event.key === "Escape") tryAt(null);
    else return;
    event.preventDefault();
  };
  const resized = new ResizeObserver(drawSoon);
  for (const box of [curve, matrix]) resized.observe(box);
  signal.addEventListener("abort", () => {
    resized.disconnect();
    oracle.end();
    showTrial(null);
  });

  return (newRow, data, newTheme) => {
    // An edit that was refused leaves the entry as it was.
    if (applied && data !== host.data && isSettled(data.version)) subject = null;
    [row, host.data, theme] = [newRow, data, newTheme];
    begin();
    drawSoon();
  };
}
