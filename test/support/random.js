/** A seeded source of test data (a 32-bit xorshift). */
export function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const integer = (min, max) => min + Math.floor(next() * (max - min + 1));
  return {
    next,
    integer,
    pick: (choices) => choices[integer(0, choices.length - 1)],
    bytes: (length) => Uint8Array.from({ length }, () => integer(0, 255)),
    /** A copy with a few bytes changed and, half the time, its end cut off. */
    damaged(original) {
      const copy = Buffer.from(original);
      for (let n = integer(1, 4); n > 0; n--) copy[integer(0, copy.length - 1)] = integer(0, 255);
      return next() < 0.5 ? copy : copy.subarray(0, integer(0, copy.length));
    },
  };
}
