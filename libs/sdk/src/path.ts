/** A template tag that keeps each id inside its own path segment. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  return String.raw(parts, ...ids.map(segment));
}

function segment(id: string): string {
  // A URL resolves these away even when they are encoded, which would reach another route.
  if (!id || id === '.' || id === '..') throw new TypeError(`${JSON.stringify(id)} is not an id.`);
  return encodeURIComponent(id);
}
