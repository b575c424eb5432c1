// Decodes a window of a JPEG into the caller's memory as RGBX. Whatever is unusual is declined, not reported:
// the caller then asks sharp, so that both decoders accept the same files and give the same messages.
#define NAPI_VERSION 8
#include <node_api.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "huffman.h"

#if !defined(LIBJPEG_TURBO_VERSION_NUMBER) || LIBJPEG_TURBO_VERSION_NUMBER < 2000004
#error "libjpeg-turbo 2.0.4 or later is needed: other versions give other pixels"
#endif

// Smooth chroma upsampling treats the edge of a window as the edge of the picture, so the window is widened.
enum { SPARE_COLUMNS = 8, ROWS_A_CALL = 16 };

typedef struct {
  struct jpeg_decompress_struct info;
  struct jpeg_error_mgr errors;
  jmp_buf escape;
} Decoder;

typedef struct {
  uint32_t left, top, width, height;
} Window;

static void decline(j_common_ptr info) { longjmp(((Decoder *)info)->escape, 1); }

static void decline_warnings(j_common_ptr info, int level) {
  if (level < 0) decline(info);
}

// Stopping early never sees damage further on, so the rest must be plain scan data up to an end marker.
static bool ends_cleanly(const Decoder *decoder) {
  if (jpeg_input_complete((j_decompress_ptr)&decoder->info)) return true;
  int pending = decoder->info.unread_marker;
  if (pending == JPEG_EOI) return true;
  if (pending != 0 && (pending & 0xf8) != JPEG_RST0) return false;
  const uint8_t *at = decoder->info.src->next_input_byte, *end = at + decoder->info.src->bytes_in_buffer;
  while ((at = memchr(at, 0xff, end - at)) && ++at < end) {
    if (*at != 0 && *at != 0xff && (*at & 0xf8) != JPEG_RST0) return *at == JPEG_EOI;
  }
  return false;
}

// Returns the column of `pixels` at which the window starts, or -1 to decline.
static int decode_window(Decoder *decoder, const uint8_t *file, size_t length, const Window *window, uint8_t *pixels,
                         size_t capacity, size_t stride) {
  struct jpeg_decompress_struct *info = &decoder->info;
  if (setjmp(decoder->escape)) return -1;
  jpeg_create_decompress(info);
  jpeg_mem_src(info, file, length);
  jpeg_read_header(info, TRUE);
  if (info->num_components != 1 && info->num_components != 3) return -1;
  uint64_t right = (uint64_t)window->left + window->width, bottom = (uint64_t)window->top + window->height;
  if (right > info->image_width || bottom > info->image_height) return -1;

  info->out_color_space = JCS_EXT_RGBX;
  jpeg_start_decompress(info);
  JDIMENSION first = window->left > SPARE_COLUMNS ? window->left - SPARE_COLUMNS : 0;
  JDIMENSION columns = (right + SPARE_COLUMNS < info->output_width ? right + SPARE_COLUMNS : info->output_width) - first;
  bool ends_at_marker = take_over_scan(info, first, columns);
  jpeg_crop_scanline(info, &first, &columns);
  if ((size_t)columns * 4 > stride || stride * window->height > capacity) return -1;

  if (window->top > 0) jpeg_skip_scanlines(info, window->top);
  while (info->output_scanline < bottom) {
    JSAMPROW rows[ROWS_A_CALL];
    JDIMENSION count = 0;
    for (; count < ROWS_A_CALL && info->output_scanline + count < bottom; count++) {
      rows[count] = pixels + (info->output_scanline + count - window->top) * stride;
    }
    if (jpeg_read_scanlines(info, rows, count) == 0) return -1;
  }
  return ends_at_marker || ends_cleanly(decoder) ? (int)(window->left - first) : -1;
}

// decode(file: Uint8Array, pixels: Uint8Array, stride, left, top, width, height): number
static napi_value decode(napi_env env, napi_callback_info call) {
  size_t count = 7, length, capacity;
  napi_value arguments[7], result;
  void *file, *pixels;
  uint32_t numbers[5];
  bool valid = napi_get_cb_info(env, call, &count, arguments, NULL, NULL) == napi_ok && count == 7 &&
               napi_get_typedarray_info(env, arguments[0], NULL, &length, &file, NULL, NULL) == napi_ok &&
               napi_get_typedarray_info(env, arguments[1], NULL, &capacity, &pixels, NULL, NULL) == napi_ok;
  for (int i = 0; valid && i < 5; i++) valid = napi_get_value_uint32(env, arguments[i + 2], &numbers[i]) == napi_ok;
  if (!valid) {
    napi_throw_type_error(env, NULL, "decode takes two byte arrays and five integers");
    return NULL;
  }

  // A new decoder for each file: a reused one would lend its tables to a file that lacks its own.
  Decoder decoder = {0};
  decoder.info.err = jpeg_std_error(&decoder.errors);
  decoder.errors.error_exit = decline;
  decoder.errors.emit_message = decline_warnings;
  Window window = {numbers[1], numbers[2], numbers[3], numbers[4]};
  int column = decode_window(&decoder, file, length, &window, pixels, capacity, numbers[0]);
  jpeg_destroy_decompress(&decoder.info);
  napi_create_int32(env, column, &result);
  return result;
}

NAPI_MODULE_INIT() {
  napi_value function;
  napi_create_function(env, "decode", NAPI_AUTO_LENGTH, decode, NULL, &function);
  napi_set_named_property(env, exports, "decode", function);
  return exports;
}
