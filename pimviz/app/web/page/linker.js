// The server sends this file with the text of every module, since a request for each is slow while it starts.

/** Gives `load(name)`, which imports a module. Modules may not import each other in a circle. */
export function linker(sources) {
  const addresses = new Map();
  const addressOf = (name) => {
    if (!addresses.has(name)) {
      const linked = sources[name].replace(/ from "[\w./]*\/(\w+)\.js";/g, (_, each) => ` from "${addressOf(each)}";`);
      const blob = new Blob([linked, `\n//# sourceURL=${name}.js`], { type: "text/javascript" });
      addresses.set(name, URL.createObjectURL(blob));
    }
    return addresses.get(name);
  };
  return (name) => import(addressOf(name));
}
