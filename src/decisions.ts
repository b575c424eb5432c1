/** Something that had to be interpreted, how it was settled, and on what grounds. */
export interface Decision {
  /** What was in question, such as "classes". */
  subject: string;
  choice: string;
  /** Stated by the user or a file, shown by the labels, or assumed at the user's request. */
  evidence: 'stated' | 'shown' | 'assumed';
  /** Who stated it, or what showed it. */
  source: string;
}
