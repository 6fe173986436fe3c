// A timeline too large to send whole. A gesture draws what is here at once, and then the stretch in view
// is fetched at the detail that it can show. See pimviz/app/server/stretches.py.
import { serverAddress } from "../page/address.js";
import { decode } from "../page/component.js";

const PAUSE_MS = 60;
// Zooming in by less than this asks for nothing.
const CLOSER = 1.4;

export class Detail {
  constructor(view) {
    this.view = view;
    view.signal.addEventListener("abort", () => clearTimeout(this.timer));
  }

  /** Ask for the stretch in view, once it has rested, unless what is here serves. */
  follow() {
    clearTimeout(this.timer);
    const { data, range, chain, root } = this.view;
    if (!data.zoom) return;
    const [start, end] = range;
    const { zoom } = data;
    const slack = (end - start) / 1000;
    const covered = zoom.start <= start + slack && end - slack <= zoom.end;
    // New bars would close the chain behind a wait.
    const sharp = zoom.finest || chain.length > 0 || CLOSER * (end - start) > zoom.length;
    root.toggleAttribute("data-coarse", !(covered && sharp));
    if (!(covered && sharp) && !this.fetching) this.timer = setTimeout(() => this.fetch(zoom.token, range), PAUSE_MS);
  }

  /** One request at a time. If it fails, the coarse picture stays, and the next gesture asks again. */
  async fetch(token, [start, end]) {
    const { view } = this;
    const address = serverAddress(`stretch?${new URLSearchParams({ token, start, end })}`);
    this.fetching = true;
    const bytes = await fetch(address, { signal: view.signal })
      .then((response) => (response.ok ? response.arrayBuffer() : null))
      .catch(() => null);
    this.fetching = false;
    if (view.data.zoom?.token !== token) this.follow();
    else if (bytes) view.update({ ...view.data, ...decode(new Uint8Array(bytes)) }, view.theme);
  }

  /** Go to a step of the critical cycle, whose bar may not have been sent yet. */
  seek(moment, core, fresh) {
    const { view } = this;
    const { bars, rows } = view.timeline;
    const row = rows.findIndex((one) => one[3] === core);
    if (view.kept.moment !== moment) {
      const length = Math.max(moment.length, 1);
      view.range = [moment.end - 3 * length, moment.end + 2 * length];
      view.scrollTo(row);
    }
    view.kept.moment = moment;
    const within = (bar) => bars.start[bar] >= moment.end - moment.length && bars.end[bar] <= moment.end;
    view.focus = [...bars.row.keys()].filter((bar) => bars.row[bar] === row && within(bar)).slice(0, 200);
    if (fresh) view.root.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
}
