// biome-ignore-all lint/style/noNonNullAssertion: a hot loop

/** The least-squares line from one set of values to another. */
export interface Line {
  slope: number;
  offset: number;
  /** The share of the variance that the line leaves, from 0 to 1. */
  unexplained: number;
  /** The root mean square of what it leaves. */
  residual: number;
}

export function fitLine(xs: ArrayLike<number>, ys: ArrayLike<number>): Line {
  const count = xs.length;
  let meanX = 0;
  let meanY = 0;
  let xx = 0;
  let xy = 0;
  let yy = 0;
  for (let i = 0; i < count; i++) {
    meanX += xs[i]!;
    meanY += ys[i]!;
  }
  meanX /= count;
  meanY /= count;
  for (let i = 0; i < count; i++) {
    const x = xs[i]! - meanX;
    const y = ys[i]! - meanY;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  const slope = xx > 0 ? xy / xx : 0;
  const left = Math.max(yy - slope * xy, 0);
  return {
    slope,
    offset: meanY - slope * meanX,
    unexplained: yy > 0 ? left / yy : Number(xx > 0),
    residual: Math.sqrt(left / count),
  };
}
