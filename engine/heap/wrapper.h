// A wrapper is a cell with a native half: a file, a buffer, an object of some other runtime.
#pragma once

#include <cstdint>
#include <memory>
#include <source_location>
#include <span>
#include <vector>

#include "engine/heap/member.h"

namespace coalmine {

// Derive from this. The destructor frees the resource.
class NativeHalf {
 public:
  explicit NativeHalf(Heap& heap) : external(heap) {}
  virtual ~NativeHalf() = default;

  // Runs once for each time that the wrapper is found dead, outside the collector. It may run guest code,
  // allocate, collect and throw. Afterwards the half is destroyed or, if protected, the handle is re-armed.
  virtual void finalize(Wrapper&) {}

  void retain() { ++retains_; }
  void release() { retains_ -= retains_ > 0 ? 1 : 0; }
  // Retains the other half until this one goes. Throws RangeError.
  void link(NativeHalf& other);
  void release_links();

  bool is_retained() const { return retains_ > 0; }
  bool is_protected() const { return retains_ + incoming_links_ > 0; }
  std::span<NativeHalf* const> links() const { return links_; }
  Wrapper& wrapper() const { return *wrapper_; }

  Charge external;

 private:
  friend class Finalizers;
  Wrapper* wrapper_ = nullptr;
  std::vector<NativeHalf*> links_;
  std::size_t retains_ = 0;
  std::size_t incoming_links_ = 0;
};

class Wrapper : public Cell {
 public:
  static constexpr std::string_view type_name = "wrapper";

  // Makes a wrapper and a Half(heap, args...), and charges for both and for `external_bytes`. If that is
  // refused, the half is destroyed.
  template <typename Half, typename... Args>
  static Wrapper& make(Heap& heap, std::size_t external_bytes, Args&&... args) {
    return join(heap, std::make_unique<Half>(heap, std::forward<Args>(args)...),
                std::min(external_bytes, absurd_bytes) + sizeof(Half));
  }

  // The only way to the native half. For a husk, a wrapper that has outlived its half, it warns once and
  // returns null, or throws a TypeError if the host prefers.
  NativeHalf* half(Heap& heap, std::source_location where = std::source_location::current());

  void trace(Tracer& tracer) const { tracer.visit(data); }

  Member data;  // for the embedder

 private:
  friend class Finalizers;
  static Wrapper& join(Heap& heap, std::unique_ptr<NativeHalf> half, std::size_t bytes);

  NativeHalf* half_ = nullptr;
  std::uint32_t handle_ = 0;
  Disposal disposal_ = Disposal::never_made;
  bool husk_reported_ = false;
};

// Refers to a value without holding it. A value that awaits its finalizer is still there.
class WeakReference : public Cell {
 public:
  static constexpr std::string_view type_name = "weak";

  explicit WeakReference(Value target);
  Value target() const { return target_; }
  void trace(Tracer& tracer) const { tracer.visit_weak(target_); }

 private:
  mutable Value target_;
};

}  // namespace coalmine
