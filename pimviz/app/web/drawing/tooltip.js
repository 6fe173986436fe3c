import { clamp, el, togglePopover } from "./dom.js";

/** `show(event, text)` puts lines of text by the pointer, the first in bold. Empty text hides it.
 * `showAt(node, x, y, text)` puts them by a point of a node. */
export function tooltip(root) {
  const box = root.appendChild(
    el("div", { class: "tooltip", role: "tooltip", "aria-live": "polite", popover: "manual" }),
  );
  const hide = () => togglePopover(box, false);
  let shown;
  const show = ({ clientX, clientY }, text) => {
    if (!text) return hide();
    if (text !== shown) box.replaceChildren(...text.split("\n").map((line) => el("div", {}, line)));
    shown = text;
    togglePopover(box, true);
    const { width, height } = box.getBoundingClientRect();
    const below = clientY + 18 + height < innerHeight;
    box.style.left = `${clamp(clientX + 14, 4, innerWidth - width - 8)}px`;
    box.style.top = `${below ? clientY + 18 : clientY - height - 10}px`;
  };
  const showAt = (node, x, y, text) => {
    const { left, top } = node.getBoundingClientRect();
    show({ clientX: left + x, clientY: top + y }, text);
  };
  return { show, showAt, hide };
}
