export { lookUp, shiftLevels } from './look-up';
export { mixBlocks, mixPlane } from './mix';
export { filterAcross, filterDown } from './passes';
export { copyStepping, countOutside, grey, spread } from './pixels';
export { resample } from './resample';
export { greatestMagnitude, stretchPlane, stretchToLevels } from './stretch';
