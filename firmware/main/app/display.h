/* Scrolling text on an SSD1306 of 128 by 64 pixels. */
#ifndef OIDO_DISPLAY_H
#define OIDO_DISPLAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DISPLAY_ROWS 8
#define DISPLAY_COLUMNS 21

/* Starts as all zeros. Text enters on the bottom row. */
typedef struct {
    uint8_t cells[DISPLAY_ROWS][DISPLAY_COLUMNS]; /* Latin-1 */
    uint8_t column;
    uint8_t lead; /* the first byte of a UTF-8 character */
    uint8_t rows_drawn;
    bool line_ended, is_set_up, is_lit;
} display;

/* Takes UTF-8, in pieces of any length. */
void display_write(display *display, const char *text, size_t bytes);

/* Draws at most one row, which takes 3 ms at 400 kHz. Each call of `send` is one I2C write. */
void display_refresh(display *display, void (*send)(const uint8_t *data, size_t bytes));

#endif
