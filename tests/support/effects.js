// Compares the state of something before and after a write.

/**
 * The paths that changed without being expected, and the expected ones that did not. Each state is {"a.b": value}.
 * An expected path covers those below it, and one that ends in "?" may stay as it was.
 */
export function surprises(old, current, expected) {
  const changed = Object.keys({ ...old, ...current }).filter((path) => old[path] !== current[path]);
  const covers = (prefix, path) => `${path}.`.startsWith(`${prefix.replace(/\?$/, '')}.`);
  return [
    ...changed
      .filter((path) => !expected.some((prefix) => covers(prefix, path)))
      .map((path) => `${path} changed from ${JSON.stringify(old[path])} to ${JSON.stringify(current[path])}`),
    ...expected
      .filter((prefix) => !prefix.endsWith('?') && !changed.some((path) => covers(prefix, path)))
      .map((prefix) => `${prefix} did not change`),
  ];
}
