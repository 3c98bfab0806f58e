/* What a board does with speech by itself: pins, the console and the display. */
#include "state.h"

#define LOST_TEXT "\r\noido: some audio was lost\r\n"
#define LOST_TEXT_EVERY_MS 5000

static void set_pin(app_state *app, uint32_t pin, bool on) {
    output_state *outputs = &app->live.outputs;
    outputs->on = (outputs->on & ~(1ull << pin)) | (uint64_t)on << pin;
    outputs->pulsing &= ~(1ull << pin);
    if (app->port.set_pin)
        app->port.set_pin(pin, on != (app->port.settings->active_low >> pin & 1));
}

void outputs_open(app_state *app) {
    const board_settings *settings = app->port.settings;
    for (size_t i = 0; settings && i < settings->action_count; i++)
        set_pin(app, settings->actions[i].pin, false);
}

static void work_pins(app_state *app, uint32_t now_ms) {
    live_state *live = &app->live;
    output_state *outputs = &live->outputs;
    for (uint32_t pin = 0; outputs->pulsing >> pin; pin++)
        if (outputs->pulsing >> pin & 1 && (int32_t)(now_ms - outputs->pulse_ends[pin]) >= 0)
            set_pin(app, pin, false);

    while (outputs->actions_done != live->actions_asked) {
        const uint8_t index = live->actions[outputs->actions_done++ % sizeof live->actions];
        const pin_action action = app->port.settings->actions[index];
        const bool was_on = outputs->on >> action.pin & 1;
        set_pin(app, action.pin,
                action.kind == ACTION_TOGGLE ? !was_on : action.kind != ACTION_OFF);
        if (action.kind == ACTION_PULSE) {
            outputs->pulsing |= 1ull << action.pin;
            outputs->pulse_ends[action.pin] = now_ms + action.pulse_ms;
        }
    }
}

static void show(app_state *app, const char *text, size_t bytes) {
    if (bytes && app->port.print)
        app->port.print(text, bytes);
    display_write(&app->live.outputs.display, text, bytes);
}

void outputs_attend(app_state *app, uint32_t now_ms) {
    output_state *outputs = &app->live.outputs;
    work_pins(app, now_ms);

    char text[64];
    const uint32_t bytes = journal_read(&app->live.text, &outputs->text_read, text, sizeof text);
    outputs->text_read += bytes;
    show(app, text, bytes);
    const uint32_t lost = app->live.microphone.lost;
    if (bytes == 0 && lost != outputs->lost_told &&
        now_ms - outputs->lost_told_ms >= LOST_TEXT_EVERY_MS) {
        outputs->lost_told = lost, outputs->lost_told_ms = now_ms;
        show(app, LOST_TEXT, sizeof LOST_TEXT - 1);
    }
    if (bytes == 0 && app->port.draw)
        display_refresh(&outputs->display, app->port.draw);
}
