#include "examples/file_descriptors/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <string>
#include <system_error>

#include "engine/heap/scratch.h"
#include "engine/heap/wrapper.h"
#include "engine/values/string.h"
#include "engine/vm/call.h"

namespace {

using namespace coalmine;

const ConsultSite read_site{"file-read"};

// The native half. It is destroyed exactly once: by `close`, after its finalizer, or at teardown.
struct File : NativeHalf {
  using NativeHalf::NativeHalf;
  ~File() override {
    if (descriptor >= 0) close(descriptor);
  }
  int descriptor = -1;
};

[[noreturn]] void fail(const std::string& what) {
  throw GuestError("IOError: " + what + ": " + std::generic_category().message(errno));
}

File& file_in(Call& call, Wrapper& wrapper) {
  auto* file = dynamic_cast<File*>(wrapper.half(call.heap));
  if (file == nullptr) throw TypeError("expected an open file");
  return *file;
}

Value open_file(Call& call) {
  // The ceiling does not see the copy, so the guest must not choose its size.
  if (call.as<String>(0).size() >= PATH_MAX) throw TypeError("the path is too long");
  const std::string path(call.as<String>(0).text());
  // The wrapper comes first, so that a refusal cannot strand a descriptor. The nursery holds it.
  Wrapper& wrapper = Wrapper::make<File>(call.heap, 0);
  File& file = file_in(call, wrapper);
  file.descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file.descriptor < 0 && errno == EMFILE) {
    // The collector sees bytes, not descriptors, so it has to be told that they have run out.
    call.heap.finalizers().collect_all_available();
    file.descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  }
  if (file.descriptor < 0) fail(path);
  return wrapper;
}

Value read_file(Call& call) {
  const File& file = file_in(call, call.as<Wrapper>(0));
  const std::size_t wanted = call.natural(1);
  Scratch<char> buffer(call.heap, read_site);
  buffer.reserve_more(wanted);
  const ssize_t count = read(file.descriptor, buffer.items().data(), wanted);
  if (count < 0) fail("read");
  return String::make(call.heap, {buffer.items().data(), static_cast<std::size_t>(count)});
}

Value close_file(Call& call) {
  call.heap.finalizers().dispose(call.as<Wrapper>(0));
  return {};
}

}  // namespace

void add_file_functions(FunctionTable& table) {
  table.begin_group("files");
  table.add("open(string) -> file", "Opens a file for reading.", open_file);
  table.add("read(file, bytes) -> string", "The next bytes of the file, at most that many.", read_file);
  table.add("close(file) -> nil", "Closes the file now.", close_file);
}
