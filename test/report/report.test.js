import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import sharp from 'sharp';
import { prepare, report } from '#dist/index.js';
import { aippFile, sized } from '#test/ascend.js';
import { demo, needs, succeeds, usageError } from '#test/cli.js';
import { file, folder, newPath, text } from '#test/scratch.js';
import { npyBytes } from '#test/tensors.js';

const hostile = '<img src=x onerror="document.title=1">&.jpg';
const picture = (name) => readFileSync(join(demo.input, name));

async function reported(pipeline, options, reportOptions) {
  const [dataset, output] = [newPath(), newPath('report.html')];
  await prepare(pipeline, { ...options, output: dataset });
  return { ...(await report(dataset, { output, ...reportOptions })), dataset, page: text(output) };
}

const imagesIn = (page) => [...page.matchAll(/base64,([^"]+)/g)].map(([, data]) => sharp(Buffer.from(data, 'base64')));

test('a tensor is turned back into its true colours, from BGR with means, int8 in chw4, and NV21', async () => {
  const input = file(
    'a.png',
    await sharp({ create: { width: 8, height: 8, channels: 3, background: { r: 200, g: 90, b: 30 } } })
      .png()
      .toBuffer(),
  );
  const aipp = aippFile({ input_format: 'YUV420SP_U8', csc_switch: true, rbuv_swap_switch: true, ...sized(16) });
  for (const [pipeline, options] of [
    ['caffe-imagenet'],
    ['mlperf-resnet50', { emit: ['int8_chw4'] }],
    ['ascend-aipp', { aipp, target: 'ais-bench' }],
  ]) {
    const images = imagesIn((await reported(pipeline, { input, ...options })).page);
    assert.equal(images.length, 2);
    const { channels } = await images[1].stats();
    assert.ok(
      channels.every(({ mean }, i) => Math.abs(mean - [200, 90, 30][i]) < 4),
      `${pipeline}: ${channels.map(({ mean }) => mean)}`,
    );
  }
});

test('a signal is shown beside its source, and the page stays small for many samples and without the source', async () => {
  const input = file(
    'a.npy',
    npyBytes(
      'float32',
      [200_000],
      Array.from({ length: 200_000 }, (_, i) => Math.sin(i)),
    ),
  );
  const { page, bytes, samples, dataset } = await reported('signal', {
    input,
    shape: [1, 10],
    quantize: 'scale=0.005',
    target: 'stacked',
  });
  assert.deepEqual(
    [samples, page.match(/<svg class="source"/g).length, page.match(/<svg class="tensor"/g).length],
    [20_000, 12, 12],
  );
  assert.match(page, /5\d\.\d\d% clipped/);
  assert.ok(bytes < 50_000);
  rmSync(input);
  succeeds('report', dataset, { output: newPath('report.html') });
  await assert.rejects(
    report(dataset, { output: file('notes.html', 'mine') }),
    usageError(/is not a file that this command wrote/),
  );
});

const chromium = process.env.PATH.split(delimiter)
  .map((place) => join(place, 'chromium'))
  .find(existsSync);

test(
  'in a browser the page is whole, loads nothing, and names stay text',
  needs(chromium, 'needs chromium on the PATH'),
  async (context) => {
    const input = folder({ [hostile]: picture('star_0.jpg'), 'b.jpg': picture('ring_0.jpg'), '<b>broken.jpg': 'text' });
    const labels = file('l.tsv', `"${hostile.replaceAll('"', '""')}"\t0\nb.jpg\t3\n<b>broken.jpg\t1`);
    const classes = file('c.txt', ['<i>circle</i>', ...'bcdefgh'].join('\n'));
    const { output, top1 } = await reported(
      demo.pipeline,
      { input, labels, classes, maxFailed: 1 },
      { model: demo.model },
    );
    assert.equal(top1, 0.5);

    const flags = [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--disable-quic',
      '--no-first-run',
    ];
    const browser = await (await import('playwright-core')).chromium.launch({ executablePath: chromium, args: flags });
    context.after(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 400, height: 800 } });
    const loaded = [];
    page.on('request', (request) => loaded.push(request.url()));
    await page.goto(pathToFileURL(output).href);
    const shown = await page.innerText('body');
    for (const words of [hostile, '<i>circle</i> (0)', 'f (5)', '<b>broken.jpg', 'Top-1 50.00%', 'int8 [3,48,48]'])
      assert.ok(shown.includes(words), words);
    const state = await page.evaluate(() => [
      [...document.images].map(({ naturalWidth }) => naturalWidth > 0),
      document.documentElement.scrollWidth <= innerWidth,
    ]);
    assert.deepEqual(state, [new Array(6).fill(true), true]);
    assert.deepEqual(
      loaded.filter((url) => !url.startsWith('data:')),
      [pathToFileURL(output).href],
    );
  },
);
