import hashlib

import pytest

from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.paths import bundled

# Of what ESP-IDF 5.5's gen_esp32part.py makes of firmware/partitions.csv.
ESP_IDF_SHA256 = "0ee3c57878d53479e9eda359a69e36e316e90c2f1d9804b6934c290c29bc81d9"


def test_the_table_is_the_firmwares_and_esp_idfs():
    table = partitions.layout()
    assert partitions.to_csv(table) == (bundled("firmware") / "partitions.csv").read_text("utf-8")
    assert hashlib.sha256(partitions.to_binary(table)).hexdigest() == ESP_IDF_SHA256


def test_the_largest_model():
    assert partitions.find_model(partitions.layout(16_252_928)).end == 16 * 1024 * 1024
    with pytest.raises(OidoError, match="room for 16,252,928"):
        partitions.layout(16_252_929)


def test_a_table_is_read_with_or_without_its_checksum_but_not_damaged():
    table = partitions.layout()
    binary = partitions.to_binary(table)
    assert partitions.from_binary(binary) == table
    assert partitions.from_binary(binary[:96] + b"\xff" * 64) == table
    for at in range(128):
        assert (
            partitions.from_binary(binary[:at] + bytes([binary[at] ^ 4]) + binary[at + 1 :]) == []
        )
    for blank in (b"", b"\xff" * 0xC00, bytes(0xC00), binary[:32] * 96):
        assert partitions.from_binary(blank) == []
