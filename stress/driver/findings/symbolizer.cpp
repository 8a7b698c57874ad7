#include "stress/driver/findings/symbolizer.h"

#include <cxxabi.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <sstream>

#include "system/elf_file.h"
#include "system/files.h"

namespace coalmine::stress {
namespace {

// Distributions often install it only under a versioned name.
std::string find_symbolizer() {
  const char* path = std::getenv("PATH");
  for (int version = 31; version >= 14; --version) {
    const std::string name = version == 31 ? "llvm-symbolizer" : fmt::format("llvm-symbolizer-{}", version);
    std::istringstream folders(fmt::format("{}:/usr/bin", path != nullptr ? path : ""));
    for (std::string folder; std::getline(folders, folder, ':');) {
      const std::filesystem::path tool = std::filesystem::path(folder) / name;
      if (access(tool.c_str(), X_OK) == 0) return tool;
    }
  }
  return {};
}

nlohmann::json parsed(const std::string& answer) {
  const auto json = nlohmann::json::parse(answer, nullptr, false);
  return json.is_object() ? json : nlohmann::json::object();
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return name != nullptr ? name.get() : symbol;
}

std::string scripts_name(const Session& session, ModuleAddress start) {
  for (const NativeFunction& function : session.functions.items()) {
    if (function.start == start && !function.name.view().empty()) return std::string(function.name.view());
  }
  return {};
}

// A run of nameless frames in one module becomes one line.
std::vector<StackFrame> readable(const Calls& calls) {
  std::vector<StackFrame> frames;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const auto is_nameless = [&](std::size_t at) { return calls[at].source.function.empty(); };
    if (i > 0 && is_nameless(i) && is_nameless(i - 1) && calls[i].module == calls[i - 1].module) continue;
    frames.push_back(calls[i].source);
    if (is_nameless(i)) frames.back().function = "??";
    if (frames.back().function == "main") break;
  }
  return frames;
}

}  // namespace

Symbolizer::Symbolizer() : tool_(find_symbolizer()) {}

// It keeps running, since it takes far longer to read a module than to answer.
std::string Symbolizer::ask(const std::string& module, const std::string& question) {
  constexpr double patience = 120;
  if (!is_installed()) return {};
  std::unique_ptr<Child>& tool = tools_[module];
  if (tool == nullptr) {
    const std::string on_channel = fmt::format("exec \"$@\" <&{} >&{}", request_descriptor, reply_descriptor);
    tool = std::make_unique<Child>(Launch{
        .command = {"/bin/sh", "-c", on_channel, "sh", tool_, "--output-style=JSON", "--obj=" + module},
        .environment = {{"DEBUGINFOD_URLS", ""}, {"LLVM_SYMBOLIZER_OPTS", ""}},
        .channel = true});
  }
  // An answer that was left unread would be taken for the next one's.
  const InterruptShield until_answered;
  tool->send(question);
  const std::optional<std::string> answer = tool->receive(patience);
  if (!answer) tool->kill();
  return answer.value_or("");
}

Calls Symbolizer::calls_at(const std::string& module, std::uint64_t offset) {
  const auto [entry, is_new] = known_.try_emplace({module, offset});
  Calls& calls = entry->second;
  if (!is_new) return calls;
  const nlohmann::json unknown = nlohmann::json::array({nlohmann::json::object()});
  for (const nlohmann::json& symbol :
       parsed(ask(module, fmt::format("CODE {:#x}", offset))).value("Symbol", unknown)) {
    const int line = symbol.value("Line", 0);
    const std::string file =
        line > 0 ? std::filesystem::path(symbol.value("FileName", "")).lexically_normal().string()
                 : fmt::format("{}+{:#x}", module, offset);
    const std::string function = symbol.value("FunctionName", "");
    if (!function.starts_with("coalmine_")) calls.push_back({{function, file, line}, module});
  }
  return calls;
}

std::optional<GlobalVariable> Symbolizer::variable_at(const std::string& module, std::uint64_t offset) {
  const nlohmann::json answer = parsed(ask(module, fmt::format("DATA {:#x}", offset)));
  const auto number = [&](const char* path) {
    return std::strtoull(answer.value(nlohmann::json::json_pointer(path), "0").c_str(), nullptr, 16);
  };
  const GlobalVariable variable{answer.value("/Data/Name"_json_pointer, ""), offset - number("/Data/Start"),
                                number("/Data/Size")};
  return variable.offset < variable.size ? std::optional(variable) : std::nullopt;
}

Calls Symbolizer::calls_in(const StackSnapshot& snapshot, const Session& session) {
  return calls_in(snapshot.calls(), session, snapshot.called);
}

Calls Symbolizer::calls_in(std::span<const Activation> stack, const Session& session, ModuleAddress called) {
  const auto start_of = [](const Activation& call) { return ModuleAddress{call.at.module, call.function}; };
  // A function that ends in a call of another leaves no frame, and that other stands for it.
  auto entry = std::ranges::find(stack, called, start_of);
  const auto is_interpreters = [&](ModuleAddress address) {
    return std::ranges::count(session.processes.items(), address.module + 1, &Process::interpreter) != 0;
  };
  if (entry == stack.end() && called.offset != 0 && !is_interpreters(called)) {
    entry = std::ranges::adjacent_find(stack, [&](const Activation& inner, const Activation& outer) {
      return inner.at.module == called.module && is_interpreters(outer.at);
    });
  }

  const auto modules = session.modules.items();
  Calls calls;
  for (auto at = stack.begin(); at != stack.end(); ++at) {
    if (at->at.offset == 0 || at->at.module >= modules.size()) continue;
    std::string name = scripts_name(session, start_of(*at));
    if (name.empty() && at == entry) name = scripts_name(session, called);
    for (ResolvedCall call : calls_at(std::string(modules[at->at.module].view()), at->at.offset)) {
      call.function = at->function;
      call.frame = at->frame;
      call.is_called_by_script = at == entry || (!name.empty() && !is_interpreters(at->at));
      call.scripts_name = name;
      if (call.source.function.empty()) call.source.function = name;
      calls.push_back(call);
    }
  }
  return calls;
}

std::optional<std::string> thread_local_at(const std::string& module, std::uint64_t offset) {
  const std::string bytes = access(module.c_str(), R_OK) == 0 ? read_file(module) : "";
  const ElfFile file(bytes);
  const std::vector<Elf64_Shdr> sections = file.sections();
  for (const Elf64_Shdr& table : sections) {
    if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) || table.sh_link >= sections.size())
      continue;
    const std::string_view names = file.contents_of(sections[table.sh_link]);
    for (const Elf64_Sym& symbol : ElfFile::records_in<Elf64_Sym>(file.contents_of(table))) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_shndx != SHN_UNDEF &&
          offset - symbol.st_value < symbol.st_size && symbol.st_name < names.size())
        return demangled(&names[symbol.st_name]);
    }
  }
  return std::nullopt;
}

Moment moment_at(std::string role, std::string what, const StackSnapshot& snapshot, const Calls& calls) {
  return {std::move(role), std::move(what), std::string(snapshot.line > 0 ? snapshot.script.view() : ""),
          snapshot.line, readable(calls)};
}

}  // namespace coalmine::stress
