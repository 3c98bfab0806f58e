/* Runs images in exactly the memory that they ask for, to be built with the sanitizers.
 *
 * Input, repeated: uint32 image bytes, uint32 spare external bytes, uint32 bytes of word lists, the
 * image, the lists.
 * Output, a line each: the status, the digest of the image's known-answer clip, and how many
 * additions to a row of sums saturated. */
#include "../kernels/portable/arithmetic.h"
#include "oido.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long saturations;

static bool saturates(int32_t value) {
    return value != sat16(value);
}

/* The simulator watches the accumulators, but to it a saturating addition is no fault. */
static void watched_product(const oido_product *p) {
    /* Attention's scores are added to in place too, with one set of gains, and may saturate. */
    const bool accumulates = p->addends == p->outputs && p->gain_group_stride != 0;
    if (accumulates) {
        const int32_t width = p->groups * OIDO_LANES;
        int16_t *added = calloc((size_t)(p->rows * width), sizeof *added);
        oido_product alone = *p;
        alone.addends = alone.outputs = added;
        alone.addend_stride = alone.output_stride = 2 * width;
        product(&alone);
        for (int32_t row = 0; row < p->rows; row++) {
            for (int32_t i = 0; i < width; i++) {
                int32_t part = added[row * width + i];
                saturations += part == INT16_MIN || part == INT16_MAX ||
                               saturates(part + p->outputs[row * p->output_stride / 2 + i]);
            }
        }
        free(added);
    }
    product(p);
}

static void watched_add_scaled(int16_t *values, const int16_t *addends, int32_t length,
                               int32_t mantissa, int32_t shift) {
    for (int32_t i = 0; i < length; i++)
        saturations += saturates(values[i] + (addends[i] * mantissa >> shift));
    add_scaled(values, addends, length, mantissa, shift);
}

const oido_kernels *oido_fastest_kernels(void) {
    static oido_kernels kernels = OIDO_KERNELS_WITH(watched_product);
    kernels.add_scaled = watched_add_scaled;
    return &kernels;
}

static void preload(void *user, const void *address, size_t bytes) {
    const volatile char *range = address;
    assert(bytes > 0 && bytes <= 32 * 1024);
    (void)user, (void)range[0], (void)range[bytes - 1];
}

static void run(const void *image, size_t bytes, size_t spare, const void *lists,
                size_t list_bytes) {
    oido_info least;
    oido_result result = {0};
    oido_status status = oido_inspect(image, bytes, &least);
    saturations = 0;
    if (status == OIDO_OK) {
        const size_t external = least.external_bytes + spare;
        oido_config config = {.internal = {malloc(least.internal_bytes), least.internal_bytes},
                              .external = {malloc(external), external},
                              .preload = preload};
        oido_engine *engine;
        status = oido_open(image, bytes, &config, &engine);
        assert(status == OIDO_OK);
        const oido_status of_lists =
            list_bytes ? oido_use_words(engine, lists, list_bytes) : OIDO_OK;
        status = oido_self_test(engine, &result);
        status = of_lists == OIDO_OK ? status : of_lists;
        if (result.command && result.command->text)
            assert(strlen(result.command->text) < list_bytes);
        assert(result.last && strlen(result.text) <= UINT16_MAX);
        for (const oido_word *word = result.words; word < result.words + result.word_count; word++)
            assert(result.text[word->text_offset + word->text_bytes] == ' ' ||
                   result.text[word->text_offset + word->text_bytes] == '\0');
        free(config.internal.base);
        free(config.external.base);
    }
    printf("%d %016" PRIx64 " %ld\n", status, result.digest, saturations);
    fflush(stdout);
}

int main(void) {
    uint32_t sizes[3];
    while (fread(sizes, sizeof sizes, 1, stdin) == 1) {
        void *image = malloc(sizes[0]), *lists = malloc(sizes[2]);
        if (fread(image, 1, sizes[0], stdin) != sizes[0] ||
            fread(lists, 1, sizes[2], stdin) != sizes[2])
            return 1;
        run(image, sizes[0], sizes[1], lists, sizes[2]);
        free(lists);
        free(image);
    }
    return 0;
}
