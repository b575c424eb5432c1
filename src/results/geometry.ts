// Datasets from the first release have no `toSource`. Their other facts give it, unless one stage overwrote another's.
import * as z from 'zod';
import { hasUsersStage } from '../pipeline/plan/plan.js';
import { builtInStages } from '../stages/index.js';
import { composed, type PointMap, scaledFrom, shiftedTo, UNMOVED } from '../stages/placement.js';
import type { OutputRecord } from '../store/records.js';

const size = z.object({ width: z.number(), height: z.number() });
const corner = { left: z.number(), top: z.number() };
const earlierFacts = size.extend({
  resize: size.optional(),
  scale: z.number().optional(),
  crop: size.extend(corner).optional(),
  padding: z.object({ ...corner, right: z.number(), bottom: z.number() }).optional(),
});

export function derivedToSource(
  facts: Record<string, unknown>,
  { pipeline, aipp }: OutputRecord,
): PointMap | undefined {
  const { data } = earlierFacts.safeParse(facts);
  // A user's stage or the device may have moved the picture without leaving a fact.
  if (!data || aipp || hasUsersStage(pipeline.stages)) return undefined;
  const movers = pipeline.stages.filter(({ stage }) => builtInStages.get(stage)?.role === 'geometry');
  // A record lists its facts in the order in which the stages made them.
  const moves = Object.keys(facts).filter((name) => ['resize', 'crop', 'padding'].includes(name));
  // A stage with a `mode` may make two facts, which would hide that a later stage overwrote one.
  const oneEach = moves.length === movers.length && !movers.some(({ options }) => 'mode' in options);
  if (movers.length > 1 && !oneEach) return undefined;

  const { resize, scale, crop, padding } = data;
  let [toSource, current]: [PointMap, z.output<typeof size>] = [UNMOVED, data];
  function move(toInput: PointMap, next: typeof current): void {
    [toSource, current] = [composed(toInput, toSource), next];
  }
  for (const name of moves) {
    if (name === 'resize' && resize) move(scale ? [1 / scale, 0, 1 / scale, 0] : scaledFrom(current, resize), resize);
    if (name === 'crop' && crop) move(shiftedTo(crop.left, crop.top), crop);
    if (name === 'padding' && padding) {
      const { left, top, right, bottom } = padding;
      move(shiftedTo(-left, -top), { width: current.width + left + right, height: current.height + top + bottom });
    }
  }
  return toSource;
}
