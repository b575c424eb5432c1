// Each output is summed in the order of the plain formula. Speed comes from working on several sums at once.

/**
 * Runs two second-order sections (b0, b1, b2, a1, a2 each) over the values in place, from rest. A section waits on its
 * own last result, so two in one loop take the time of one. `step` is 8 or -8 bytes. Without `both`, only the first runs.
 */
export function runSections(values: usize, count: i32, step: isize, sections: usize, both: bool): void {
  const next = both ? sections + 40 : sections;
  let first: f64 = 0;
  let second: f64 = 0;
  let third: f64 = 0;
  let fourth: f64 = 0;
  for (; count > 0; count--, values += step) {
    const input = load<f64>(values);
    const middle = load<f64>(sections) * input + first;
    first = load<f64>(sections, 8) * input - load<f64>(sections, 24) * middle + second;
    second = load<f64>(sections, 16) * input - load<f64>(sections, 32) * middle;
    const output = load<f64>(next) * middle + third;
    third = load<f64>(next, 8) * middle - load<f64>(next, 24) * output + fourth;
    fourth = load<f64>(next, 16) * middle - load<f64>(next, 32) * output;
    store<f64>(values, both ? output : middle);
  }
}

function pair(at: usize, apart: usize): v128 {
  return v128.load64_lane(at + apart, v128.load64_zero(at), 1);
}

/**
 * A polyphase filter. Output j is centred at `centre + j * down` of the input raised by `up`, with zeros around the input.
 * Outputs that lie `up` apart use the same taps, so four of them are summed together.
 */
export function runPolyphase(
  values: usize,
  length: i32,
  taps: usize,
  half: i32,
  up: i32,
  down: i32,
  centre: f64,
  target: usize,
  count: i32,
): void {
  const apart = <usize>down * 8;
  for (let group = 0; group < count; group += up * 4) {
    for (let phase = group; phase < min(group + up, count); phase++) {
      const middle = centre + <f64>phase * <f64>down;
      const first = <i32>ceil((middle - half) / up);
      const end = <i32>floor((middle + half) / up) + 1;
      const top = taps + <usize>(<i32>(middle + half - <f64>first * up)) * 8;
      const to = target + <usize>phase * 8;
      if (first >= 0 && end + down * 3 <= length && phase + up * 3 < count) {
        let low = f64x2.splat(0);
        let high = low;
        for (let at = values + first * 8, tap = top; at < values + end * 8; at += 8, tap -= up * 8) {
          low = f64x2.add(low, f64x2.mul(pair(at, apart), v128.load64_splat(tap)));
          high = f64x2.add(high, f64x2.mul(pair(at + apart * 2, apart), v128.load64_splat(tap)));
        }
        v128.store64_lane(to, low, 0);
        v128.store64_lane(to + up * 8, low, 1);
        v128.store64_lane(to + up * 16, high, 0);
        v128.store64_lane(to + up * 24, high, 1);
        continue;
      }
      for (let turn = 0; turn < 4 && phase + up * turn < count; turn++) {
        const start = first + down * turn;
        let sum: f64 = 0;
        for (let i = max(start, 0); i < min(end + down * turn, length); i++) {
          sum += load<f64>(values + i * 8) * load<f64>(top - (i - start) * up * 8);
        }
        store<f64>(to + turn * up * 8, sum);
      }
    }
  }
}
