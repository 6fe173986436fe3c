// The board's own socket, which is quicker than a rerun. See pimviz/app/channel.py for the other end.
import { dataOf, showEarly } from "./component.js";

export function channel(board) {
  let socket;
  let unanswered = 0;
  // The rest of the page catches up once the board and the timeline have been painted.
  const rerun = () => requestAnimationFrame(() => setTimeout(() => board.send("edited", true)));

  const onmessage = ({ data }) => {
    if (typeof data !== "string") return showEarly(new Uint8Array(data));
    const answer = JSON.parse(data);
    if (!answer.edited) self.onAnswer(answer);
    else if (--unanswered === 0) rerun();
  };
  const onclose = () => {
    if (unanswered) board.send("edit", { action: "dismiss", revision: 0 });
    unanswered = 0;
  };
  const connect = () => {
    if (socket?.readyState <= WebSocket.OPEN) return;
    const address = new URL(board.data.channel, location.href);
    address.protocol = address.protocol.replace("http", "ws");
    socket = Object.assign(new WebSocket(address), { binaryType: "arraybuffer", onopen: () => self.onOpen(), onmessage, onclose });
  };
  board.root.addEventListener("pointerenter", connect);
  board.root.addEventListener("focusin", connect);
  board.signal.addEventListener("abort", () => socket?.close());

  const self = {
    connect,
    /** Whether the message could be sent. */
    post(message) {
      if (socket?.readyState !== WebSocket.OPEN) return false;
      socket.send(JSON.stringify(message));
      return true;
    },
    edit(edit) {
      if (self.post({ work: board.data.work, edit, phase: dataOf("timeline")?.phase ?? null })) unanswered++;
      else board.send("edit", edit);
    },
  };
  return self;
}
