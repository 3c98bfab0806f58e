#include "serial.h"

#include "driver/uart.h"
#include "driver/usb_serial_jtag.h"
#include "freertos/FreeRTOS.h"

#define RING_BYTES 4096
/* The USB driver takes a write whole or not at all, and a reply that nobody reads is dropped. */
#define USB_SEND_RING_BYTES 1280
#define USB_SEND_WAIT pdMS_TO_TICKS(50)
/* Of the UART's 128. At the default, 120, a byte is lost if the interrupt is 90 us late. */
#define UART_INTERRUPT_BYTES 32

_Static_assert(SERIAL_RECEIVE_BYTES <= RING_BYTES, "the host may overrun the ring");
_Static_assert(FRAME_BYTES <= USB_SEND_RING_BYTES, "the longest reply could never be sent");

void serial_open(void) {
    usb_serial_jtag_driver_config_t usb = {.tx_buffer_size = USB_SEND_RING_BYTES,
                                           .rx_buffer_size = RING_BYTES};
    ESP_ERROR_CHECK(usb_serial_jtag_driver_install(&usb));

    const uart_config_t uart = {.baud_rate = PROTOCOL_BAUD,
                                .data_bits = UART_DATA_8_BITS,
                                .parity = UART_PARITY_DISABLE,
                                .stop_bits = UART_STOP_BITS_1,
                                .flow_ctrl = UART_HW_FLOWCTRL_DISABLE,
                                .source_clk = UART_SCLK_DEFAULT};
    /* UART0 keeps the pins that it has as the console. */
    ESP_ERROR_CHECK(uart_driver_install(UART_NUM_0, RING_BYTES, 0, 0, NULL, 0));
    ESP_ERROR_CHECK(uart_param_config(UART_NUM_0, &uart));
    ESP_ERROR_CHECK(uart_set_rx_full_threshold(UART_NUM_0, UART_INTERRUPT_BYTES));
}

static void send_usb(const uint8_t *data, size_t bytes) {
    usb_serial_jtag_write_bytes(data, bytes, USB_SEND_WAIT);
}

static void send_uart(const uint8_t *data, size_t bytes) {
    uart_write_bytes(UART_NUM_0, data, bytes);
}

void serial_print(const char *text, size_t bytes) {
    usb_serial_jtag_write_bytes(text, bytes, 0);
    uart_write_bytes(UART_NUM_0, text, bytes);
}

static bool answer(app_state *app, app_link *link, const uint8_t *data, int bytes,
                   void (*send)(const uint8_t *data, size_t bytes)) {
    for (int read = 0; read < bytes;) {
        read += app_receive(app, link, data + read, bytes - read);
        if (link->reply_bytes)
            send(link->reply, link->reply_bytes);
    }
    return bytes > 0;
}

bool serial_serve(app_state *app) {
    static app_link usb, uart;
    uint8_t data[256];
    int bytes = usb_serial_jtag_read_bytes(data, sizeof data, 0);
    const bool usb_had_some = answer(app, &usb, data, bytes, send_usb);
    bytes = uart_read_bytes(UART_NUM_0, data, sizeof data, 0);
    return answer(app, &uart, data, bytes, send_uart) || usb_had_some;
}
