import { isWav, openWav } from '../../../formats/wav.js';
import { recordingOfSound } from '../array-recording.js';
import { type SoundDescription, soundText } from './description.js';
import type { DataFormat } from './format.js';

export const wav: DataFormat<{ kind: 'wav' } & SoundDescription> = {
  name: 'wav',
  title: 'WAV',
  extensions: ['.wav', '.wave'],
  recognises: isWav,
  openRecording: async ({ bytes }, choice, { warn }) => ({ recording: recordingOfSound(openWav(bytes), choice, warn) }),
  async describe({ bytes }) {
    const { array, sampleRate } = openWav(bytes);
    const [samples = 0, channels = 1] = array.shape;
    return { kind: 'wav', sampleRate, channels, samples };
  },
  rows: (sound) => [[soundText('WAV', sound)]],
};
