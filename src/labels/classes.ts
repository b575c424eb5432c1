/** @deprecated */
export { readClassList as readClasses } from './class-list.js';
