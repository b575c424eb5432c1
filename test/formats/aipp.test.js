import assert from 'node:assert/strict';
import { test } from 'node:test';
import { blockFor, parseAippConfig, readAippConfig } from '#dist/formats/aipp/config.js';
import { aippOf } from '#dist/formats/aipp/settings.js';
import { DataError } from '#dist/index.js';
import { dataError, usageError } from '#test/cli.js';
import { seeded } from '#test/random.js';
import { file } from '#test/scratch.js';

const parse = (text) => parseAippConfig(text, 'a.cfg');
const block = (...lines) => `aipp_op {\naipp_mode: static\ninput_format: YUV420SP_U8\n${lines.join('\n')}\n}`;
const source = 'src_image_size_w: 32 src_image_size_h: 32';

test("the spellings of protobuf's text format, and ais_bench's INI, read alike", () => {
  const fields = {
    aipp_mode: 'static',
    input_format: 'RGB888_U8',
    src_image_size_w: 16,
    src_image_size_h: 8,
    crop: true,
    var_reci_chn_0: 0.5,
    var_reci_chn_1: 1,
    var_reci_chn_2: 1,
  };
  const terse =
    'aipp_op:<aipp_mode:1,input_format:3;src_image_size_w:0x10 src_image_size_h:010 crop:t var_reci_chn_0:[5e-1f] var_reci_chn_1:1 var_reci_chn_2:1>';
  const windows = Buffer.concat([
    Buffer.from(`\ufeff${terse.replace(' ', ' # ')}`.replace('# ', '# x\r\n\r\n#').replace('#src', '\r\nsrc')),
    Buffer.from('\r\n#\xbe\xf9\xd6\xb5', 'latin1'),
  ]);
  const ini =
    '[aipp_op]\n; note\n\tINPUT_FORMAT : RGB888_U8\nsrc_image_size_w = 16\nsrc_image_size_h : 8\ncrop:1\ncrop:1\nvar_reci_chn_0 : .5\nvar_reci_chn_1=1\nvar_reci_chn_2=1';
  for (const blocks of [parse(terse), readAippConfig(file('a.cfg', windows)), parse(ini)])
    assert.deepEqual(blocks, [fields]);
});

test("ais_bench's INI is read as ais_bench reads it: zeros for what is left out, and its own names for padding", () => {
  const ini = (format, lines) =>
    aippOf(parse(`[aipp_op]\ninput_format:${format}\nsrc_image_size_w:016\nsrc_image_size_h:8\n${lines}`)[0]);
  const { csc, varReci, source } = ini(
    'YUV420SP_U8',
    'csc_switch:1\nmatrix_r0c0:256\ninput_bias_1:128\nvar_reci_chn_1:2',
  );
  assert.deepEqual(csc, { matrix: [256, 0, 0, 0, 0, 0, 0, 0, 0], inputBias: [0, 128, 0], outputBias: [0, 0, 0] });
  assert.deepEqual([varReci, source.width], [[0, 2, 0], 16]);
  assert.deepEqual(ini('RGB888_U8', 'csc_switch:1').csc.outputBias, [0, 0, 0]);
  assert.equal(ini('RGB888_U8', 'padding:1\npadding_size_top:2').padding.top, 2);
  assert.throws(() => ini('RGB888_U8', 'padding:1\ntop_padding_size:2'), /line 6: .*Write padding_size_top/);
});

test("ATC's defaults are filled in element by element, and numbers behind a false switch are ignored", () => {
  const { csc, crop, padding, varReci } = aippOf(
    parse(block('csc_switch: true matrix_r0c0: 1 input_bias_1: 2 crop_size_w: 9 left_padding_size: 2'))[0],
  );
  assert.deepEqual(csc, {
    matrix: [1, 516, 0, 298, -100, -208, 298, 0, 409],
    inputBias: [16, 2, 128],
    outputBias: [0, 0, 0],
  });
  assert.deepEqual([crop, padding.left, varReci], [undefined, 0, [1, 1, 1]]);
});

test('a fault gets its line and its cause', () => {
  const faults = [
    [block('crop\uff1atrue'), /line 4: a full-width colon/],
    [block('', 'mean_chn_0: 123.675'), /line 5: mean_chn_0 takes an integer.*min_chn_0/],
    [block('mean_chn_0: 123.0'), /line 4: mean_chn_0 takes an integer/],
    [block('min_chn_0: 123,675'), /line 4: .*a point, not a comma/],
    [block('mean_chn_0: 300'), /line 4: .*0 to 255/],
    [block('mean_chn0: 3'), /line 4: unknown field "mean_chn0". Did you mean "mean_chn_0"/],
    [block('crop: false', 'crop: false'), /line 5: crop is given twice/],
    [block(source, 'crop: true load_start_pos_w: 10', 'crop_size_w: 24'), /line 6: the crop lies outside the source/],
    [block(source, 'crop: true', 'load_start_pos_h: 3'), /line 6: .*needs it even/],
    [block('crop: true'), /line 4: src_image_size_w is needed/],
    [block('resize: true'), /line 4: resize is reserved/],
    [block('ax_swap_switch: true'), /line 4: .*XRGB8888/],
    [block().replace('YUV420SP', 'YUYV'), /line 3: .*not supported/],
    [block().slice(0, -1), /the file ends/],
    [`${block()}\n${block()}`, /line 6: the block on line 1 is for input 0 too/],
    ['aipp_op { input_format: RGB888_U8 }', /aipp_mode is missing/],
    ['aipp_op { aipp_mode: dynamic }', /needs max_src_image_size/],
    ['[aipp_op]\ninput_format: RGB888_U8', /src_image_size_w is missing/],
    ['# nothing', /no aipp_op block/],
  ];
  for (const [text, message] of faults) assert.throws(() => parse(text), dataError(message));
});

test("of several blocks, the one for the model's input is taken", () => {
  const blocks = parse(`${block()} ${block('related_input_rank: 1')}`);
  assert.equal(blockFor(blocks, 'a.cfg', { rank: 1, name: 'right' }), blocks[1]);
  assert.throws(() => blockFor(blocks, 'a.cfg', {}), usageError(/--model-input/));
  assert.throws(() => blockFor(blocks, 'a.cfg', { rank: 2, name: 'x' }), dataError(/no block for the input "x"/));
});

test('a damaged config is read or refused with a line, never a crash', () => {
  const random = seeded(1);
  const text = Buffer.from(block(source, 'crop: true crop_size_w: [16] min_chn_0: 1.5 related_input_name: "a"'));
  for (let round = 0; round < 3000; round++) {
    try {
      assert.equal(parse(random.damaged(text).toString()).length, 1);
    } catch (error) {
      assert.ok(error instanceof DataError && /line \d/.test(error.message), error);
    }
  }
});
