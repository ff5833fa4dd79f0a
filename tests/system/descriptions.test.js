// Every row against the published API descriptions of Gitea and three versions of Forgejo.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { rows } from '../support/rows.js';
import {
  bodySchema,
  findOperation,
  FORGE_SPECS,
  loadSpec,
  replySchema,
  resolve,
  withoutSpecs,
} from '../support/specs.js';

// What a description lacks although a row has it. The tools deal with each, and their own tests show how.
const KNOWN_GAPS = [
  { specs: /gitea|forgejo-1[15]/, gaps: ['cancel_action_run route'] },
  { specs: /gitea/, gaps: ['list_issues query:sort'] },
];

// These rows state Gitea's routes and fields. What Forgejo's adapter sends and reads is checked on its stand-in.
const ADAPTED = /^(list|get)_action_/;

function hasField(spec, unresolved, [key, ...rest]) {
  const schema = resolve(spec, unresolved);
  if (key === undefined || !schema) return schema !== undefined;
  return schema.type === 'array'
    ? hasField(spec, schema.items, [key, ...rest])
    : hasField(spec, schema.properties?.[key] ?? schema.additionalProperties, rest);
}

function gaps(spec, { route }) {
  const [template, fixedQuery = ''] = route.path.split('?');
  const path = template.replace('~', '/repos/o/r').replace(/\{[^}]+\}/g, 'x');
  const operation = findOperation(spec, route.method, path);
  if (!operation) return ['route'];
  const queryKeys = [...new URLSearchParams(fixedQuery).keys(), ...route.query];
  // A deletion's view is of the thing as it is read beforehand.
  const reply =
    replySchema(spec, operation) ?? (route.fields.length > 0 && replySchema(spec, findOperation(spec, 'GET', path)));
  const object = (route.rows_key && reply?.properties?.[route.rows_key]) || reply;
  return [
    ...queryKeys
      .filter((key) => !operation.parameters?.some((each) => each.in === 'query' && each.name === key))
      .map((key) => `query:${key}`),
    ...route.body.filter((key) => !bodySchema(spec, operation)?.properties?.[key]).map((key) => `body:${key}`),
    ...route.fields.filter((field) => !hasField(spec, object, field.split('.'))).map((field) => `field:${field}`),
  ];
}

for (const name of FORGE_SPECS) {
  test(`routes, parameters, body fields and views match ${name}`, { skip: withoutSpecs }, () => {
    const found = rows
      .filter((row) => row.route && !(name.startsWith('forgejo') && ADAPTED.test(row.name)))
      .flatMap((row) => gaps(loadSpec(name), row).map((gap) => `${row.name} ${gap}`));
    const known = KNOWN_GAPS.filter(({ specs }) => specs.test(name)).flatMap((entry) => entry.gaps);
    assert.deepEqual(found.sort(), known.sort());
  });
}
