// A sharp canvas that repaints at most once a frame, and what every drawing on one needs.
import { abbreviated } from "./labels.js";

export class Surface {
  /** `paint(context, width, height)` draws in CSS pixels. */
  constructor(canvas, paint, signal) {
    Object.assign(this, { canvas, paint, context: canvas.getContext("2d"), width: 0, height: 0, frame: 0 });
    const observer = new ResizeObserver(() => {
      if (canvas.clientWidth !== this.width || canvas.clientHeight !== this.height) this.now();
    });
    observer.observe(canvas);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      cancelAnimationFrame(this.frame);
    });
  }

  soon() {
    this.frame ||= requestAnimationFrame(() => this.now());
  }

  flush() {
    if (this.frame) this.now();
  }

  now() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    const { canvas, context } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(this, { width, height });
    if (!width || !height) return;
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.textBaseline = "middle";
    context.lineJoin = "round";
    this.paint(context, width, height);
    canvas.dataset.paints = Number(canvas.dataset.paints ?? 0) + 1;
  }
}

export function clipTo(context, left, top, right, bottom) {
  context.beginPath();
  context.rect(left, top, right - left, bottom - top);
  context.clip();
}

const widths = new Map();

/** The text, or an abbreviation of it, or nothing if too little of it fits. */
export function fitted(context, text, room) {
  const key = context.font + text;
  if (widths.size > 20000) widths.clear();
  if (!widths.has(key)) widths.set(key, context.measureText(text).width);
  if (widths.get(key) <= room) return text;
  const letters = Math.floor((text.length * room) / widths.get(key)) - 1;
  return letters < 6 ? "" : abbreviated(text, letters);
}

export function write(context, text, x, y, colour, align = "center") {
  context.fillStyle = colour;
  context.textAlign = align;
  context.fillText(text, x, y);
}

export function trace(context, points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
}

export function stroke(context, points, colour, width = 1, dashed = false) {
  trace(context, points);
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.setLineDash(dashed ? [4, 3] : []);
  context.stroke();
}

export function arrowHead(context, [fromX, fromY], [x, y], colour, size) {
  const angle = Math.atan2(y - fromY, x - fromX);
  const barb = (turn) => [x - size * Math.cos(angle + turn), y - size * Math.sin(angle + turn)];
  trace(context, [[x, y], barb(-0.45), barb(0.45)]);
  context.fillStyle = colour;
  context.fill();
}

export function distanceToSegment(x, y, [x0, y0], [x1, y1]) {
  const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
  const share = Math.max(0, Math.min(1, along));
  return Math.hypot(x - x0 - share * (x1 - x0), y - y0 - share * (y1 - y0));
}
