// The forges' published API descriptions, which live outside the repository, and checks against them.
import fs from 'node:fs';
import path from 'node:path';
import { root } from './programs.js';

export const specsFolder = process.env.SPECS ?? path.resolve(root, '../shared/specs');
export const FORGE_SPECS = ['gitea-1.25.5', 'forgejo-11.0.3', 'forgejo-15.0.3', 'forgejo-16.0.1'];

/** For a test's `skip` option. CI must have the descriptions. */
export const withoutSpecs =
  !fs.existsSync(specsFolder) && process.env.CI !== 'true' && 'the API descriptions are not here (set SPECS)';

const loaded = new Map();

export function loadSpec(name) {
  if (!loaded.has(name))
    loaded.set(name, JSON.parse(fs.readFileSync(path.join(specsFolder, `${name}.swagger.json`), 'utf8')));
  return loaded.get(name);
}

/** Follows $ref, and merges allOf. */
export function resolve(spec, node) {
  if (node?.$ref)
    return resolve(
      spec,
      node.$ref
        .split('/')
        .slice(1)
        .reduce((parent, key) => parent[key], spec),
    );
  if (!node?.allOf) return node;
  const parts = node.allOf.map((part) => resolve(spec, part));
  return { ...Object.assign({}, ...parts), properties: Object.assign({}, ...parts.map((part) => part.properties)) };
}

/** The operation that serves a concrete path below /api/v1, or undefined. The most literal template wins. */
export function findOperation(spec, method, concretePath) {
  const pattern = (template) =>
    new RegExp(
      `^${template
        .replaceAll('.', '\\.')
        .replace(/\{(filepath|archive)\}$/, '.+')
        .replace(/\{[^}]+\}/g, '[^/]+')}$`,
    );
  const literalLength = (template) => template.replace(/\{[^}]+\}/g, '').length;
  const [template] = Object.keys(spec.paths)
    .filter((each) => spec.paths[each][method.toLowerCase()] && pattern(each).test(concretePath))
    .sort((a, b) => literalLength(b) - literalLength(a));
  return template && spec.paths[template][method.toLowerCase()];
}

export const bodySchema = (spec, operation) =>
  resolve(spec, operation.parameters?.find((each) => each.in === 'body')?.schema);

export function replySchema(spec, operation, status) {
  const code = status ?? Object.keys(operation.responses).find((each) => each.startsWith('2'));
  return resolve(spec, resolve(spec, operation.responses[code])?.schema);
}

/** What is wrong with a value: members that the schema does not have, wrong types, values outside an enum. */
export function valueProblems(spec, unresolved, value, at = '$') {
  const schema = resolve(spec, unresolved);
  if (!schema || value === null) return [];
  const type = Array.isArray(value)
    ? 'array'
    : Number.isInteger(value) && schema.type !== 'number'
      ? 'integer'
      : typeof value;
  if (schema.type && schema.type !== type) return [`${at} is ${type}, not ${schema.type}`];
  if (schema.enum && !schema.enum.includes(value)) return [`${at} cannot be ${value}`];
  if (type === 'array') return value.flatMap((item, i) => valueProblems(spec, schema.items, item, `${at}[${i}]`));
  if (type !== 'object' || !schema.properties) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    schema.properties[key]
      ? valueProblems(spec, schema.properties[key], member, `${at}.${key}`)
      : [`${at}.${key} is unknown`],
  );
}

/** What is wrong with a request that `serve` recorded, and with a stand-in's `reply` to it if that is given. */
export function exchangeProblems(name, request, reply, status) {
  const spec = loadSpec(name);
  const operation = findOperation(spec, request.method, request.path.replace(/^.*?\/api\/v1/, ''));
  if (!operation) return [`${name} has no ${request.method} ${request.path}`];
  const known = (key) => operation.parameters?.some((each) => each.in === 'query' && each.name === key);
  return [
    ...[...request.query.keys()].filter((key) => !known(key)).map((key) => `the query key ${key} is unknown`),
    ...(request.json ? valueProblems(spec, bodySchema(spec, operation), request.json, 'body') : []),
    ...(reply === undefined ? [] : valueProblems(spec, replySchema(spec, operation, status), reply, 'reply')),
  ].map((problem) => `${name}, ${request.method} ${request.path}: ${problem}`);
}
