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

/** {kind, version, title} of the forge that gives this text as its version. */
export function identify(reported) {
  const [version, build] = reported.split('+');
  const name = build?.startsWith('gitea-') ? 'Forgejo' : 'Gitea';
  return { kind: name.toLowerCase(), version, title: `${name} ${version}` };
}

/** The name of the description of a forge's release series, such as Gitea 1.25 or Forgejo 15, if there is one. */
export function specFor({ kind, version }) {
  const series = version.split('.', kind === 'gitea' ? 2 : 1).join('.');
  return FORGE_SPECS.find((name) => name.startsWith(`${kind}-${series}.`));
}

/** One spelling for a route such as "GET ~/actions/runs/{id}", since the forges name its parameters differently. */
export const routeKey = (route) => route.replace('~', '/repos/{}/{}').replace(/\{[^}]*\}/g, '{}');

export const routesOf = (spec) =>
  Object.entries(spec.paths).flatMap(([template, operations]) =>
    Object.keys(operations).map((method) => routeKey(`${method.toUpperCase()} ${template}`)),
  );

const matchers = new WeakMap();

/** A description's path templates with their patterns, the most literal first. */
function matchersOf(spec) {
  const pattern = (template) =>
    new RegExp(
      `^${template
        .replaceAll('.', '\\.')
        .replace(/\{(filepath|archive)\}$/, '.+')
        .replace('{diffType}', '(diff|patch)')
        .replace(/\{[^}]+\}/g, '[^/]+')}$`,
    );
  const literalLength = (template) => template.replace(/\{[^}]+\}/g, '').length;
  if (!matchers.has(spec)) {
    const templates = Object.keys(spec.paths).sort((a, b) => literalLength(b) - literalLength(a));
    matchers.set(
      spec,
      templates.map((template) => [template, pattern(template)]),
    );
  }
  return matchers.get(spec);
}

/** The path template that serves a concrete path below /api/v1, or undefined. */
export const findTemplate = (spec, method, concretePath) =>
  matchersOf(spec).find(
    ([template, pattern]) => spec.paths[template][method.toLowerCase()] && pattern.test(concretePath),
  )?.[0];

export const findOperation = (spec, method, concretePath) =>
  spec.paths[findTemplate(spec, method, concretePath)]?.[method.toLowerCase()];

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

/** What is wrong with the query and the body of a request for this operation. */
export function requestProblems(spec, operation, { query, json }) {
  const known = (key) => operation.parameters?.some((each) => each.in === 'query' && each.name === key);
  const schema = bodySchema(spec, operation);
  return [
    ...[...query.keys()].filter((key) => !known(key)).map((key) => `the query key ${key} is unknown`),
    ...(json ? valueProblems(spec, schema ?? { properties: {} }, json, 'body') : []),
  ];
}

/** What is wrong with a request that `serve` recorded, and with a stand-in's `reply` to it if that is given. */
export function exchangeProblems(name, request, reply, status) {
  const spec = loadSpec(name);
  const operation = findOperation(spec, request.method, request.path.replace(/^.*?\/api\/v1/, ''));
  if (!operation) return [`${name} has no ${request.method} ${request.path}`];
  return [
    ...requestProblems(spec, operation, request),
    ...(reply === undefined ? [] : valueProblems(spec, replySchema(spec, operation, status), reply, 'reply')),
  ].map((problem) => `${name}, ${request.method} ${request.path}: ${problem}`);
}
