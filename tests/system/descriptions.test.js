// Every row of the endpoint tables against the published API description of each version that is sent it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';
import { program } from '../support/programs.js';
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

const endpoints = JSON.parse(
  execFileSync(path.join(path.dirname(program), 'tests/support/endpoints'), { encoding: 'utf8' }),
);
const FORGEJO_BASE = [1, 22];

// What a description lacks although a tool can send it. The tools deal with each, and their own tests show how.
const KNOWN_GAPS = [
  // Only Gitea's templates can name assignees. Elsewhere the field is absent, and nobody is assigned.
  { specs: /forgejo/, gaps: ['~/issue_templates field:assignees'] },
  { specs: /gitea/, gaps: ['list_issues query:sort'] },
];

// Fields that only one of the forges has. A view leaves out what a reply lacks.
const OF_THE_OTHER_FORGE = {
  gitea: / field:(assets\.type|apply_to_admins|needs_approval)$/,
  forgejo: / field:(has_code|priority|block_admin_merge_override|(enable_)?force_push\w*)$/,
};

const isBefore = (a, b) => (a[0] - b[0] || a[1] - b[1]) < 0;

function rowsFor(forge, version) {
  const own = endpoints.filter((row) => row.forge === forge);
  const inherited =
    forge === 'forgejo' ? rowsFor('gitea', FORGEJO_BASE).filter((row) => !own.some(({ id }) => id === row.id)) : [];
  const applies = (row) =>
    row.path && !isBefore(version, row.since ?? [0, 0]) && isBefore(version, row.until ?? [Infinity, 0]);
  return [...own.filter(applies), ...inherited];
}

function hasField(spec, unresolved, [key, ...rest]) {
  const schema = resolve(spec, unresolved);
  if (key === undefined || !schema) return schema !== undefined;
  return schema.type === 'array'
    ? hasField(spec, schema.items, [key, ...rest])
    : hasField(spec, schema.properties?.[key] ?? schema.additionalProperties, rest);
}

function gaps(spec, { id, method, path: template, rows_key, fields }) {
  const [concrete, fixedQuery = ''] = template
    .replace('~', '/repos/o/r')
    .replace(/\{[^}]+\}/g, 'x')
    .split('?');
  const operation = findOperation(spec, method, concrete);
  if (!operation) return [`${method} ${template} is no route`];
  const isUnknown = (key) => !operation.parameters?.some((each) => each.in === 'query' && each.name === key);
  const reply = Object.keys(operation.responses)
    .filter((status) => status.startsWith('2'))
    .map((status) => replySchema(spec, operation, status))
    .find(Boolean);
  const object = (rows_key && reply?.properties?.[rows_key]) || reply;
  const tools = rows.filter((tool) => tool.route?.endpoint === id);
  return [
    ...[...new URLSearchParams(fixedQuery).keys()].filter(isUnknown).map((key) => `${template} query:${key}`),
    ...fields.filter((field) => !hasField(spec, object, field.split('.'))).map((field) => `${template} field:${field}`),
    ...tools.flatMap(({ name, route }) => [
      ...(route.query ?? []).filter(isUnknown).map((key) => `${name} query:${key}`),
      ...(route.body ?? [])
        .filter((key) => !bodySchema(spec, operation)?.properties?.[key])
        .map((key) => `${name} body:${key}`),
    ]),
  ];
}

for (const name of FORGE_SPECS) {
  test(`routes, parameters, body fields and views match ${name}`, { skip: withoutSpecs }, () => {
    const [forge, version] = name.split('-');
    const found = rowsFor(forge, version.split('.').map(Number))
      // Pages of the site are in no description.
      .filter((row) => !row.path.startsWith('^'))
      .flatMap((row) => gaps(loadSpec(name), row))
      .filter((gap) => !OF_THE_OTHER_FORGE[forge].test(gap));
    const known = KNOWN_GAPS.filter(({ specs }) => specs.test(name)).flatMap((entry) => entry.gaps);
    assert.deepEqual(found.sort(), known.sort());
  });
}

test('every endpoint that spans repositories says which field names the repository', () => {
  assert.deepEqual(
    endpoints.filter((row) => row.fails_closed),
    [],
  );
});

test('every tool that reaches a forge names an endpoint', () => {
  const local = /^(git_|get_server_info$|find_tools$|call_\w+_tool$)/;
  assert.deepEqual(
    rows.filter((tool) => !tool.route && !local.test(tool.name)).map(({ name }) => name),
    [],
  );
});
