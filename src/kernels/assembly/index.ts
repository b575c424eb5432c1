export { copyStepping, lookUp, spread } from './pixels';
export { resample } from './resample';
