// Names a file by its first bytes, so that an error can say what was given in place of what was wanted.
import { type Bytes, bufferOf } from './bytes.js';

const HEAD_BYTES = 520;

type Medium = 'picture' | 'signal';

export const PICKLE = 'a Python pickle';
export const INSTEAD_OF_PICKLE =
  "For CIFAR, download the binary version. For MNIST, take the idx files or Keras' mnist.npz. Save other arrays with numpy.save.";

/** Each pattern is matched against the file's first bytes, read as Latin-1. The first match wins. */
const signatures: [pattern: string, kind: string, holds?: Medium][] = [
  ['\\x93NUMPY', 'a numpy array'],
  ['MATLAB 7\\.3', 'a MATLAB 7.3 file'],
  ['MATLAB 5\\.0', 'a MATLAB 5 file'],
  ['[\\0\\x0a\\x14\\x1e\\x28\\x32]\\0{3}.{8}[\\0\\x01]\\0{3}[\\x02-\\x40]\\0{3}[A-Za-z]', 'a MATLAB 4 file'],
  ['\\0\\0[\\x03\\x04].{9}\\0{3}[\\0\\x01]\\0{3}[\\x02-\\x40][A-Za-z]', 'a MATLAB 4 file'],
  ['(.{512})?\\x89HDF\\r\\n', 'an HDF5 file'],
  ['\\x0e\\x03\\x13\\x01', 'an HDF4 file'],
  ['CDF[\\x01\\x02\\x05]', 'a NetCDF file'],
  ['PAR1[\\0-\\x1f]', 'a Parquet file'],
  ['ARROW1\\0', 'an Arrow or Feather file'],
  ['SQLite format 3\\0', 'an SQLite database'],
  ['TDS[mh][^ -~]', 'a TDMS file'],
  ['SIMPLE  = +T', 'a FITS file'],
  ['\\x80[\\x02-\\x05]', PICKLE],
  ['.{8}\\{"(__metadata__|[^"]+":\\{"dtype")', 'a safetensors file'],
  ['GGUF[\\x01-\\x03]', 'a GGUF model'],
  ['.{4}TFL3', 'a TFLite model'],
  ['IMOD\\0', 'an Ascend model'],
  ['\\x08[\\x01-\\x0f][\\x12\\x1a\\x22\\x28\\x3a]', 'an ONNX model'],
  ['fLaC[\\0\\x80]', 'FLAC audio', 'signal'],
  ['(RIF[FX]|RF64).{4}WAVE', 'WAV audio', 'signal'],
  ['riff\\x2e\\x91', 'Wave64 audio', 'signal'],
  ['FORM.{4}AIF[FC]', 'AIFF audio', 'signal'],
  ['OggS\\0', 'Ogg audio', 'signal'],
  ['caff\\0', 'CAF audio', 'signal'],
  ['\\.snd\\0', 'AU audio', 'signal'],
  ['NIST_1A\\n', 'NIST SPHERE audio', 'signal'],
  ['ID3[\\x02-\\x04]|\\xff[\\xe2\\xe3\\xf2\\xf3\\xfa\\xfb]', 'MP3 audio', 'signal'],
  ['.{4}ftypM4A', 'AAC audio', 'signal'],
  ['0 {7}.{160}\\d\\d\\.\\d\\d\\...\\d\\d', 'an EDF recording', 'signal'],
  ['\\xffBIOSEMI', 'a BDF recording', 'signal'],
  ['GDF [12]\\.', 'a GDF recording', 'signal'],
  ['MS\\x03|\\d{6}[DRQM][ \\0].{12}[\\x07\\x08]', 'miniSEED', 'signal'],
  ['\\d{6}V 0(05|08|10)', 'a SEED volume', 'signal'],
  ['\\xff\\xd8\\xff', 'a JPEG picture', 'picture'],
  ['\\x89PNG', 'a PNG picture', 'picture'],
  ['GIF8[79]a', 'a GIF picture', 'picture'],
  ['BM.{4}\\0{4}', 'a BMP picture', 'picture'],
  ['II[*+]\\0|MM\\0[*+]', 'a TIFF picture', 'picture'],
  ['RIFF.{4}WEBP', 'a WebP picture', 'picture'],
  ['.{4}ftypavi[fs]', 'an AVIF picture', 'picture'],
  ['.{4}ftyp(hei[cx]|hev[cx]|m[is]f1)', 'a HEIC picture', 'picture'],
  ['\\0{3}\\x0cjP  |\\xff\\x4f\\xff\\x51', 'a JPEG 2000 picture', 'picture'],
  ['\\0{3}\\x0cJXL |\\xff\\x0a', 'a JPEG XL picture', 'picture'],
  ['\\x76\\x2f\\x31\\x01', 'an OpenEXR picture', 'picture'],
  ['8BPS\\0', 'a Photoshop file'],
  ['P[56]\\s+(#[^\\n]*\\s+)*\\d+\\s+\\d+\\s+\\d+\\s', 'a PPM or PGM picture', 'picture'],
  ['.{128}DICM', 'a DICOM file'],
  ['.{344}n[+i]1\\0', 'a NIfTI volume'],
  ['.{4}ftyp|RIFF.{4}AVI |\\x1a\\x45\\xdf\\xa3', 'a video'],
  ['%PDF-', 'a PDF document'],
  ['PK\\x03\\x04.{26}(\\[Content_Types\\]|_rels/|xl/|docProps/)', 'an Excel workbook or other Office file'],
  ['PK\\x03\\x04.{26}mimetypeapplication/vnd\\.oasis', 'an OpenDocument file'],
  ['\\xd0\\xcf\\x11\\xe0', 'an Excel workbook or other Office file'],
  ['PK\\x03\\x04.{26}[^/]+/data\\.pkl', 'a PyTorch file'],
  ['PK\\x03\\x04.{26}[ -~]+\\.npy', 'an npz archive'],
  ['PK(\\x03\\x04|\\x05\\x06)', 'a zip archive'],
  ['.{257}ustar', 'a tar archive'],
  ['\\x1f\\x8b', 'compressed with gzip'],
  ['BZh\\d1AY', 'compressed with bzip2'],
  ['\\xfd7zXZ', 'compressed with xz'],
  ['\\x28\\xb5\\x2f\\xfd', 'compressed with Zstandard'],
  ['7z\\xbc\\xaf', 'a 7-Zip archive'],
  ['Rar!\\x1a', 'a RAR archive'],
  ['\\xff\\xfe|\\xfe\\xff', 'UTF-16 text'],
  ['version https://git-lfs', 'a Git LFS pointer to a file that was not downloaded'],
  ['\\s*<(!DOCTYPE html|!doctype html|html)', 'an HTML page'],
];

function signatureOf(file: Bytes | Uint8Array) {
  const start =
    file instanceof Uint8Array ? file.subarray(0, HEAD_BYTES) : file.read(0, Math.min(file.size, HEAD_BYTES));
  const head = bufferOf(start).toString('latin1');
  return signatures.find(([pattern]) => new RegExp(`^(?:${pattern})`, 's').test(head));
}

/** What a file is, worded to follow "is": "FLAC audio", "an HDF5 file". Plain text and unknown files give undefined. */
export const kindOfFile = (file: Bytes | Uint8Array): string | undefined => signatureOf(file)?.[1];

/** Whether a file is a picture or a recording, where its format holds nothing else. */
export const mediumOf = (file: Bytes): Medium | undefined => signatureOf(file)?.[2];
