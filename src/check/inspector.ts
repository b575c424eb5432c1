import { messageOf } from '../errors.js';
import { type Bytes, memoryBytes, slice } from '../formats/bytes.js';
import { extensionOf } from '../formats/file-name.js';
import { checkNpyLength, isNpy, type NpyHeader, readNpyHeader } from '../formats/npy.js';
import { isPackSink } from '../targets/sink.js';
import type { Target } from '../targets/target.js';
import { type DType, hasNonFinite, isFloat, sizeOf } from '../tensor/dtype.js';
import { formatShape, longAxes } from '../tensor/tensor.js';
import { grouped } from '../wording.js';
import { isAllZero, otherLayoutRoughness, probeRange, sniffType } from './content.js';
import { describeExpected, type Expectation } from './expectation.js';
import { explainSize, guessWanted, type Remaking, remedy } from './explain.js';
import type { Findings } from './findings.js';
import { describeReading, squareReadings } from './readings.js';

/** Limits for `otherLayoutRoughness`. Below the first, a file surely has the other layout. Below the second, it may. */
const SURELY_ROUGHER = 0.3;
const ROUGHER = 0.85;

const SUBSET_NAME = /(^|[/_])(val|valid|validation|cal|calib|calibration|test|train|stack|stacked)(_[a-z]+)?\.npy$/i;

/** Holds the files of one folder, one at a time, against what is expected of them. */
export class Inspector {
  readonly #layouts: { file: string; roughness: number }[] = [];

  constructor(
    private readonly expected: Expectation,
    private readonly findings: Findings,
    private readonly given: Remaking,
    private readonly target: Target | undefined,
  ) {}

  #report(kind: string, file: string, ...lines: string[]): void {
    this.findings.add(kind, file, () => [...lines, ...remedy(this.expected, this.given, extensionOf(file))], lines[0]);
  }

  /** Undefined where the header alone condemns the file. */
  #header(file: string, bytes: Bytes): NpyHeader | undefined {
    let header: NpyHeader;
    try {
      header = readNpyHeader(bytes);
      checkNpyLength(bytes, header);
    } catch (error) {
      return void this.findings.add(
        /truncated/.test(messageOf(error)) ? 'truncated' : 'npy',
        file,
        `${messageOf(error).replace(/\.$/, '')}.`,
      );
    }
    const refusal = this.target?.refuseHeader?.(
      header,
      this.expected.shape && [this.expected.batch, ...this.expected.shape],
    );
    if (refusal) this.findings.add('target', file, refusal);
    const extra = bytes.size - header.dataOffset - header.dataBytes;
    if (extra > 0) this.findings.add('npy', file, `has ${grouped(extra)} bytes after its array.`);
    if (header.fortranOrder && longAxes(header.shape).length > 1)
      this.#report('layout', file, 'is in Fortran order, and a harness copies its bytes as if in C order.');
    else if (header.descr[0] === '>')
      this.#report('dtype', file, 'is big-endian, and a harness copies its bytes as they are.');
    else return header;
    return undefined;
  }

  /** Whether a file of the right size has the right type and shape too. */
  #agrees(file: string, size: number, header: NpyHeader | undefined, found: DType | undefined): boolean {
    const { origin, dtype, shape, sampleBytes, aipp } = this.expected;
    const wanted = describeExpected(this.expected) ?? dtype;
    const [picture] = found && isFloat(found) && size > sampleBytes ? squareReadings(size, found) : [];
    if (picture && (dtype ? !isFloat(dtype) : squareReadings(sampleBytes, found).length === 0)) {
      const guess = guessWanted(this.expected, picture);
      const batch = `a batch of ${size / sampleBytes} (${wanted ?? (guess ? `probably ${describeReading(guess)}` : `${grouped(sampleBytes)} bytes each`)})`;
      this.#report(
        'dtype',
        file,
        `has the size of ${batch}, but its content is one picture: ${describeReading(picture)}. ais_bench would run it in silence.`,
      );
      return false;
    }
    // The bytes of wider integers can pass for anything.
    const sniffable = dtype && (isFloat(dtype) || sizeOf(dtype) === 1);
    if (
      dtype &&
      (header
        ? header.dtype !== dtype && !(aipp && header.itemSize === 1)
        : sniffable && found && found !== (sizeOf(dtype) === 1 ? 'uint8' : dtype))
    ) {
      const content = header
        ? `is ${header.dtype ?? header.descr}`
        : `its content looks like ${found === 'uint8' ? '8-bit values' : found}`;
      this.#report('dtype', file, `has the right size, but ${content}; ${origin} takes ${wanted}.`);
      return false;
    }
    const stated = header && longAxes(header.shape).slice(size > sampleBytes ? 1 : 0);
    if (shape && stated && stated.length > 1 && stated.join() !== longAxes(shape).join()) {
      const transposed = stated.toSorted().join() === longAxes(shape).toSorted().join();
      const [is, needs] = this.#layoutNames;
      const cause = transposed
        ? `: the axes are in another order${this.expected.grid ? ` (${is} for ${needs})` : ''}`
        : '';
      this.#report(
        'layout',
        file,
        `has the right size, but is ${formatShape(header.shape)} where ${origin} takes ${formatShape(shape)}${cause}.`,
      );
      return false;
    }
    return true;
  }

  get #layoutNames(): string[] {
    const names = this.expected.grid?.height === 1 ? ['time-first', 'channel-first'] : ['HWC', 'CHW'];
    return this.expected.grid?.planar ? names : names.reverse();
  }

  /** The part of a file that holds values; undefined where its container is at fault. */
  #unwrap(file: string, bytes: Bytes): { values: Bytes; header?: NpyHeader } | undefined {
    if (bytes.size === 0) {
      this.#report('truncated', file, 'is empty.');
    } else if (extensionOf(file) === '.npy') {
      const header = this.#header(file, bytes);
      if (header?.dataBytes === 0) this.#report('truncated', file, 'holds an empty array.');
      else if (header) return { header, values: slice(bytes, header.dataOffset, header.dataBytes) };
    } else if (isNpy(bytes)) {
      this.#report('npy-header', file, 'is an npy file under another name: its npy header would be read as values.');
    } else {
      return { values: bytes };
    }
    return undefined;
  }

  /** With `whole`, every value is read; otherwise the header and a probe. */
  inspect(file: string, source: Bytes, whole: boolean): void {
    const { sampleBytes, batch } = this.expected;
    const small = whole && source.size <= sampleBytes * batch + 4096;
    const { values, header } = this.#unwrap(file, small ? memoryBytes(source.read(0, source.size)) : source) ?? {};
    if (!values) return;
    if (!header || !this.#isStack(file, header)) {
      this.#inspectSample(file, values, header, whole);
      return;
    }
    const [count = 1, ...shape] = header.shape;
    const size = values.size / count;
    for (let i = 0; i < count; i++)
      this.#inspectSample(`${file}, sample ${i},`, slice(values, i * size, size), { ...header, shape }, whole);
  }

  /**
   * One array of all samples has a subset's name, as in val.npy or x_test.npy. Under any other name, an extra axis is a
   * mistake, such as both channels of a stereo recording. So it is for a harness that reads one file per sample.
   */
  #isStack(file: string, { dtype = 'uint8', shape, dataBytes }: NpyHeader): boolean {
    const { sampleBytes, batch, shape: wanted = [] } = this.expected;
    if (!SUBSET_NAME.test(file) || [sampleBytes, sampleBytes * batch].includes(dataBytes)) return false;
    const sink = this.target?.sink({ name: file, spec: { dtype, shape: shape.slice(1), axes: [] } });
    const joinsSamples = !sink || (isPackSink(sink) && sink.size > 1);
    return joinsSamples && shape.length > Math.max(longAxes(wanted).length, 1);
  }

  #inspectSample(file: string, values: Bytes, header: NpyHeader | undefined, whole: boolean): void {
    const { sampleBytes, batch, grid } = this.expected;
    const probe = values.read(...probeRange(values.size));
    const found = header ? header.dtype : sniffType(probe);
    if (values.size !== sampleBytes && values.size !== sampleBytes * batch) {
      const explain = () => explainSize(values.size, this.expected, found, this.given, extensionOf(file));
      this.findings.add('size', file, explain, `${values.size} ${found}`);
      return;
    }
    if (!this.#agrees(file, values.size, header, found)) return;

    const seen = whole || isAllZero(probe) ? values.read(0, values.size) : probe;
    const dtype = this.expected.dtype ?? found;
    if (seen.length === values.size && isAllZero(seen)) this.findings.add('zeros', file, 'is all zeros.');
    else if (dtype && isFloat(dtype) && hasNonFinite(seen, dtype))
      this.findings.add('nan', file, 'holds NaN or infinity.');
    else if (whole && grid && dtype) this.#layouts.push({ file, roughness: otherLayoutRoughness(seen, dtype, grid) });
  }

  /** A patterned picture can mislead, so the layout is judged when all files have voted. */
  finish(): void {
    const votes = this.#layouts.filter(({ roughness }) => roughness < ROUGHER);
    const majority = votes.length * 2 > this.#layouts.length;
    const [is, needs] = this.#layoutNames;
    for (const { file } of majority ? votes : votes.filter(({ roughness }) => roughness < SURELY_ROUGHER)) {
      this.#report(
        'layout',
        file,
        `has the right size, but its values lie as ${is}; ${this.expected.origin} takes ${needs}. No harness would notice.`,
      );
    }
  }
}
