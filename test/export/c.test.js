import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { createTransform } from '#dist/index.js';
import { bytesOf } from '#dist/tensor/dtype.js';
import { dataError, isFull, needs, usageError } from '#test/cli.js';
import { builtInPictureRecipes, exported, FRAME_SIZES, pictureStageRecipes, recipeOf } from '#test/exports.js';
import { file } from '#test/scratch.js';
import { pixels } from '#test/tensors.js';

const needsGcc = needs(isFull && spawnSync('gcc', ['--version']).status === 0, 'needs gcc');
const STRICT = '-std=c99 -pedantic -Wall -Wextra -Werror'.split(' ');
const SANITIZED = ['-O1', '-fsanitize=address,undefined', '-fno-sanitize-recover=all'];

/** The buffers are on the heap and of the exact size, so that ASan sees a byte too many. */
const MAIN = `#include <stdio.h>
#include <stdlib.h>
#include "preprocess.h"
int main(void) {
  size_t size = (size_t)PREPROCESS_SOURCE_HEIGHT * PREPROCESS_SOURCE_WIDTH * 3;
  uint8_t *rgb = malloc(size);
  void *tensor = malloc(PREPROCESS_BYTES);
  if (fread(rgb, 1, size, stdin) != size) return 1;
  preprocess(rgb, tensor);
  fwrite(tensor, 1, PREPROCESS_BYTES, stdout);
  free(rgb);
  free(tensor);
  return 0;
}`;

async function assertSameBytes(pipeline, options, sourceSize, flags) {
  const { output } = await exported(pipeline, 'c', { ...options, sourceSize, name: 'preprocess.h' });
  const program = join(dirname(output), 'program');
  const built = spawnSync('gcc', [...STRICT, ...flags, '-I', dirname(output), file('main.c', MAIN), '-o', program], {
    encoding: 'utf8',
  });
  assert.equal(built.status, 0, built.stderr);
  const frame = pixels(...sourceSize);
  const run = spawnSync(program, { input: frame.data, maxBuffer: 1e9 });
  assert.equal(run.status, 0, String(run.stderr));
  const { data } = await (await createTransform(pipeline, options))(frame);
  assert.ok(run.stdout.equals(bytesOf(data)), `the bytes differ for a frame of ${sourceSize}`);
}

for (const [title, pipeline, options] of [...(await builtInPictureRecipes()), ...pictureStageRecipes])
  test(`the header gives the recipe's bytes under ASan: ${title}`, needsGcc, async () => {
    for (const size of FRAME_SIZES) await assertSameBytes(pipeline, options, size, SANITIZED);
  });

test('a compiler that fuses multiplications with additions changes no byte', needsGcc, async () => {
  for (const name of ['mlperf-resnet50', 'mlperf-retinanet'])
    await assertSameBytes(name, { emit: 'fp32' }, [375, 500], ['-O3', '-march=native', '-ffp-contract=fast']);
});

const constant = (text, name) => Number.parseFloat(new RegExp(`#define PREPROCESS_${name} \\(?(.*)`).exec(text)[1]);

test("the header states the tensor's size and type", async () => {
  const { text } = await exported('mlperf-resnet50', 'c', { sourceSize: [48, 64] });
  assert.equal(constant(text, 'BYTES'), 3 * 224 * 224);
  assert.match(text, /void preprocess\(const uint8_t \*rgb, int8_t \*tensor\)/);
  assert.deepEqual(text.match(/#include.*/g), ['#include <stdint.h>']);
});

test("a letterbox's constants map a box back to the frame", async () => {
  const { text } = await exported('yolo-letterbox', 'c', { sourceSize: [720, 1280] });
  const terms = ['SCALE_X', 'OFFSET_X', 'SCALE_Y', 'OFFSET_Y'].map((name) => constant(text, name));
  assert.deepEqual(terms, [2, 0, 2, -280]);
});

test("a pipeline's name stays a string", async () => {
  const { text } = await exported({ name: '*/"\n#error ??/', ...recipeOf('flip') }, 'c', { sourceSize: [2, 2] });
  assert.match(text, /RECIPE "\*\/\\042\\012#error \\077\\077\/"\n/);
});

test('a frame that the recipe cannot take is refused', () =>
  assert.rejects(
    exported(recipeOf({ 'center-crop': { size: 32 } }), 'c', { sourceSize: [8, 8] }),
    dataError(/does not fit in 8x8/),
  ));

test("the frames' size must be given", () => assert.rejects(exported('yolox', 'c'), usageError(/needs --source-size/)));
