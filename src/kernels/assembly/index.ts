export * from './decode/index';
export * from './picture/index';
export * from './read/index';
export * from './signal/index';
