/* The model was trained on one speaker at a time, and makes half as many errors again when a
 * stretch holds several. So a clip is cut at a pause where the sound changes, and otherwise only
 * for its length. Needless cuts cost nothing measurable, so the test leans towards cutting. */
#include "cuts.h"

#include "layers.h"

#define PAUSE_FRAMES 32  /* a pause is judged over this long */
#define NEARBY_FRAMES 48 /* and is the quietest moment within this reach */
/* 6 dB under both sides. So each has speech, and no stretch is left with only a breath. */
#define LEAST_DEPTH (2 << OIDO_LOG_BITS)

#define LEAST_SIDE_FRAMES 100
#define MOST_SIDE_FRAMES 600
#define FRAME_STEP 4 /* frames overlap, so every fourth tells as much as all */
/* Bands this far apart differ by the voice and the microphone, less by the words or the level. */
#define BAND_GAP 4
/* Finds 9 changes in 10 between LibriSpeech's dev sentences, and cuts 1 long sentence in 10. */
#define LEAST_CHANGE (115 * (1 << OIDO_LOG_BITS) / 100)
#define CHANGE_UNIT_FRAMES 100

/* The frames before and after a cut. */
typedef struct {
    int32_t cut, before, after;
} sides;

static int32_t level_around(const oido_spectrogram *spectrogram, int32_t cut) {
    return oido_spectrogram_loudness(spectrogram, cut - PAUSE_FRAMES / 2, PAUSE_FRAMES);
}

static bool is_pause(const oido_spectrogram *spectrogram, sides at) {
    const int32_t level = level_around(spectrogram, at.cut);
    for (int32_t away = OIDO_SUBSAMPLING; away <= NEARBY_FRAMES; away += OIDO_SUBSAMPLING)
        if (level_around(spectrogram, at.cut - away) < level ||
            level_around(spectrogram, at.cut + away) <= level)
            return false;
    const int32_t before = oido_spectrogram_loudness(spectrogram, at.cut - at.before, at.before);
    const int32_t after = oido_spectrogram_loudness(spectrogram, at.cut, at.after);
    return oido_min(before / at.before, after / at.after) - level / PAUSE_FRAMES >= LEAST_DEPTH;
}

static int32_t mean_of(const int16_t *values, int32_t frames) {
    int32_t sum = 0, count = 0;
    for (; count * FRAME_STEP < frames; count++)
        sum += values[count * FRAME_STEP];
    return sum / count;
}

/* The squared difference in the shape of the two sides' mean spectra. Like a t-test, it counts for
 * more the more frames each side has. */
static int64_t change_of(const oido_spectrogram *spectrogram, sides at) {
    int32_t lower[BAND_GAP] = {0}, total = 0;
    for (int32_t mel = 0; mel < spectrogram->mels; mel++) {
        const int16_t *cut = spectrogram->values + mel * spectrogram->stride + at.cut;
        const int32_t rise = mean_of(cut, at.after) - mean_of(cut - at.before, at.before);
        const int32_t bend = mel < BAND_GAP ? 0 : rise - lower[mel % BAND_GAP];
        total += bend < 0 ? -bend : bend;
        lower[mel % BAND_GAP] = rise;
    }
    const int64_t mean = total / oido_max(spectrogram->mels - BAND_GAP, 1);
    return mean * mean * (at.before * at.after / (at.before + at.after));
}

/* The pause with the greatest change among the first `frames`; `frames` if none has enough. */
static int32_t greatest_change(const oido_spectrogram *spectrogram, int32_t frames) {
    int64_t greatest = LEAST_CHANGE * LEAST_CHANGE * CHANGE_UNIT_FRAMES;
    int32_t best = frames;
    for (int32_t cut = LEAST_SIDE_FRAMES; cut <= frames - LEAST_SIDE_FRAMES;
         cut += OIDO_SUBSAMPLING) {
        const sides at = {cut, oido_min(cut, MOST_SIDE_FRAMES),
                          oido_min(frames - cut, MOST_SIDE_FRAMES)};
        const int64_t change = is_pause(spectrogram, at) ? change_of(spectrogram, at) : 0;
        if (change > greatest)
            best = cut, greatest = change;
    }
    return best;
}

/* Pauses just before a change show some of it too, so the greatest is set aside first. */
static int32_t first_change(const oido_spectrogram *spectrogram) {
    int32_t frames = spectrogram->frames, earlier;
    while ((earlier = greatest_change(spectrogram, frames)) < frames)
        frames = earlier;
    return frames;
}

static int32_t quietest_cut(const oido_spectrogram *spectrogram, int32_t first, int32_t last) {
    int32_t best = first, quietest = INT32_MAX;
    for (int32_t cut = first; cut <= last; cut += OIDO_SUBSAMPLING) {
        const int32_t level = level_around(spectrogram, cut);
        if (level <= quietest)
            best = cut, quietest = level;
    }
    return best;
}

int32_t oido_next_stretch(const oido_spectrogram *spectrogram, bool ended, bool was_cut) {
    const bool is_whole = ended && !was_cut;
    if (is_whole && spectrogram->frames <= OIDO_WHOLE_CLIP_FRAMES)
        return spectrogram->frames;
    const int32_t frames = first_change(spectrogram);
    /* Once a clip has to be cut, its stretches are kept short, since those run faster. */
    const int32_t least = spectrogram->capacity / 8 & -OIDO_SUBSAMPLING;
    const int32_t most = spectrogram->capacity / 2;
    if (is_whole || frames <= most)
        return frames;
    return quietest_cut(spectrogram, least, oido_min(most, frames - least));
}
