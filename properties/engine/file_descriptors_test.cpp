// examples/file_descriptors, against the process's real table of descriptors.
#include <sys/resource.h>

#include <filesystem>

#include "examples/file_descriptors/files.h"
#include "properties/support/script.h"

namespace coalmine {
namespace {

class FileDescriptors : public testing::Test {
 protected:
  FileDescriptors() {
    add_file_functions(functions);
    getrlimit(RLIMIT_NOFILE, &limit_);
    const rlimit few{64, limit_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &few);
  }
  ~FileDescriptors() override {
    EXPECT_EQ(open_files(), 0) << "after teardown";
    setrlimit(RLIMIT_NOFILE, &limit_);
  }

  std::ptrdiff_t open_files() const { return descriptors() - at_start_; }
  std::string run(const std::string& text) const { return transcript(text, {&functions}); }

  StandardFunctions functions;

 private:
  static std::ptrdiff_t descriptors() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  }

  rlimit limit_{};
  std::ptrdiff_t at_start_ = descriptors();
};

TEST_F(FileDescriptors, AreClosedByHandByTheDrainOrAtTeardown) {
  Script script(R"(kept = open("/dev/zero"); open("/dev/zero"); close(open("/dev/zero")))", {&functions});
  script.run();
  script.heap().collect();
  EXPECT_EQ(open_files(), 2);
  script.host.turn();
  EXPECT_EQ(open_files(), 1);
}

TEST_F(FileDescriptors, ThatAreForgottenDoNotRunOut) {
  EXPECT_EQ(run(R"(n = 0; repeat(1000, n = add(n, size(read(open("/dev/zero"), 3)))); print(n))"), "3000");
}

TEST_F(FileDescriptors, ThatAreHeldRunOutWithACatchableError) {
  EXPECT_EQ(run(R"(a = array(); try(repeat(1000, push(a, open("/dev/zero"))), print(caught())))"),
            "IOError: /dev/zero: Too many open files");
}

TEST_F(FileDescriptors, AreNotStrandedByARefusal) {
  EXPECT_EQ(run("ceiling 64KiB\nfill(50)\nopen(\"/dev/zero\")"), "[RangeError]");
}

TEST_F(FileDescriptors, CannotBeReadOnceClosed) {
  EXPECT_EQ(run(R"(f = open("/dev/zero"); close(f); read(f, 1))"), "[TypeError: expected an open file]");
}

}  // namespace
}  // namespace coalmine
