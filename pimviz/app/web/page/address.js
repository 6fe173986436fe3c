/** The address of one of the server's routes. The page may lie under any path. */
export function serverAddress(route) {
  return new URL(route, location.origin + location.pathname.replace(/[/]?$/, "/"));
}
