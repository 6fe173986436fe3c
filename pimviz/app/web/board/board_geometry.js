// Where things go in the stage picture. A node has a column; boundary `b` lies just before node `b`.
import { clamp } from "../drawing/dom.js";
import { abbreviated } from "../drawing/labels.js";

const NARROWEST_COLUMN = 2;
const NARROWEST_STAGE = 22;

export function geometry({ nodes, bands }, visible, zoom) {
  const fitted = Math.max(visible / nodes.length, NARROWEST_COLUMN, (NARROWEST_STAGE * bands.length) / nodes.length);
  const column = fitted * zoom;
  const short = innerHeight < 800;
  const rows = { stage: 0, cores: 18, weights: 39, graph: 53 };
  rows.cuts = rows.graph + (short ? 92 : 126);
  rows.time = rows.cuts + 22;
  rows.end = rows.time + (short ? 42 : 52);

  const lanes = nodes.map((node) => node.lane);
  const [low, high] = [Math.min(...lanes), Math.max(...lanes)];
  const room = rows.cuts - rows.graph;
  const cards = column >= 84 && (high - low + 1) * 40 <= room;
  const pitch = Math.min(cards ? 52 : 38, (room - (cards ? 44 : 50)) / Math.max(high - low, 1));
  const middle = rows.graph + room / 2 + (cards && high > low ? 2 : 8);
  return {
    visible,
    fitted,
    column,
    rows,
    cards,
    pitch,
    width: column * nodes.length,
    edge: (boundary) => boundary * column,
    x: (node) => (node + 0.5) * column,
    y: (node) => middle + (nodes[node].lane - (low + high) / 2) * pitch,
    boundaryAt: (x) => clamp(Math.round(x / column), 0, nodes.length),
  };
}

/** The boundaries of the stages, both ends included, with a held cut where the user has it. */
export function stageEdges({ data, hold }) {
  const edges = [...data.picture.bands.map((band) => band.first), data.picture.nodes.length];
  if (hold) edges[hold.cut + 1] = hold.boundary;
  return edges;
}

/** Text cut short to fit about `width` pixels at 11 px. */
export function shortened(text, width) {
  return abbreviated(text, Math.max(Math.floor(width / 5.6), 1));
}
