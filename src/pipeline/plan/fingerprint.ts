import { createHash } from 'node:crypto';
import { identityOf, sortedEntries } from '../../stages/identity.js';
import { moduleDigest } from '../../stages/user-stage.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import { type Chain, optionsOf } from '../recipe/pipeline.js';

/** A digest of all that decides an output's bytes. Datasets on disk hold it, so its form must never change. */
export async function fingerprintOf(
  chain: Chain,
  { dtype, shape, sampleRate, rateFromClock }: TensorSpec,
): Promise<string> {
  const hash = createHash('sha256').update(JSON.stringify([dtype, shape, rateFromClock ? undefined : sampleRate]));
  for (const step of chain) {
    const options = optionsOf(step);
    const identity = step.module
      ? [await moduleDigest(step.module), sortedEntries(options)]
      : identityOf(step.stage, options);
    hash.update(JSON.stringify(identity));
  }
  return hash.digest('hex').slice(0, 16);
}
