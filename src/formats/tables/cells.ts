// What a cell of a table of names and labels may be.

export const NAME_HEADING =
  /^(((image|img|file|picture|photo|sample|record)s?[ _-]?(names?|ids?|paths?|files?)?)|f?names?|(file)?paths?|id)$/i;
export const LABEL_HEADING =
  /^((labels?|class(es)?|targets?|category|synset|wnid|species|y)([ _-]?(id|index|idx|name))?|predictionstring)$/i;

export const isWordNetId = (text: string): boolean => /^n\d{8}$/i.test(text);

export const hasExtension = (text: string): boolean =>
  /\S\.[a-z]\w{1,7}(_\d{6,})?$/i.test(text) && !/^[+-]?\d+\.e\d+$/i.test(text);

/** A number with a decimal point or a decimal comma. */
export const numberIn = (text: string): number | undefined =>
  /^[+\u2212-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)
    ? Number(text.replace(',', '.').replace('\u2212', '-'))
    : undefined;

/** 1,234 and 1.234 could each be a decimal or a thousand. */
export const mayBeThousands = (text: string): boolean => /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text);

export const isNumber = (text: string): boolean => numberIn(text) !== undefined;

/** A spreadsheet may write 3 as 3.0 or 3,00, and numpy.savetxt as 3.000000000000000000e+00. 3,000 may be thousands. */
export const isInteger = (text: string): boolean => Number.isInteger(numberIn(text)) && !mayBeThousands(text);
