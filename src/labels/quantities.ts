// Labels that are numbers with a currency or a unit, such as $4.50, 12 kg or 80%.
import { numberIn } from '../formats/tables/cells.js';

export interface Quantity {
  value: number;
  unit: string;
}

const CURRENCY_FIRST = /^(?<sign>-?)(?<unit>\p{Sc}) ?(?<digits>-?[\d.,]+)$/u;
const UNIT_LAST = /^(?<sign>-?)(?<digits>[\d.,]+) ?(?<unit>[\p{L}\p{Sc}%°/]{1,5})$/u;
const THOUSANDS = /^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;

export function quantityIn(text: string): Quantity | undefined {
  const { sign, digits, unit } = (CURRENCY_FIRST.exec(text) ?? UNIT_LAST.exec(text))?.groups ?? {};
  if (!digits || !unit) return undefined;
  // No price has three decimals, whereas 1,250 kg may well be a kilogram and a quarter.
  const isGrouped = THOUSANDS.test(digits);
  if (isGrouped && !digits.includes('.') && !/\p{Sc}/u.test(unit)) return { value: Number.NaN, unit };
  const value = numberIn(`${sign}${isGrouped ? digits.replaceAll(',', '') : digits}`);
  return { value: value ?? Number.NaN, unit };
}
