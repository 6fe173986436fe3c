// Asks the server what a held cut would give. One numbered question is in flight at a time,
// and answers to an earlier hold are dropped. See pimviz/app/previews.py for the other end.

// A bound is shown only if the period takes longer than this, so that quick cases do not flicker.
const BOUND_DELAY_MS = 40;

export function previews(board, changed) {
  let socket, question, wanted, waiting, frame;
  let [holds, asked] = [0, 0];
  let answers = new Map();

  const redraw = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => board.hold && !board.hold.released && changed());
  };
  const flush = () => {
    if (waiting || wanted === undefined || socket.readyState !== WebSocket.OPEN) return;
    waiting = ++asked;
    socket.send(JSON.stringify({ ...question, number: waiting, position: wanted }));
    wanted = undefined;
  };
  const receive = ({ data }) => {
    const { hold, number, position, bound, ...answer } = JSON.parse(data);
    if (number === waiting) waiting = 0;
    flush();
    if (hold !== question?.hold) return;
    const known = Object.assign(answers.get(position) ?? {}, answer);
    answers.set(position, known);
    if (!bound) return redraw();
    setTimeout(() => {
      known.figures ??= bound;
      redraw();
    }, BOUND_DELAY_MS);
  };
  const connect = () => {
    if (socket?.readyState <= WebSocket.OPEN) return;
    const address = new URL(board.data.previews, location.href);
    address.protocol = address.protocol.replace("http", "ws");
    waiting = 0;
    socket = Object.assign(new WebSocket(address), { onopen: flush, onmessage: receive });
  };
  board.root.addEventListener("pointerenter", connect);
  board.root.addEventListener("focusin", connect);
  board.signal.addEventListener("abort", () => socket?.close());

  return {
    begin(cut, positions) {
      const { work, revision } = board.data;
      question = { hold: ++holds, work, revision, cut, positions, follow: board.memory.follow };
      answers = new Map();
      connect();
      this.ask(null);
    },
    ask(position) {
      wanted = position;
      flush();
    },
    answer: (position) => answers.get(position) ?? {},
    end() {
      if (question && socket.readyState === WebSocket.OPEN) socket.send("null");
      question = wanted = undefined;
    },
  };
}
