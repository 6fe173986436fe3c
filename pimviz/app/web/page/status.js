// Keeps the page in step with the server: the channel, reruns, the address, and the progress of jobs.

import { el, keepChildren } from "../drawing/dom.js";
import { serverAddress } from "./address.js";
import { dataOf, define, showEarly } from "./component.js";
import { announce, answered, command, onOutbox, post, waiting } from "./outbox.js";

const RETRY_MS = 700;
let firstSession;

function showAddress({ address: fields, link }, isFirst) {
  const address = new URL(location.href);
  const asked = Object.fromEntries(address.searchParams);
  const [sample, edits, own] = link;
  // The server has shown one's own document as it now is. That suits a reload, but not an older link to it.
  const followed = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  const older = asked[sample] && asked[own] === fields[own] && (asked[edits] ?? null) !== fields[edits];
  if (isFirst && followed && older) command("follow_link", { link: asked });
  for (const [name, value] of Object.entries(fields)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(history.state, "", address);
}

/** A rerun would cut short the one that is running, with its click, and would close a dialog. */
const mayRerun = () => !document.querySelector("[role=dialog], [data-test-script-state^=r]");

/** Rows outlive redraws, so that their buttons can be clicked. */
function jobRows(root, cancel) {
  const rows = new Map();
  const rowOf = (name) => {
    const button = el("button", { class: "button", onclick: () => cancel(name) });
    return el("div", { class: "job" }, el("div", { class: "grow" }, el("div"), el("progress")), button);
  };
  const lost = el(
    "div",
    { class: "job lost", role: "alert" },
    "The server does not answer. Your edits wait here for it.",
  );
  return (jobs, isLost) => {
    const shown = jobs.map(({ name, text, share, stop }) => {
      if (!rows.has(name)) rows.set(name, rowOf(name));
      const [about, button] = rows.get(name).children;
      [about.firstChild.textContent, about.lastChild.value, button.textContent] = [text, share, stop];
      return rows.get(name);
    });
    keepChildren(root, isLost ? [lost] : shown);
  };
}

/** Streamlit disables a download's button while its file is made, which drops the focus. */
function keepDownloadFocus(signal) {
  const onclick = ({ target }) => {
    const button = target.closest?.("[data-testid=stDownloadButton] button");
    if (!button) return;
    const observer = new MutationObserver(() => {
      if (button.disabled) return;
      observer.disconnect();
      if (!document.activeElement.matches("button, input, a")) button.focus();
    });
    observer.observe(button, { attributeFilter: ["disabled"] });
  };
  document.addEventListener("click", onclick, { capture: true, signal });
}

export default define(({ root, send, signal }) => {
  let data, latest, socket, timer;
  let [everOpen, isLost, rerunAt] = [false, false, 0];
  const isOpen = () => socket?.readyState === WebSocket.OPEN;
  const ask = (message) => {
    if (isOpen()) socket.send(JSON.stringify(message));
    return isOpen();
  };
  const showJobs = jobRows(root, (name) => ask({ cancel: name }) || send("cancel", name));

  const catchUp = () => {
    clearTimeout(timer);
    const [pending, behind] = [waiting().length > 0, latest.stamp !== data.stamp];
    root.toggleAttribute("data-behind", pending || behind || latest.opening);
    showJobs(latest.jobs, isLost);
    announce("jobs", latest.jobs);
    // With no channel, reruns carry the commands and ask about jobs.
    const alone = socket?.readyState > WebSocket.OPEN || socket?.isRetry;
    const wanted = isOpen() ? behind && !pending : alone && (pending || latest.opening || latest.jobs.length > 0);
    if (!wanted) return;
    if (mayRerun() && performance.now() > rerunAt) {
      rerunAt = performance.now() + RETRY_MS;
      send(...(pending ? ["commands", waiting()] : ["redraw", true]));
    }
    timer = setTimeout(catchUp, 20);
  };
  // The rest of the page catches up once the figures and the timeline have been painted.
  const catchUpSoon = () => {
    root.toggleAttribute("data-behind", true);
    clearTimeout(timer);
    if (document.hidden) catchUp();
    else requestAnimationFrame(() => setTimeout(catchUp));
  };

  const onmessage = (event) => {
    if (typeof event.data !== "string") return showEarly(new Uint8Array(event.data));
    const message = JSON.parse(event.data);
    if (message.hold) return announce("preview", message);
    // The server has been restarted. The address and the outbox have all that it takes to go on.
    if (message.forgotten) return everOpen ? location.reload() : socket.close();
    // After a break Streamlit may have dropped the session, which only a rerun shows.
    if (isLost) data = { ...data, stamp: null };
    [latest, everOpen, isLost] = [message, true, false];
    if (message.done) answered([message.done], message.versions);
    catchUpSoon();
  };
  const connect = (isRetry) => {
    const address = serverAddress(data.channel);
    address.protocol = address.protocol.replace("http", "ws");
    socket = Object.assign(new WebSocket(address), { binaryType: "arraybuffer", onmessage, isRetry });
    socket.onopen = () => {
      socket.send(data.session);
      waiting().forEach(post.send);
      announce("open");
    };
    socket.onclose = () => {
      if (signal.aborted) return;
      isLost = everOpen;
      catchUp();
      setTimeout(() => signal.aborted || connect(true), everOpen ? RETRY_MS : 10 * RETRY_MS);
    };
  };

  keepDownloadFocus(signal);
  post.ask = ask;
  post.send = (given) =>
    ask({ command: given, phase: dataOf("timeline")?.phase ?? null, layers: Boolean(dataOf("layers")) });
  onOutbox(
    "change",
    () => {
      rerunAt = 0;
      catchUpSoon();
    },
    signal,
  );
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    socket.close();
  });

  return (fresh) => {
    const isFirst = !firstSession;
    firstSession ??= fresh.session;
    // After a long disconnection Streamlit starts a new session from the address that the page first had.
    if (fresh.session !== firstSession) return location.reload();
    [data, post.document] = [fresh, fresh.document];
    if (isOpen() && latest) rerunAt = 0;
    else latest = fresh;
    if (!isOpen()) answered(fresh.answered);
    if (!socket) connect(false);
    showAddress(fresh, isFirst);
    catchUpSoon();
  };
});
