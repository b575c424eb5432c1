// Writes the files that come from the stages' schemas. With --check, fails where one is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { catalogue } from '#dist/commands/list.js';
import { pipelineJsonSchema } from '#dist/pipeline/recipe/json-schema.js';

const code = (value) => `\`${value}\``;

function optionRow({ name, description, required, default: byDefault, values }) {
  const meaning = [values && `${values.map(code).join(', ')}.`, description].filter(Boolean).join(' ');
  const fallback =
    byDefault === undefined ? '' : code(typeof byDefault === 'object' ? JSON.stringify(byDefault) : byDefault);
  return `| ${code(name)} | ${required ? 'required' : fallback} | ${meaning} |`;
}

const { pipelines, stages, targets } = await catalogue();
const summaries = (entries) => [
  '| Name | What it is |',
  '|---|---|',
  ...entries.map(({ name, description }) => `| ${code(name)} | ${description} |`),
];
const reference = [
  '# Pipelines, targets and stages\n\nWritten by `npm run reference` from the code.',
  '\n## Built-in pipelines\n\nEach is a file in `pipelines/`; `run --dry-run` shows its stages.\n',
  ...summaries(pipelines),
  '\n## Targets\n',
  ...summaries(targets),
  '\n## Stages',
  ...stages.flatMap(({ name, description, options }) => [
    `\n### ${name}\n\n${description}\n`,
    '| Option | Default | Meaning |',
    '|---|---|---|',
    ...options.filter(({ hidden }) => !hidden).map(optionRow),
  ]),
].join('\n');

const files = {
  'docs/reference.md': reference,
  'pipelines/pipeline.schema.json': JSON.stringify(pipelineJsonSchema(), null, 2),
};
for (const [name, text] of Object.entries(files)) {
  const path = new URL(`../${name}`, import.meta.url);
  if (!process.argv.includes('--check')) writeFileSync(path, `${text}\n`);
  else if (readFileSync(path, 'utf8') !== `${text}\n`) {
    console.error(`${name} is out of date: run "npm run reference".`);
    process.exitCode = 1;
  }
}
