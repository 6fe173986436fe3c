// Keeps the page's address in step with the work, without adding to the browser's history.
import { define } from "./component.js";

export default define(() => (fields) => {
  const address = new URL(location.href);
  for (const [name, value] of Object.entries(fields)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(history.state, "", address);
});
