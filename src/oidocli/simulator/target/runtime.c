/* The other functions that a compiler calls on its own, in place of the chip's ROM. */
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *destination, const void *source, size_t bytes);

void *memmove(void *destination, const void *source, size_t bytes) {
    /* Our memcpy goes forwards, and reads each word before it writes it. */
    if ((uintptr_t)destination - (uintptr_t)source >= bytes)
        return memcpy(destination, source, bytes);
    while (bytes--)
        ((uint8_t *)destination)[bytes] = ((const uint8_t *)source)[bytes];
    return destination;
}

int memcmp(const void *left, const void *right, size_t bytes) {
    for (const uint8_t *a = left, *b = right; bytes--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

uint64_t __udivdi3(uint64_t dividend, uint64_t divisor) {
    if ((dividend | divisor) >> 32 == 0 || divisor == 0)
        return (uint32_t)dividend / (uint32_t)divisor;
    uint64_t quotient = 0, bit = 1;
    while (divisor < dividend && divisor >> 63 == 0)
        divisor <<= 1, bit <<= 1;
    for (; bit; divisor >>= 1, bit >>= 1)
        if (dividend >= divisor)
            dividend -= divisor, quotient |= bit;
    return quotient;
}

uint64_t __umoddi3(uint64_t dividend, uint64_t divisor) {
    return dividend - __udivdi3(dividend, divisor) * divisor;
}

static uint64_t magnitude(int64_t value) {
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

int64_t __divdi3(int64_t dividend, int64_t divisor) {
    uint64_t quotient = __udivdi3(magnitude(dividend), magnitude(divisor));
    return (int64_t)((dividend ^ divisor) < 0 ? 0 - quotient : quotient);
}

int64_t __moddi3(int64_t dividend, int64_t divisor) {
    return dividend - __divdi3(dividend, divisor) * divisor;
}

/* Clang calls these for the listener's atomics. One core needs no more than a plain access. */
uint32_t atomic_load_word(const volatile uint32_t *word, int order) __asm__("__atomic_load_4");
uint32_t atomic_load_word(const volatile uint32_t *word, int order) {
    (void)order;
    return *word;
}

void atomic_store_word(volatile uint32_t *word, uint32_t value,
                       int order) __asm__("__atomic_store_4");
void atomic_store_word(volatile uint32_t *word, uint32_t value, int order) {
    (void)order;
    *word = value;
}
