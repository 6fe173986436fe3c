// Wheel, drag and keys on a canvas, turned into zoom, pan, hover and click in its own pixels.

const STEP = 80;
const WAYS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

export const KEYS_HELP = "Shift and the arrows go from mark to mark, and Enter chooses one.";

/**
 * `to` has `zoom(factor, x, y)`, which says whether anything changed, `pan(dx, dy)`, `fit()`,
 * `hover(event, x, y)`, `leave()`, `click(x, y)`, and `keys`, further handlers by key.
 * For Shift and an arrow it has `step(dx, dy)`, which goes to the next mark that way, and `enter()` clicks that.
 */
export function gestures(surface, to, signal) {
  const { canvas } = surface;
  const listen = (target, type, handler) => {
    // A gesture reads the layout of the last paint, so a paint that is due comes first.
    const afterPaint = (event) => {
      surface.flush();
      handler(event);
    };
    target.addEventListener(type, afterPaint, { signal, passive: false });
  };
  const place = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  let pointer = null;
  let press = null;

  listen(canvas, "wheel", (event) => {
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
    to.leave();
    if (event.shiftKey) to.pan(0, -(dy || dx));
    else if (Math.abs(dx) > Math.abs(dy)) to.pan(-dx, 0);
    // With nothing left to zoom out of, the wheel scrolls the page.
    else if (!to.zoom(Math.exp(-dy * (event.ctrlKey ? 0.01 : 0.0025)), ...place(event))) return;
    event.preventDefault();
  });
  listen(canvas, "pointerdown", (event) => {
    if (event.button) return;
    press = { at: place(event), dragging: false };
    canvas.setPointerCapture(event.pointerId);
  });
  listen(canvas, "pointermove", (event) => {
    pointer = place(event);
    if (!press) return to.hover(event, ...pointer);
    const [dx, dy] = [pointer[0] - press.at[0], pointer[1] - press.at[1]];
    if (!press.dragging && Math.hypot(dx, dy) < 4) return;
    press = { at: pointer, dragging: true };
    canvas.style.cursor = "grabbing";
    to.leave();
    to.pan(dx, dy);
  });
  listen(canvas, "pointerup", (event) => {
    if (press && !press.dragging) to.click(...place(event));
    press = null;
    canvas.style.cursor = "";
  });
  listen(canvas, "pointercancel", () => (press = null));
  listen(canvas, "blur", to.leave);
  listen(canvas, "pointerleave", () => {
    pointer = null;
    to.leave();
  });

  const zoom = (factor) => () => to.zoom(factor, ...(pointer ?? [canvas.clientWidth / 2, canvas.clientHeight / 2]));
  const pan = (dx, dy) => () => to.pan(dx * STEP, dy * STEP);
  const anywhere = { w: zoom(1.4), s: zoom(1 / 1.4), a: pan(1, 0), d: pan(-1, 0), f: to.fit };
  const inFocus = {
    arrowleft: pan(1, 0),
    arrowright: pan(-1, 0),
    arrowup: pan(0, 1),
    arrowdown: pan(0, -1),
    enter: to.enter,
    ...to.keys,
  };
  // Letters also work under the pointer without a click, unless the user is typing.
  listen(window, "keydown", (event) => {
    const [origin] = event.composedPath();
    const typing = origin.matches?.("input, textarea, select, [contenteditable]");
    if (event.ctrlKey || event.metaKey || event.altKey || typing || event.defaultPrevented) return;
    const key = event.key.toLowerCase();
    const step = event.shiftKey && WAYS[key] ? () => to.step(...WAYS[key]) : null;
    const handler = origin === canvas ? (step ?? anywhere[key] ?? inFocus[key]) : pointer && anywhere[key];
    if (!handler) return;
    event.preventDefault();
    to.leave();
    handler();
  });
}
