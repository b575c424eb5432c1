export * from './decode/index';
export * from './picture/index';
export * from './read/index';
export { dotProducts } from './score/dots';
export * from './score/scores';
export * from './signal/index';
