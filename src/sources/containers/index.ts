import type { Container } from './container.js';
import { folder } from './folder.js';
import { parquet } from './parquet.js';
import { tar } from './tar.js';
import { tarGz } from './tar-gz.js';
import { zip } from './zip.js';

export const containers: readonly Container[] = [folder, tar, tarGz, zip, parquet];

export const containerNamed = (name: string | undefined): Container =>
  containers.find((container) => container.name === name) ?? tar;
