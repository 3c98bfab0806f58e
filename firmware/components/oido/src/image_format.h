/* The model image: a header, a directory of tensors in the order of use, then their bytes in that
 * same order. All is little-endian. Python writes it through these definitions; image.c checks it.
 */
#ifndef OIDO_IMAGE_FORMAT_H
#define OIDO_IMAGE_FORMAT_H

#include "factor.h"
#include "kernels.h"
#include "oido.h"

#define OIDO_IMAGE_MAGIC 0x4F44494F /* "OIDO" */
#define OIDO_FORMAT_VERSION 2
#define OIDO_TENSOR_ALIGNMENT 64 /* a cache line */

#define OIDO_HOP_SAMPLES 160
#define OIDO_SUBSAMPLING 4 /* feature frames to an encoder frame */

#define OIDO_NORM_LENGTH 32768 /* of a row, less its mean, before a norm's gains */
#define OIDO_LOG_BITS 9        /* fraction bits of log-mel values, which are to base 2 */
#define OIDO_FEATURE_BITS 10   /* fraction bits of normalised features */
#define OIDO_PATCH_ONE 16384   /* the input that the first convolution's bias multiplies */
#define OIDO_LEAST_EXPONENT (-40)

#define OIDO_MAX_MELS 128
#define OIDO_MAX_WIDTH OIDO_MOMENTS_LIMIT
#define OIDO_MAX_HEAD_WIDTH 128
#define OIDO_MAX_HEADS 16
#define OIDO_MAX_HIDDEN 4096
#define OIDO_MAX_TAPS 63
#define OIDO_MAX_BLOCKS 64
#define OIDO_MAX_CLASSES 8192
#define OIDO_MAX_PIECE_BYTES 63
#define OIDO_MAX_REACH 512
#define OIDO_MAX_ALL_HEADS 1024
#define OIDO_MIN_FRAMES 32         /* of an utterance's window */
#define OIDO_MAX_STREAM_FRAMES 256 /* of a stream's window */
#define OIDO_MAX_FRAMES 1024
#define OIDO_MAX_BEAM 16
#define OIDO_MAX_LANGUAGE_WIDTH 1024
#define OIDO_MAX_TRANSDUCER_WIDTH 1024
#define OIDO_MAX_SYMBOLS 100

/* Fraction bits of a GRU's or LSTM's state, of its gates' inputs, and of the language weight. */
#define OIDO_STATE_BITS 14
#define OIDO_GRU_GATE_BITS 9
#define OIDO_WEIGHT_BITS 10
#define OIDO_MAX_LANGUAGE_WEIGHT 2048

/* The lexicon is a Bloom filter. A word's key, or its beginning's, is the CRC-32 of its letters; a
 * pair's is first * MIXER + second. All of a key's bits lie in line (key % lines), so a look-up is
 * one cache miss. From x = key + probes, each probe sets x = (x ^ x >> 15) * MIXER and takes the
 * line's bit x >> 23. A stranger passes each probe half of the time. */
#define OIDO_LEXICON_LINE_BYTES 64
#define OIDO_LEXICON_MIXER 0x2C1B3C6D
#define OIDO_WORD_PROBES 5
#define OIDO_PAIR_PROBES 4
#define OIDO_BEGINNING_PROBES 2

/* Sizes marked "padded" are rounded up to OIDO_LANES with zero weights. */
typedef struct {
    int32_t mels;
    int32_t channels; /* of the convolutions that subsample; padded */
    int32_t rank;     /* the first one's output is projected on this many; 0 for not; padded */
    int32_t features; /* the model's true width, over which LayerNorm averages */
    int32_t width;    /* padded */
    int32_t heads;
    int32_t head_width; /* padded */
    int32_t hidden;     /* of the feed-forward modules; padded */
    int32_t taps;       /* of the depthwise convolution */
    int32_t blocks;
    int32_t classes;       /* pieces and the blank */
    int32_t reach;         /* keys this near to a query have position scores of their own; padded */
    int32_t weight_bits;   /* of the projection's and the blocks' matrices: 8 or 4 */
    int32_t window_frames; /* the most encoder frames that run at once */
    /* A stream keeps this much of each window, and runs the rest again with the next; padded. With
     * 0, a window is a whole utterance. */
    int32_t chunk_frames;
    int32_t left_frames; /* earlier frames that a stream attends to; padded */
    int32_t beam;        /* hypotheses in the search; 1 is greedy */
    int32_t language_embedding, language_hidden; /* padded; 0 for no language model */
    int32_t language_weight;
    int32_t lstm_width, joint_width; /* of a transducer; padded; 0 for CTC */
    int32_t max_symbols;             /* pieces that a transducer may emit on one frame */
    /* As the encoder's, with no padding; 0 blocks for no enhancer. A stream has none. */
    int32_t enhancer_blocks, enhancer_width, enhancer_hidden, enhancer_taps;
} oido_shape;

typedef struct {
    uint32_t magic;
    uint32_t version;
    uint32_t image_bytes;
    uint32_t checksum; /* CRC-32 of everything after this field */
    char profile[OIDO_NAME_BYTES];
    uint64_t known_digest; /* of the known-answer clip */
    oido_shape shape;
    uint32_t tensor_count;
} oido_header;

/* What a tensor holds; `rows` and `columns` are in oido_tensor. docs/arithmetic.md has the units.
 */
typedef enum {
    /* (rows / 16) groups of 16 int16 gains, 16 int16 biases and (columns, 16) int8 weights */
    OIDO_MATRIX,
    OIDO_PACKED_MATRIX, /* the same with 4-bit weights, as the unpack kernel reads them */
    OIDO_NORM,      /* (columns / 8, 2, 8) int16: gains, offsets. `scale` is features * epsilon */
    OIDO_VECTOR,    /* (rows, columns) int16: biases or gains */
    OIDO_DEPTHWISE, /* (columns / 8, rows, 8) int16 */
    OIDO_SPECTRUM,  /* oido_spectrum, then `rows` oido_filter, then `columns` float weights */
    OIDO_PIECES,    /* `rows` uint32 ends of pieces, then `columns` bytes of UTF-8 */
    OIDO_SAMPLES,   /* (columns) int16 */
    OIDO_TABLE,     /* (rows, columns) int8, times `scale` */
    OIDO_TEXT       /* (columns) bytes of UTF-8 */
} oido_tensor_kind;

typedef struct {
    uint32_t offset; /* from the start of the image */
    uint32_t bytes;
    int32_t kind;
    int32_t rows, columns;
    oido_factor scale;
    /* A gate's fraction bits; the exponent of a block's output; for a matrix, a bound on the length
     * of any row times its gain / 32768; otherwise 0. */
    int32_t detail;
} oido_tensor;

#define OIDO_GROUP_HEADER_BYTES 64 /* a matrix group's gains and biases */

/* The directory is these structures back to back:
 *     [oido_language_tensors or oido_transducer_tensors],
 *     [oido_enhancer_input, for each block: oido_convolution, feed-forward; oido_enhancer_output],
 *     oido_front, [reduce], oido_second_convolution, a projection slice for each of mels / 4,
 *     for each block: feed-forward, oido_attention, oido_convolution, feed-forward, a norm,
 *     oido_back.
 * A feed-forward is an oido_module, then an oido_hidden_slice for each `width` of hidden values. */
typedef struct {
    /* These come first because the front of the image is what PSRAM holds, and none is read more.
     */
    oido_tensor embedding;        /* table: a row for each piece, then one that opens a clip */
    oido_tensor offsets;          /* vector: added to each piece's weighted log probability */
    oido_tensor penalties;        /* vector: for a word, then a pair, that the lexicon lacks */
    oido_tensor lexicon;          /* table of one row, which may be empty */
    oido_tensor input, recurrent; /* matrices; rows are (reset, update, new) */
    oido_tensor output;           /* matrix, maybe packed; padding pieces have the lowest bias */
} oido_language_tensors;

typedef struct {
    oido_tensor embedding;        /* table: a row for each piece, then the blank's zeros */
    oido_tensor input, recurrent; /* matrices; rows are (input, forget, cell, output) */
    oido_tensor prediction;       /* matrix, into the joint, in the head's units */
    oido_tensor output;           /* matrix */
} oido_transducer_tensors;

/* Its rows are OIDO_SUBSAMPLING frames of normalised features, and its matrices have 8 bits. */
typedef struct {
    oido_tensor bias, weights;
} oido_enhancer_input;

/* The encoder hears row + gate(row, gates) + addends, normalised again. */
typedef struct {
    oido_tensor norm, gates, gate, addends;
} oido_enhancer_output;

typedef struct {
    oido_tensor spectrum;
    oido_tensor
        statistics; /* vector: each band's fixed mean, then deviation; zeros to measure them */
    oido_tensor projection_bias;
    oido_tensor first; /* depthwise layout, OIDO_PATCH_TERMS rows */
} oido_front;

typedef struct {
    oido_tensor bias;
    oido_tensor taps[3]; /* by frequency; columns are (time, channel) */
} oido_second_convolution;

typedef struct {
    oido_tensor norm, bias;
} oido_module;

typedef struct {
    oido_tensor up, gate, down;
} oido_hidden_slice;

typedef struct {
    oido_module module;
    oido_tensor key, value, query;
    oido_tensor contents;  /* vector: 16 equal gains, for the product of queries and keys */
    oido_tensor context;   /* vector: gains, then biases, for the product of weights and values */
    oido_tensor positions; /* matrix: (heads * table entries, head_width) */
    oido_tensor output;
} oido_attention;

typedef struct {
    oido_module module;
    oido_tensor values, gates, gate, depthwise, activation, project;
} oido_convolution;

typedef struct {
    oido_tensor head; /* matrix, to the joint or to classes; padding classes have the lowest bias */
    oido_tensor pieces, known_answer, licence;
} oido_back;

#endif
