// Names cut to fit, as pimviz.model.labels cuts them.

const CONTAINER = /^(?:[A-Za-z]+(?=\d+[._])|[A-Za-z._]+[._](?=\d+[._]))/;
const PHRASE = /^(.+?)( after | to )(.+)$/s;
const PATH = /^([^\d ]*\d+(?:[._]\d+)*(?=[._])|)(.*)[. ]([A-Za-z].*)$/s;
const LEAST_OBJECT = 10;

const initialled = (name) => name.replace(CONTAINER, (words) => words.replace(/([A-Za-z])[A-Za-z]+/g, "$1"));

function withoutMiddle(name) {
  const [, block, middle, last] = name.match(PATH) ?? [];
  if (!middle) return [];
  const ends = [...middle.matchAll(/[._ ]/g)].map((found) => found.index).reverse();
  return [...ends.map((end) => `${block}${middle.slice(0, end)}…${last}`), `…${last}`];
}

/** A name in so many letters. An ellipsis stands for what is cut, and its block and ending go last. */
export function abbreviated(whole, letters) {
  if (whole.length <= letters) return whole;
  const [, subject, link, object] = whole.match(PHRASE) ?? [];
  if (subject) {
    const room = letters - subject.length - link.length;
    if (room >= LEAST_OBJECT || initialled(object).length <= room) return subject + link + abbreviated(object, room);
    if (room >= 0) return `${subject}${link.trimEnd()}…`;
    return `${abbreviated(subject, letters - 1).replace(/…$/, "")}…`;
  }
  const name = initialled(whole);
  const fitting = [name, ...withoutMiddle(name)].find((form) => form.length <= letters);
  if (fitting) return fitting;
  const number = name.match(/\d{1,3}[a-z]?$/)?.[0] ?? "";
  const ending = number.length + 2 <= letters ? number : "";
  return `${name.slice(0, Math.max(letters - 1 - ending.length, 0))}…${ending}`;
}
