// Elements are built from nodes and never from markup, so a name from a file stays text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

/** `el("button", { class: "on", onclick }, "text", child)` */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** An entry of a legend. `shape` is a class of `.swatch` in shared.css. */
export function legendKey(text, colour, shape = "box") {
  return el("span", { class: "key" }, el("i", { class: `swatch ${shape}`, style: `color:${colour}` }), text);
}

/** A row of a list: a name and its figure. With `onclick` it is a button. */
export function listEntry(name, figure, attributes = {}) {
  return el(
    attributes.onclick ? "button" : "div",
    { class: "entry", ...attributes },
    el("span", { class: "grow" }, name),
    el("span", { class: "figure muted" }, figure),
  );
}

/** Like `replaceChildren`, but a node that stays is not moved, so it keeps the focus and the caret. */
export function keepChildren(parent, nodes) {
  for (const child of [...parent.children]) if (!nodes.includes(child)) child.remove();
  for (const [at, node] of nodes.entries()) {
    if (parent.children[at] !== node) parent.insertBefore(node, parent.children[at] ?? null);
  }
}

/** A view leaves the page a moment before its signal aborts, and a popover outside the page throws. */
export function togglePopover(box, shown) {
  if (box.isConnected) box.togglePopover(shown);
}

/** `pointermove` waits for the next frame. Where the browser can, `listener` hears of a move at once as well. */
export function onPointerMoves(node, listener) {
  for (const type of ["pointerrawupdate", "pointermove"]) node.addEventListener(type, listener);
}

/** A function that calls `draw` at the next frame, once however often it is called. */
export function onceAFrame(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}

export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
