// Entropy decoding for baseline JPEG, which is half of libjpeg's time. This decoder gives the same coefficients with
// a table look-up for one or two and no unpredictable branch, by first removing the stuffed bytes from the whole scan.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <jpeglib.h>

// Takes over from libjpeg's entropy decoder, after jpeg_start_decompress, where the file is one plain scan that runs
// to an end marker. Returns whether it did. Only the given columns of pixels will be right. A fault in the data later
// goes to libjpeg's error handler.
bool take_over_scan(j_decompress_ptr info, JDIMENSION left, JDIMENSION width);
