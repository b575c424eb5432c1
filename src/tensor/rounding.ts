export function roundHalfEven(value: number): number {
  const up = Math.round(value);
  return up - value === 0.5 && up % 2 !== 0 ? up - 1 : up;
}

export const roundHalfAway = (value: number): number => Math.trunc(value < 0 ? value - 0.5 : value + 0.5);

export const clamp = (value: number, min: number, max: number): number => Math.min(Math.max(value, min), max);

export const roundings = {
  'half-even': roundHalfEven,
  'half-away': roundHalfAway,
  'toward-zero': Math.trunc,
  floor: Math.floor,
};
