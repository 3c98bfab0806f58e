#include "image.h"

#include "crc32.h"

#define MAX_SCALE_SHIFT 100
#define ANY (-1)

/* Walks the directory. After the first fault, every step leaves `ok` false and reads nothing. */
typedef struct {
    const oido_header *header;
    uint32_t index;
    uint32_t end; /* of the last tensor */
    bool ok;
} walk;

static bool within(int32_t value, int32_t low, int32_t high) {
    return value >= low && value <= high;
}

static bool padded_within(int32_t value, int32_t low, int32_t high) {
    return within(value, low, high) && value % OIDO_LANES == 0;
}

static bool window_is_valid(const oido_shape *s) {
    if (s->chunk_frames == 0)
        return within(s->window_frames, OIDO_MIN_FRAMES, OIDO_MAX_FRAMES) && s->left_frames == 0;
    return padded_within(s->chunk_frames, 1, s->window_frames) &&
           s->window_frames <= OIDO_MAX_STREAM_FRAMES &&
           padded_within(s->left_frames, 0, OIDO_MAX_FRAMES - OIDO_MAX_STREAM_FRAMES);
}

static bool transducer_is_valid(const oido_shape *s) {
    if (s->joint_width == 0)
        return s->lstm_width == 0 && s->max_symbols == 0;
    return padded_within(s->joint_width, 1, OIDO_MAX_TRANSDUCER_WIDTH) &&
           padded_within(s->lstm_width, 1, OIDO_MAX_TRANSDUCER_WIDTH) &&
           within(s->max_symbols, 1, OIDO_MAX_SYMBOLS) && s->beam == 1 && s->language_hidden == 0;
}

static bool taps_are_valid(int32_t taps) {
    return within(taps, 3, OIDO_MAX_TAPS) && taps % 2 == 1;
}

static bool enhancer_is_valid(const oido_shape *s) {
    if (s->enhancer_blocks == 0)
        return s->enhancer_width == 0 && s->enhancer_hidden == 0 && s->enhancer_taps == 0;
    return within(s->enhancer_blocks, 1, OIDO_MAX_BLOCKS) &&
           padded_within(s->enhancer_width, 1, OIDO_MAX_WIDTH) &&
           padded_within(s->enhancer_hidden, 1, OIDO_MAX_HIDDEN) &&
           taps_are_valid(s->enhancer_taps) && s->chunk_frames == 0;
}

static bool shape_is_valid(const oido_shape *s) {
    return within(s->mels, 4, OIDO_MAX_MELS) && s->mels % 4 == 0 &&
           padded_within(s->channels, 1, OIDO_MAX_WIDTH) &&
           padded_within(s->rank, 0, s->channels) && padded_within(s->width, 1, OIDO_MAX_WIDTH) &&
           within(s->features, 1, s->width) && within(s->heads, 1, OIDO_MAX_HEADS) &&
           padded_within(s->head_width, 1, OIDO_MAX_HEAD_WIDTH) &&
           padded_within(s->hidden, 1, OIDO_MAX_HIDDEN) && taps_are_valid(s->taps) &&
           within(s->blocks, 1, OIDO_MAX_BLOCKS) && within(s->classes, 2, OIDO_MAX_CLASSES) &&
           padded_within(s->reach, 1, OIDO_MAX_REACH) &&
           s->heads * s->head_width <= OIDO_MAX_ALL_HEADS &&
           (s->weight_bits == 8 || s->weight_bits == 4) && window_is_valid(s) &&
           within(s->beam, 1, OIDO_MAX_BEAM) &&
           padded_within(s->language_hidden, 0, OIDO_MAX_LANGUAGE_WIDTH) &&
           padded_within(s->language_embedding, s->language_hidden > 0, OIDO_MAX_LANGUAGE_WIDTH) &&
           within(s->language_weight, 0, OIDO_MAX_LANGUAGE_WEIGHT) && transducer_is_valid(s) &&
           enhancer_is_valid(s);
}

static uint32_t bytes_needed(const oido_tensor *t) {
    uint32_t rows = (uint32_t)t->rows, columns = (uint32_t)t->columns;
    switch (t->kind) {
    case OIDO_MATRIX:
    case OIDO_PACKED_MATRIX:
        return rows / OIDO_LANES * (uint32_t)oido_group_bytes(t);
    case OIDO_SPECTRUM:
        return sizeof(oido_spectrum) + rows * sizeof(oido_filter) + columns * sizeof(float);
    case OIDO_PIECES:
        return rows * sizeof(uint32_t) + columns;
    case OIDO_TABLE:
    case OIDO_TEXT:
        return rows * columns;
    default:
        return rows * columns * sizeof(int16_t);
    }
}

static const void *contents(const walk *w, const oido_tensor *tensor) {
    return (const uint8_t *)w->header + tensor->offset;
}

/* The next tensor if it is as described, else NULL. */
static const oido_tensor *expect(walk *w, oido_tensor_kind kind, int32_t rows, int32_t columns) {
    w->ok = w->ok && w->index < w->header->tensor_count;
    if (!w->ok)
        return NULL;
    const oido_tensor *t = oido_directory(w->header) + w->index++;
    uint32_t limit = w->header->image_bytes - OIDO_OVERREAD;
    w->ok = t->kind == (int32_t)kind && t->rows == rows &&
            (columns == ANY ? within(t->columns, 0, 1 << 20) : t->columns == columns) &&
            t->bytes == bytes_needed(t) && t->offset % OIDO_TENSOR_ALIGNMENT == 0 &&
            t->offset >= w->end && t->offset <= limit && t->bytes <= limit - t->offset &&
            within(t->scale.mantissa, 16384, INT16_MAX) &&
            within(t->scale.shift, -MAX_SCALE_SHIFT, MAX_SCALE_SHIFT) &&
            within(t->detail, kind == OIDO_NORM ? OIDO_LEAST_EXPONENT : 0, OIDO_NORM_LIMIT);
    w->end = t->offset + t->bytes;
    return w->ok ? t : NULL;
}

static void expect_gate(walk *w, int32_t width) {
    const oido_tensor *gate = expect(w, OIDO_VECTOR, 1, width);
    w->ok = gate && within(gate->detail, 0, OIDO_MAX_GATE_BITS);
}

static void expect_spectrum(walk *w, int32_t mels) {
    const oido_tensor *tensor = expect(w, OIDO_SPECTRUM, mels, ANY);
    if (!tensor)
        return;
    const oido_spectrum *spectrum = contents(w, tensor);
    const oido_filter *filters = (const oido_filter *)(spectrum + 1);
    int32_t weights = 0;
    for (int32_t mel = 0; mel < mels; mel++) {
        w->ok = w->ok && filters[mel].first_pair + filters[mel].pairs <= OIDO_BIN_PAIRS;
        weights += 2 * filters[mel].pairs;
    }
    w->ok = w->ok && weights == tensor->columns;
}

static void expect_pieces(walk *w, int32_t count) {
    const oido_tensor *tensor = expect(w, OIDO_PIECES, count, ANY);
    if (!tensor)
        return;
    const uint32_t *ends = contents(w, tensor);
    uint32_t start = 0;
    for (int32_t piece = 0; piece < count; start = ends[piece++])
        w->ok = w->ok && ends[piece] - start <= OIDO_MAX_PIECE_BYTES;
    w->ok = w->ok && start == (uint32_t)tensor->columns;
}

static void expect_either_matrix(walk *w, int32_t rows, int32_t columns) {
    const bool is_packed = w->index < w->header->tensor_count &&
                           oido_directory(w->header)[w->index].kind == OIDO_PACKED_MATRIX;
    expect(w, is_packed ? OIDO_PACKED_MATRIX : OIDO_MATRIX, rows, columns);
}

static void expect_language(walk *w, const oido_shape *s) {
    const int32_t pieces = s->classes - 1;
    expect(w, OIDO_TABLE, s->classes, s->language_embedding);
    expect(w, OIDO_VECTOR, 1, oido_padded(pieces));
    expect(w, OIDO_VECTOR, 1, OIDO_LANES);
    expect(w, OIDO_TABLE, 1, ANY);
    expect(w, OIDO_MATRIX, 3 * s->language_hidden, s->language_embedding);
    expect_either_matrix(w, 3 * s->language_hidden, s->language_hidden);
    expect_either_matrix(w, oido_padded(pieces), s->language_hidden);
}

static void expect_transducer(walk *w, const oido_shape *s) {
    expect(w, OIDO_TABLE, s->classes, s->lstm_width);
    expect(w, OIDO_MATRIX, 4 * s->lstm_width, s->lstm_width);
    expect(w, OIDO_MATRIX, 4 * s->lstm_width, s->lstm_width);
    expect(w, OIDO_MATRIX, s->joint_width, s->lstm_width);
    expect(w, OIDO_MATRIX, oido_padded(s->classes), s->joint_width);
}

/* A matrix with the model's own number of bits. */
static void expect_weights(walk *w, const oido_shape *s, int32_t rows, int32_t columns) {
    expect(w, s->weight_bits == 4 ? OIDO_PACKED_MATRIX : OIDO_MATRIX, rows, columns);
}

static void expect_subsampling(walk *w, const oido_shape *s) {
    expect(w, OIDO_VECTOR, 2, oido_padded(s->mels));
    expect(w, OIDO_VECTOR, 1, s->width);
    expect(w, OIDO_DEPTHWISE, OIDO_PATCH_TERMS, s->channels);
    if (s->rank)
        expect(w, OIDO_MATRIX, s->rank, s->channels);
    expect(w, OIDO_VECTOR, 1, s->channels);
    for (int32_t tap = 0; tap < 3; tap++)
        expect(w, OIDO_MATRIX, s->channels, 3 * (s->rank ? s->rank : s->channels));
    for (int32_t frequency = 0; frequency < s->mels / 4; frequency++)
        expect_weights(w, s, s->width, s->channels);
}

static void expect_module(walk *w, const oido_shape *s) {
    expect(w, OIDO_NORM, 2, s->width);
    expect(w, OIDO_VECTOR, 1, s->width);
}

static void expect_feed_forward(walk *w, const oido_shape *s) {
    expect_module(w, s);
    for (int32_t done = 0; done < s->hidden; done += s->width) {
        int32_t slice = oido_min(s->width, s->hidden - done);
        expect_weights(w, s, slice, s->width);
        expect_gate(w, slice);
        expect_weights(w, s, s->width, slice);
    }
}

static void expect_attention(walk *w, const oido_shape *s) {
    int32_t all_heads = s->heads * s->head_width;
    expect_module(w, s);
    for (int32_t matrix = 0; matrix < 3; matrix++)
        expect_weights(w, s, all_heads, s->width);
    expect(w, OIDO_VECTOR, 1, OIDO_LANES);
    expect(w, OIDO_VECTOR, 2, all_heads);
    expect(w, OIDO_MATRIX, s->heads * oido_position_entries(s), s->head_width);
    expect_weights(w, s, s->width, all_heads);
}

static void expect_convolution(walk *w, const oido_shape *s) {
    expect_module(w, s);
    expect_weights(w, s, s->width, s->width);
    expect_weights(w, s, s->width, s->width);
    expect_gate(w, s->width);
    expect(w, OIDO_DEPTHWISE, s->taps + 1, s->width);
    expect_gate(w, s->width);
    expect_weights(w, s, s->width, s->width);
}

static void expect_enhancer(walk *w, oido_shape own) {
    oido_become_enhancer(&own);
    const int32_t row = oido_enhancer_row(&own);
    expect(w, OIDO_VECTOR, 1, own.width);
    expect(w, OIDO_MATRIX, own.width, row);
    for (int32_t block = 0; block < own.blocks; block++) {
        expect_convolution(w, &own);
        expect_feed_forward(w, &own);
    }
    expect(w, OIDO_NORM, 2, own.width);
    expect(w, OIDO_MATRIX, row, own.width);
    expect_gate(w, row);
    expect(w, OIDO_MATRIX, row, own.width);
}

static bool directory_is_valid(const oido_header *header) {
    const oido_shape *s = &header->shape;
    if (header->tensor_count > (header->image_bytes - sizeof *header) / sizeof(oido_tensor))
        return false;
    walk w = {header, 0, sizeof *header + header->tensor_count * sizeof(oido_tensor), true};

    if (s->language_hidden)
        expect_language(&w, s);
    if (s->joint_width)
        expect_transducer(&w, s);
    if (s->enhancer_blocks)
        expect_enhancer(&w, *s);
    expect_spectrum(&w, s->mels);
    expect_subsampling(&w, s);
    for (int32_t block = 0; block < s->blocks; block++) {
        expect_feed_forward(&w, s);
        expect_attention(&w, s);
        expect_convolution(&w, s);
        expect_feed_forward(&w, s);
        expect(&w, OIDO_NORM, 2, s->width);
    }
    expect(&w, OIDO_MATRIX, oido_head_outputs(s), s->width);
    expect_pieces(&w, s->classes - 1);
    expect(&w, OIDO_SAMPLES, 1, ANY);
    expect(&w, OIDO_TEXT, 1, ANY);
    return w.ok && w.index == header->tensor_count;
}

oido_status oido_check_image(const void *image, size_t bytes) {
    const oido_header *header = image;
    const size_t unchecked = offsetof(oido_header, checksum) + sizeof header->checksum;
    if (bytes < sizeof header->magic || header->magic != OIDO_IMAGE_MAGIC)
        return OIDO_IMAGE_MISSING;
    if (bytes < sizeof *header)
        return OIDO_IMAGE_TRUNCATED;
    if (header->version != OIDO_FORMAT_VERSION)
        return OIDO_IMAGE_VERSION;
    if (header->image_bytes > bytes)
        return OIDO_IMAGE_TRUNCATED;
    if (header->image_bytes < sizeof *header ||
        oido_crc32(0, (const uint8_t *)image + unchecked, header->image_bytes - unchecked) !=
            header->checksum)
        return OIDO_IMAGE_CORRUPT;
    bool valid = (uintptr_t)image % 16 == 0 && header->profile[OIDO_NAME_BYTES - 1] == '\0' &&
                 shape_is_valid(&header->shape) && directory_is_valid(header);
    return valid ? OIDO_OK : OIDO_IMAGE_INVALID;
}

const oido_front *oido_image_front(const oido_header *header) {
    const oido_tensor *tensor = (const oido_tensor *)oido_image_enhancer(header);
    while (tensor->kind != OIDO_SPECTRUM)
        tensor++;
    return (const oido_front *)tensor;
}
