import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { check, inspect } from '#dist/index.js';
import { dataError, succeeds } from '#test/cli.js';
import { irFile } from '#test/openvino.js';
import { file, newPath } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const dims = (...lengths) => lengths.map((length) => `<dim>${length}</dim>`).join('');
const old = (meta) => `<?xml version="1.0"?><net version="5"><layers>
  <layer id="0" name="in/put" type="Input" precision="FP16"><output><port id="0">${dims(1, 3, 20, 1)}</port></output></layer>
  <layer id="1" name="out" type="ReLU" precision="FP16"><output><port id="1">${dims(1, 60)}</port></output></layer></layers>
  <edges><edge from-layer="0" to-layer="1"/></edges><meta_data><cli_parameters>${meta}</cli_parameters></meta_data></net>`;
const current = `<net version="11"><layers><layer id="1" name="r" type="Result"><input><port precision="U8">${dims(-1)}</port></input></layer>
  <layer id="0" name="x" type="Parameter"><data shape="?,3,3,3" element_type="u8"/><output><port names="x:0,alias">
  <rt_info><attribute name="layout" layout="[N,H,W,C]"/></rt_info>${dims(-1, 3, 3, 3)}</port></output></layer></layers></net>`;

test('inputs are read from old and current IR', async () => {
  const ports = async (xml) => {
    const { inputs, outputs } = await inspect(file('m.xml', xml));
    return [...inputs, ...outputs].map(({ name, dtype, shape, layout }) => [name, dtype, shape, layout]);
  };
  assert.deepEqual(await ports(old('')), [
    ['in/put', 'float16', [1, 3, 20, 1], undefined],
    ['out', 'float16', [1, 60], undefined],
  ]);
  assert.deepEqual(await ports(`\ufeff${current}`), [
    ['x', 'uint8', [null, 3, 3, 3], 'nhwc'],
    ['r', 'uint8', [null], undefined],
  ]);
  await assert.rejects(ports(current.slice(0, -30)), dataError(/truncated or not well-formed/));
  await assert.rejects(ports('<html></html>'), dataError(/no OpenVINO IR/));
});

test('run sizes to an IR, says that it cannot infer, and warns only of a mean or scale that does something', async () => {
  const input = file(
    'a.npy',
    npyBytes(
      'float32',
      [40, 3],
      Array.from({ length: 120 }, (_, i) => i),
    ),
  );
  const [model, output] = [
    file('m.xml', old('<mean_values value="data2[1.5,0,0]"/><scale_values value="data2[1.0]"/>')),
    newPath(),
  ];
  const { stdout, stderr } = succeeds('run', 'signal', { input, model, output, target: 'openvino' });
  assert.match(stdout, /float16 \[3,20,1\].*inference needs an ONNX model.*benchmark_app .* -ip f16/s);
  assert.match(stderr, /already holds mean_values data2\[1.5,0,0\], so/);
  assert.deepEqual((await check(join(output, 'tensors'), { model, target: 'openvino' })).findings, []);
  const unbatched = file('a.npy', npyBytes('float16', [3, 20, 1], new Array(60).fill(1)));
  assert.match((await check(unbatched, { model, target: 'openvino' })).findings[0].message, /batch included/);
});

test('a step that is marked as preprocessing draws a warning, and compressed constants give its values', async () => {
  const [picture, mean] = [
    ['float32', [1, 3, 2, 2]],
    ['float32', [1, 3, 1, 1]],
  ];
  const described = (mark) =>
    inspect(
      irFile({
        tensors: { x: picture, y: picture, mean, stored: ['float16', mean[1], [104, 117, 123]] },
        inputs: ['x'],
        outputs: ['y'],
        layers: [
          ['Convert', ['stored'], 'mean'],
          ['Subtract', ['x', 'mean'], 'y', mark],
        ],
      }),
    );
  const { warnings, inputs, outputs } = await described(
    '<rt_info><attribute name="preprocessing" version="0"/></rt_info>',
  );
  assert.match(warnings[0], /already holds a mean, so/);
  assert.deepEqual([inputs[0].embedded, outputs[0].aliases], [{ mean: [104, 117, 123] }, ['y:0']]);
  assert.equal((await described('')).warnings, undefined);
});
