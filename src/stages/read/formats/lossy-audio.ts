import { DataError } from '../../../errors.js';
import type { Bytes } from '../../../formats/bytes.js';
import { type CodedSound, decodeSound } from '../../../formats/coded-sound.js';
import { kindOfFile } from '../../../formats/file-kind.js';
import { isMp3, openMp3 } from '../../../formats/mp3.js';
import { isOgg, openOgg } from '../../../formats/ogg.js';
import { recordingOfSound } from '../array-recording.js';
import { type SoundDescription, soundText } from './description.js';
import type { DataFormat } from './format.js';

type Described<Kind> = { kind: Kind; codec: string } & SoundDescription;

function lossy<Kind extends string>(name: Kind, open: (bytes: Bytes) => CodedSound) {
  return {
    name,
    async openRecording({ bytes }, choice, { spoolPart, warn }) {
      if (choice.pcm === 'raw') throw new DataError('decodes to floats, so it has no integers for read-signal.pcm=raw');
      return { recording: recordingOfSound(await decodeSound(open(bytes), spoolPart('sound')), choice, warn) };
    },
    async describe({ bytes }, { spoolPart }) {
      const coded = open(bytes);
      const [samples = 0] = (await decodeSound(coded, spoolPart('sound'))).array.shape;
      return { kind: name, codec: coded.codec, sampleRate: coded.sampleRate, channels: coded.channels, samples };
    },
    rows: (sound) => [[soundText(sound.codec, sound)]],
  } satisfies Omit<DataFormat<Described<Kind>>, 'title' | 'extensions'>;
}

export const mp3: DataFormat<Described<'mp3'>> = {
  ...lossy('mp3', openMp3),
  title: 'MP3',
  extensions: ['.mp3'],
  recognises: isMp3,
  mayHold: (bytes) => kindOfFile(bytes) === 'MP3 audio',
};

export const ogg: DataFormat<Described<'ogg'>> = {
  ...lossy('ogg', openOgg),
  title: 'Ogg',
  extensions: ['.ogg', '.oga', '.opus'],
  recognises: isOgg,
};
