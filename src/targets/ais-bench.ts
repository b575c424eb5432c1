import { lstatSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { flatten } from '../formats/file-name.js';
import { shellWord } from '../wording.js';
import { headerless, readHeaderless } from './encodings.js';
import { feedsOf, type Objection, type Target } from './target.js';

const REFUSED_IN_PATH = /[^\w/.-]/;

/** ais_bench writes each run to a folder named for its date and time. */
const RUN_FOLDER = /(^|\/)\d{4}(_\d\d){2}-(\d\d_?){3}(?=\/)/;

const refusePath = (path: string) =>
  REFUSED_IN_PATH.test(resolve(path))
    ? `ais_bench refuses the path ${resolve(path)}: it allows only letters, digits and _ - / . in it.`
    : undefined;

function* audit({ folder, files }: { folder: string; files: readonly string[] }): Generator<Objection> {
  const pathRefusal = refusePath(folder);
  if (pathRefusal) yield { message: pathRefusal };
  const results = new Set<string>();
  for (const file of ['', ...files]) {
    const object = (message: string) => ({ file: file || '.', message });
    if (file.includes('/')) yield object('is in a sub-folder, where ais_bench does not look.');
    if (REFUSED_IN_PATH.test(file))
      yield object('has a character in its name that ais_bench refuses: it allows only letters, digits and _ - .');
    const stats = lstatSync(join(folder, file));
    if (stats.isSymbolicLink()) yield object('is a symbolic link, which ais_bench refuses.');
    else if (stats.mode & 0o022)
      yield object(`is writable by others, which ais_bench refuses: chmod -R go-w ${shellWord(folder)}`);
    if (!/\.(bin|npy)$/i.test(file)) continue;
    const result = file.replace(/\..*/s, '');
    if (results.has(result))
      yield object(
        "shares its name up to the first dot with another file, so ais_bench overwrites one's results with the other's.",
      );
    results.add(result);
  }
}

export const aisBench: Target<'ais-bench'> = {
  name: 'ais-bench',
  summary: "<stem>.bin, headerless, in one flat folder, with names and permissions that Huawei's ais_bench accepts.",
  convention: 'ais-bench',
  sink: () => ({ encode: headerless, stem: flatten, extension: '.bin' }),
  read: readHeaderless,
  mapName: ({ file }) => file,
  audit,
  // <input>_<number of the output>.bin
  resultName(path) {
    const [, input, index] = /([^/]*)_(\d+)$/.exec(path) ?? [];
    return index === undefined ? undefined : { input, output: `output ${index}`, index: Number(index) };
  },
  refuseResults(files) {
    const runs = [...new Set(files.flatMap((file) => RUN_FOLDER.exec(file)?.[0] ?? []))];
    return runs.length > 1
      ? `holds ${runs.length} runs of ais_bench, such as ${runs.at(-1)}. Give the folder of one.`
      : undefined;
  },
  warnings: ({ folder }) => [refusePath(folder) ?? []].flat(),
  usage(dataset) {
    const { model, aipp, outputs } = dataset;
    // ais_bench takes one folder for each of the model's inputs, in the model's order.
    const folders = (feedsOf(dataset) ?? [outputs[0]]).map(({ folder }) => folder).join(',');
    const runtimeConfig = aipp?.endsWith('.config') ? ['--aipp_config', aipp] : [];
    const words = ['--model', model?.path.endsWith('.om') ? model.path : 'model.om', '--input', folders];
    return `python3 -m ais_bench ${[...words, ...runtimeConfig].map(shellWord).join(' ')} --output results --outfmt BIN`;
  },
};
