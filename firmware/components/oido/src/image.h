#ifndef OIDO_IMAGE_H
#define OIDO_IMAGE_H

#include "image_format.h"

/* After OIDO_OK, no value in the image can lead the engine outside the image or its arenas. */
oido_status oido_check_image(const void *image, size_t bytes);

static inline const oido_tensor *oido_directory(const oido_header *header) {
    return (const oido_tensor *)(header + 1);
}

/* Where it would be, if the image has none. */
static inline const oido_enhancer_input *oido_image_enhancer(const oido_header *header) {
    const oido_tensor *first = oido_directory(header);
    if (header->shape.joint_width > 0)
        return (const oido_enhancer_input *)((const oido_transducer_tensors *)first + 1);
    const oido_language_tensors *language = (const oido_language_tensors *)first;
    return (const oido_enhancer_input *)(language + (header->shape.language_hidden > 0));
}

const oido_front *oido_image_front(const oido_header *header);

/* Makes a model's shape that of its enhancer, for the modules that the two share. */
static inline void oido_become_enhancer(oido_shape *shape) {
    shape->blocks = shape->enhancer_blocks;
    shape->features = shape->width = shape->enhancer_width;
    shape->hidden = shape->enhancer_hidden;
    shape->taps = shape->enhancer_taps;
    shape->weight_bits = 8;
}

static inline int32_t oido_enhancer_row(const oido_shape *shape) {
    return OIDO_SUBSAMPLING * shape->mels;
}

static inline const oido_back *oido_image_back(const oido_header *header) {
    return (const oido_back *)(oido_directory(header) + header->tensor_count) - 1;
}

static inline int32_t oido_padded(int32_t length) {
    return (length + OIDO_LANES - 1) & -OIDO_LANES;
}

static inline int32_t oido_head_outputs(const oido_shape *shape) {
    return shape->joint_width > 0 ? shape->joint_width : oido_padded(shape->classes);
}

static inline int32_t oido_position_entries(const oido_shape *shape) {
    return 2 * (shape->reach + OIDO_FAR_ENTRIES);
}

/* For a normed row, or a group of a packed matrix. */
static inline int32_t oido_row_scratch_bytes(const oido_shape *shape) {
    const int32_t widest =
        oido_max(oido_max(shape->width, shape->channels), shape->heads * shape->head_width);
    return oido_max(shape->weight_bits == 4 ? widest * OIDO_LANES : 2 * shape->width,
                    oido_max(shape->language_hidden * OIDO_LANES, 2 * shape->enhancer_width));
}

static inline int32_t oido_group_bytes(const oido_tensor *matrix) {
    return OIDO_GROUP_HEADER_BYTES +
           matrix->columns * (matrix->kind == OIDO_PACKED_MATRIX ? OIDO_LANES / 2 : OIDO_LANES);
}

#endif
