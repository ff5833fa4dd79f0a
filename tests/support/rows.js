// The tools as the program describes them, and arguments that fit any of them.
import { run } from './process.js';

export const rows = JSON.parse((await run(['tools', '--json'])).stdout);

const SHA = 'a'.repeat(40);
const SAMPLES = {
  workflow: 'ci.yml',
  url: '/acme/site/releases/download/v1/a.txt',
  depends_on: '2',
  color: '#336699',
  sha: SHA,
  head_commit_id: SHA,
  commit_id: SHA,
  head_sha: SHA,
  due_date: '2030-01-01',
  due_on: '2030-01-01',
};

function sampleValue(name, schema) {
  if (schema.enum) return schema.enum[0];
  if (schema.type === 'array') return [sampleValue(name, schema.items)];
  if (schema.type === 'object') return sampleArguments(schema);
  return { integer: 1, boolean: true }[schema.type] ?? SAMPLES[name] ?? 'sample';
}

/** A value for each required property of an object's schema. */
export function sampleArguments(schema) {
  return Object.fromEntries((schema.required ?? []).map((name) => [name, sampleValue(name, schema.properties[name])]));
}
