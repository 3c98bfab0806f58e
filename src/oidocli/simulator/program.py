"""A linked Xtensa program, read from an ELF file."""

from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection


@dataclass(frozen=True)
class Section:
    address: int
    data: bytes
    is_code: bool

    @property
    def end(self) -> int:
        return self.address + len(self.data)


class Program:
    """Its sections, its symbols, and its functions in address order after one named "?"."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            elf = ELFFile(file)
            self.sections = [
                Section(s["sh_addr"], s.data(), bool(s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR))
                for s in elf.iter_sections()
                if s["sh_flags"] & SH_FLAGS.SHF_ALLOC and s["sh_size"]
            ]
            symbols = [
                symbol
                for table in elf.iter_sections()
                if isinstance(table, SymbolTableSection)
                for symbol in table.iter_symbols()
                if symbol.name and symbol["st_info"]["type"] != "STT_FILE"
            ]
        # Global symbols come last in the table, so they win over static ones of the same name.
        self.symbols: dict[str, int] = {symbol.name: symbol["st_value"] for symbol in symbols}
        starts = {
            symbol["st_value"]: symbol.name
            for symbol in symbols
            if symbol["st_info"]["type"] == "STT_FUNC" or symbol["st_info"]["bind"] == "STB_GLOBAL"
        }
        self._starts = [0, *sorted(address for address in starts if self.code_at(address, 1))]
        self.functions = ["?", *(starts[address] for address in self._starts[1:])]

    def code_at(self, address: int, count: int) -> bytes:
        """Up to `count` bytes of code or literals; none if the address is elsewhere."""
        for section in self.sections:
            if section.is_code and section.address <= address < section.end:
                return section.data[address - section.address : address - section.address + count]
        return b""

    def function_at(self, address: int) -> int:
        """An index into `functions`."""
        return bisect_right(self._starts, address) - 1

    def place_of(self, address: int) -> str:
        """Such as "memcpy+0x1c"."""
        index = self.function_at(address)
        return f"{self.functions[index]}+{address - self._starts[index]:#x}"
