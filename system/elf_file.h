// Reads a 64-bit executable or library. Whatever lies beyond the end of a damaged one is empty.
#pragma once

#include <elf.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace coalmine {

class ElfFile {
 public:
  explicit ElfFile(std::string_view bytes) : bytes_(bytes) {}

  std::vector<Elf64_Shdr> sections() const {
    const std::vector<Elf64_Ehdr> file = records_in<Elf64_Ehdr>(part(0, sizeof(Elf64_Ehdr)));
    if (file.empty()) return {};
    return records_in<Elf64_Shdr>(part(file[0].e_shoff, file[0].e_shnum * sizeof(Elf64_Shdr)));
  }

  std::string_view contents_of(const Elf64_Shdr& section) const {
    return part(section.sh_offset, section.sh_size);
  }

  template <typename Record>
  static std::vector<Record> records_in(std::string_view bytes) {
    std::vector<Record> records(bytes.size() / sizeof(Record));
    bytes.copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record));
    return records;
  }

 private:
  std::string_view part(std::uint64_t offset, std::uint64_t size) const {
    return bytes_.substr(std::min<std::uint64_t>(offset, bytes_.size()), size);
  }

  std::string_view bytes_;
};

}  // namespace coalmine
