// Job logs made of captured output: one toolchain's failure, buried at random in what passing builds and tests print.
import fs from 'node:fs';
import path from 'node:path';
import { root } from './programs.js';

export const captured = (group, name) =>
  fs
    .readFileSync(path.join(root, 'tests/fixtures/logs', group, `${name}.txt`), 'utf8')
    .replace(/\n$/, '')
    .split('\n');

/** Whole numbers below a bound, the same for the same seed. */
export function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return (bound) => {
    state = Math.imul(state, 1664525) + 1013904223;
    return Math.floor(((state >>> 0) / 2 ** 32) * bound);
  };
}

/** {lines, from, to}: at least 3,000 passing lines, and `failure` among them from line `from` to line `to`. */
export function bury(failure, seed) {
  const random = seeded(seed);
  const outputs = fs
    .readdirSync(path.join(root, 'tests/fixtures/logs/passing'))
    .sort()
    .map((name) => captured('passing', path.basename(name, '.txt')));
  const parts = [];
  for (let missing = 3000 + random(2000); missing > 0; missing -= parts.at(-1).length)
    parts.push(outputs[random(outputs.length)]);
  const before = parts.splice(0, random(parts.length + 1)).flat();
  return {
    lines: [...before, ...failure, ...parts.flat()],
    from: before.length + 1,
    to: before.length + failure.length,
  };
}

/** As Gitea stores them. */
export const stamped = (lines) => lines.map((line) => `2026-03-04T05:06:07.1234567Z ${line}\n`).join('');

/** The {number, matters, text} of each numbered line in a reply. */
export const quotedLines = (text) =>
  [...text.matchAll(/^(\d+)([:-])(.*)$/gm)].map(([, number, mark, line]) => ({
    number: Number(number),
    matters: mark === ':',
    text: line,
  }));
