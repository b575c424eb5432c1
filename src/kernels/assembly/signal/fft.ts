// A mixed-radix FFT of any size, in place, by decimation in frequency. The result is left in digit-reversed order.
// A point takes 32 bytes: the real parts of two separate transforms, then their imaginary parts.
// `roots` holds exp(-2πik / size) for each k, as a cosine and a sine.

export const POINT: usize = 32;

function add(a: v128, b: v128): v128 {
  return f64x2.add(a, b);
}

function sub(a: v128, b: v128): v128 {
  return f64x2.sub(a, b);
}

function mul(a: v128, b: v128): v128 {
  return f64x2.mul(a, b);
}

function put(at: usize, re: v128, im: v128): void {
  v128.store(at, re);
  v128.store(at, im, 16);
}

/** Stores a point times the root that lies `turn` bytes into the table. */
function putTurned(at: usize, re: v128, im: v128, roots: usize, turn: usize): void {
  const cos = v128.load64_splat(roots + turn);
  const sin = v128.load64_splat(roots + turn, 8);
  v128.store(at, sub(mul(re, cos), mul(im, sin)));
  v128.store(at, add(mul(re, sin), mul(im, cos)), 16);
}

// Each pass splits every block into `radix` blocks of `gap` bytes. `step` is the distance between the roots that it uses.

function radix2(data: usize, end: usize, gap: usize, roots: usize, step: usize): void {
  for (let block = data; block < end; block += gap * 2) {
    for (let at = block, turn: usize = 0; at < block + gap; at += POINT, turn += step) {
      const ar = v128.load(at);
      const ai = v128.load(at, 16);
      const br = v128.load(at + gap);
      const bi = v128.load(at + gap, 16);
      put(at, add(ar, br), add(ai, bi));
      inline.always(putTurned(at + gap, sub(ar, br), sub(ai, bi), roots, turn));
    }
  }
}

function radix4(data: usize, end: usize, gap: usize, roots: usize, step: usize): void {
  for (let block = data; block < end; block += gap * 4) {
    for (let a = block, turn: usize = 0; a < block + gap; a += POINT, turn += step) {
      const b = a + gap;
      const c = b + gap;
      const d = c + gap;
      const evenRe = add(v128.load(a), v128.load(c));
      const evenIm = add(v128.load(a, 16), v128.load(c, 16));
      const firstRe = sub(v128.load(a), v128.load(c));
      const firstIm = sub(v128.load(a, 16), v128.load(c, 16));
      const oddRe = add(v128.load(b), v128.load(d));
      const oddIm = add(v128.load(b, 16), v128.load(d, 16));
      const secondRe = sub(v128.load(b), v128.load(d));
      const secondIm = sub(v128.load(b, 16), v128.load(d, 16));
      put(a, add(evenRe, oddRe), add(evenIm, oddIm));
      if (turn === 0) {
        put(b, add(firstRe, secondIm), sub(firstIm, secondRe));
        put(c, sub(evenRe, oddRe), sub(evenIm, oddIm));
        put(d, sub(firstRe, secondIm), add(firstIm, secondRe));
      } else {
        inline.always(putTurned(b, add(firstRe, secondIm), sub(firstIm, secondRe), roots, turn));
        inline.always(putTurned(c, sub(evenRe, oddRe), sub(evenIm, oddIm), roots, turn * 2));
        inline.always(putTurned(d, sub(firstRe, secondIm), add(firstIm, secondRe), roots, turn * 3));
      }
    }
  }
}

function radix5(data: usize, end: usize, gap: usize, roots: usize, step: usize): void {
  const fifth = step * (gap / POINT);
  const cos1 = v128.load64_splat(roots + fifth);
  const sin1 = v128.load64_splat(roots + fifth, 8);
  const cos2 = v128.load64_splat(roots + fifth * 2);
  const sin2 = v128.load64_splat(roots + fifth * 2, 8);
  for (let block = data; block < end; block += gap * 5) {
    for (let a = block, turn: usize = 0; a < block + gap; a += POINT, turn += step) {
      const b = a + gap;
      const c = b + gap;
      const d = c + gap;
      const e = d + gap;
      const re = v128.load(a);
      const im = v128.load(a, 16);
      const outerRe = add(v128.load(b), v128.load(e));
      const outerIm = add(v128.load(b, 16), v128.load(e, 16));
      const innerRe = add(v128.load(c), v128.load(d));
      const innerIm = add(v128.load(c, 16), v128.load(d, 16));
      const wideRe = sub(v128.load(b), v128.load(e));
      const wideIm = sub(v128.load(b, 16), v128.load(e, 16));
      const nearRe = sub(v128.load(c), v128.load(d));
      const nearIm = sub(v128.load(c, 16), v128.load(d, 16));
      put(a, add(re, add(outerRe, innerRe)), add(im, add(outerIm, innerIm)));
      let evenRe = add(re, add(mul(outerRe, cos1), mul(innerRe, cos2)));
      let evenIm = add(im, add(mul(outerIm, cos1), mul(innerIm, cos2)));
      let oddRe = add(mul(wideRe, sin1), mul(nearRe, sin2));
      let oddIm = add(mul(wideIm, sin1), mul(nearIm, sin2));
      inline.always(putTurned(b, sub(evenRe, oddIm), add(evenIm, oddRe), roots, turn));
      inline.always(putTurned(e, add(evenRe, oddIm), sub(evenIm, oddRe), roots, turn * 4));
      evenRe = add(re, add(mul(outerRe, cos2), mul(innerRe, cos1)));
      evenIm = add(im, add(mul(outerIm, cos2), mul(innerIm, cos1)));
      oddRe = sub(mul(wideRe, sin2), mul(nearRe, sin1));
      oddIm = sub(mul(wideIm, sin2), mul(nearIm, sin1));
      inline.always(putTurned(c, sub(evenRe, oddIm), add(evenIm, oddRe), roots, turn * 2));
      inline.always(putTurned(d, add(evenRe, oddIm), sub(evenIm, oddRe), roots, turn * 3));
    }
  }
}

/** The plain sum, for every other prime. `spare` has room for `radix` points. */
function anyRadix(data: usize, end: usize, gap: usize, roots: usize, step: usize, radix: usize, spare: usize): void {
  const share = step * (gap / POINT);
  for (let block = data; block < end; block += gap * radix) {
    for (let at = block, turn: usize = 0; at < block + gap; at += POINT, turn += step) {
      for (let i: usize = 0; i < radix; i++)
        put(spare + i * POINT, v128.load(at + i * gap), v128.load(at + i * gap, 16));
      for (let k: usize = 0; k < radix; k++) {
        let re = f64x2.splat(0);
        let im = re;
        for (let from = spare, power: usize = 0; from < spare + radix * POINT; from += POINT) {
          const cos = v128.load64_splat(roots + power * share);
          const sin = v128.load64_splat(roots + power * share, 8);
          re = add(re, sub(mul(v128.load(from), cos), mul(v128.load(from, 16), sin)));
          im = add(im, add(mul(v128.load(from), sin), mul(v128.load(from, 16), cos)));
          power += power + k < radix ? k : k - radix;
        }
        putTurned(at + k * gap, re, im, roots, turn * k);
      }
    }
  }
}

/** `radices` lists factors whose product is `size`. `data` has room for twice `size` points. */
export function fft(data: usize, size: usize, radices: usize, roots: usize): void {
  const end = data + size * POINT;
  for (let length = size; length > 1; radices += 4) {
    const radix = <usize>load<u32>(radices);
    const step = (size / length) * 16;
    length /= radix;
    if (radix === 4) radix4(data, end, length * POINT, roots, step);
    else if (radix === 2) radix2(data, end, length * POINT, roots, step);
    else if (radix === 5) radix5(data, end, length * POINT, roots, step);
    else anyRadix(data, end, length * POINT, roots, step, radix, end);
  }
}
