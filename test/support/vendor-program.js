// Stands in for the vendor's program that its first argument names. It takes that program's flags, runs the model's
// file as ONNX on float32 inputs, and leaves the outputs as the program does.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const [program, ...words] = process.argv.slice(2);
const flag = (name) =>
  words.find((word) => word.startsWith(`${name}=`))?.slice(name.length + 1) ??
  (words.includes(name) ? words[words.indexOf(name) + 1] : undefined);
const bytesOf = ({ data }) => Buffer.from(data.buffer, data.byteOffset, data.byteLength);
const afterName = (text) => text.slice(text.indexOf(':') + 1);

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

async function load(model) {
  const runtime = await import('onnxruntime-node');
  const session = await runtime.InferenceSession.create(readFileSync(model));
  const [{ name, shape }] = /** @type {any} */ (session.inputMetadata);
  const lengths = shape.map((length) => Number(length) || 1);
  return async (path) => {
    // An npy file's values are its last bytes.
    const values = Uint8Array.from(readFileSync(path).subarray(-4 * lengths.reduce((a, b) => a * b)));
    const outputs = await session.run({ [name]: new runtime.Tensor(new Float32Array(values.buffer), lengths) });
    return session.outputNames.map((each) => ({ name: each, dims: outputs[each].dims, data: outputs[each].data }));
  };
}

function channelsLast({ dims, data }) {
  if (dims.length !== 4) return { data };
  return { data: data.map((_, i) => data[(i % dims[1]) * dims[2] * dims[3] + Math.floor(i / dims[1])]) };
}

async function netRun(model, arranged) {
  const run = await load(model);
  for (const [line, path] of readFileSync(flag('--input_list'), 'utf8').trim().split('\n').entries())
    for (const output of await run(path))
      write(join(flag('--output_dir'), `Result_${line}/${output.name}.raw`), bytesOf(arranged(output)));
  write(join(flag('--output_dir'), 'execution_metadata.yaml'), 'version: 1\n');
}

const programs = {
  async python3() {
    const run = await load(flag('--model'));
    const folder = join(flag('--output'), '2024_01_31-12_00_00');
    for (const file of readdirSync(flag('--input')))
      for (const [index, output] of (await run(join(flag('--input'), file))).entries())
        write(join(folder, `${file.split('.')[0]}_${index}.bin`), bytesOf(output));
    write(`${folder}_summary.json`, '{}');
  },
  'qnn-net-run': () => netRun(flag('--retrieve_context'), (output) => output),
  'snpe-net-run': () => netRun(flag('--container'), channelsLast),
  async trtexec() {
    const input = afterName(flag('--loadInputs'));
    // Its outputs come from a hash map, in no order.
    const outputs = (await (await load(flag('--loadEngine')))(input)).reverse();
    console.log('&&&& PASSED TensorRT.trtexec');
    if (words.includes('--dumpRawBindingsToFile')) {
      cpSync(input, 'input.input.1.fp32.raw');
      for (const output of outputs) write(`${output.name}.output.${output.dims.join('.')}.fp32.raw`, bytesOf(output));
      return;
    }
    const entries = outputs.map(({ name, dims, data }) => ({
      name,
      dimensions: dims.join('x'),
      values: Array.from(data, (value) => Number(Number(value).toPrecision(6))),
    }));
    write(flag('--exportOutput'), JSON.stringify(entries));
  },
  async benchmark_model() {
    const outputs = await (await load(`${flag('--graph')}.onnx`))(afterName(flag('--input_layer_value_files')));
    write(flag('--output_filepath'), Buffer.concat(outputs.map(bytesOf)));
  },
  async rknn_benchmark() {
    for (const [index, output] of (await (await load(words[0]))(words[1])).entries()) {
      const header = `{'descr': '<f4', 'fortran_order': False, 'shape': (${output.dims.join(', ')},), }`.padEnd(117);
      write(
        `rt_output${index}.npy`,
        Buffer.concat([Buffer.from(`\x93NUMPY\x01\0\x76\0${header}\n`, 'latin1'), bytesOf(output)]),
      );
    }
  },
  adb() {
    const [action, from, to] = words.map((word) => word.replaceAll('/data/local/tmp', process.env.PHONE));
    if (action === 'shell') execFileSync('sh', ['-c', from], { stdio: 'inherit' });
    else cpSync(from, action === 'pull' ? join(to, 'out') : to, { recursive: true });
  },
};

await programs[program]();
