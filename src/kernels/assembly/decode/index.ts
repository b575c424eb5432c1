export { unfilter } from './png';
