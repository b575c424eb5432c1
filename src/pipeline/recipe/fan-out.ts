// A model with several inputs gets one output for each, from the arrays or columns that are named as they are.
import { suggest, UsageError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { type GivenModel, inputsToPrepare } from '../../models/demand.js';
import { keysByInput } from '../../models/feeds.js';
import type { Port } from '../../models/model.js';
import { evidentState } from '../../models/state.js';
import { part } from '../../stages/value/part.js';
import { isDType } from '../../tensor/dtype.js';
import { type Chain, optionNames, optionsOf, type Step, withOptions } from './pipeline.js';

const FOLDER_NAME = /^\w[\w-]*$/;

function checkKeyFeeds(inputs: readonly string[], ports: readonly Port[], hasParts: boolean): void {
  const names = ports.map(({ name }) => name);
  const unknown = inputs.find((input) => !names.includes(input));
  if (unknown !== undefined)
    throw new UsageError(`--feed: the model has no input "${unknown}". ${suggest(unknown, names)}`);
  if (!hasParts)
    throw new UsageError(
      '--feed with key: or column: needs arrays that are samples, as the pipeline array reads them.',
    );
  if (ports.length < 2) throw new UsageError('--feed: the model has only that one input. Name its array with --key.');
}

/** The chains as they are, unless they are one chain whose reader can give parts, and the model has several inputs. */
export function fannedOut(chains: ReadonlyMap<string, Chain>, given: GivenModel): ReadonlyMap<string, Chain> {
  const [chain, second] = chains.values();
  if (!chain || second || !given.model) return chains;
  const reader = itemAt(chain, 0);
  const { key, parts: stated } = optionsOf(reader);
  const keys = keysByInput(given.keyFeeds);
  const ports = inputsToPrepare(given.model, given);
  const isChosen = keys.size === 0 && (given.modelInput !== undefined || key !== undefined);
  const hasParts = optionNames(reader.stage.options).includes('parts');
  if (keys.size > 0) checkKeyFeeds([...keys.keys()], ports, hasParts);
  // A state is no array of the sources, so the refusal is left to name --carry.
  const hasState =
    keys.size === 0 && evidentState(given.model).some(({ input }) => ports.some(({ name }) => name === input));
  if (ports.length < 2 || isChosen || stated || hasState || !hasParts) return chains;

  const unfed = ports.filter(({ name }) => !keys.has(name));
  const main = unfed.length === 1 ? unfed[0] : unfed.find(({ name }) => name === given.modelInput);
  const outputs = ports.flatMap((port) => {
    const folder = [port.name, ...(port.aliases ?? [])].find((name) => FOLDER_NAME.test(name));
    const name = keys.get(port.name) ?? (port === main && key !== undefined ? String(key) : folder);
    const dtype = isDType(port.dtype) ? port.dtype : undefined;
    return folder && name ? { folder, part: { name, shape: port.shape?.slice(1), dtype } } : [];
  });
  if (outputs.length < ports.length) return chains;
  const first = withOptions(reader, { parts: outputs.map((output) => output.part) });
  return new Map(
    outputs.map(({ folder, part: { name } }) => {
      const own: Step = { stage: part as Step['stage'], options: { name }, pinned: [], place: `the input "${folder}"` };
      return [folder, [first, own, ...chain.slice(1)]];
    }),
  );
}
