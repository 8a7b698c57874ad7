// A wrapper is a cell with a native half: a file, a buffer, an object of some other runtime.
#pragma once

#include <cstdint>
#include <new>
#include <source_location>
#include <span>

#include "engine/heap/charged_allocator.h"
#include "engine/heap/member.h"

namespace coalmine {

// Derive from this. The destructor frees the resource.
class NativeHalf {
 public:
  explicit NativeHalf(Heap& heap);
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
  Wrapper& wrapper() const { return *handle_->wrapper; }

  Charge external;

 private:
  friend class Finalizers;
  friend class Wrapper;
  FinalizerHandle* handle_ = nullptr;
  ChargedVector<NativeHalf*> links_;
  std::size_t retains_ = 0;
  std::size_t incoming_links_ = 0;
};

class Wrapper : public Cell {
 public:
  static constexpr std::string_view type_name = "wrapper";

  // Charges for a wrapper, a Half and `external_bytes`, and only then makes the Half(heap, args...).
  template <typename Half, typename... Args>
  static Wrapper& make(Heap& heap, std::size_t external_bytes, Args&&... args) {
    Reservation reservation(heap, sizeof(Half), alignof(Half));
    reservation.charge(external_bytes);
    return reservation.join(*::new (reservation.place()) Half(heap, std::forward<Args>(args)...));
  }

  // The only way to the native half. For a husk, a wrapper that has outlived its half, it warns once and
  // returns null, or throws a TypeError if the host prefers.
  NativeHalf* half(Heap& heap, std::source_location where = std::source_location::current());

  void trace(Tracer& tracer) const { tracer.visit(data); }

  Member data;  // for the embedder

 private:
  friend class Finalizers;
  // A wrapper and the room for its half, which is given back unless a half joins it.
  class Reservation {
   public:
    Reservation(Heap& heap, std::size_t half_bytes, std::size_t half_alignment);
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation() { heap_.native_blocks().release(handle_); }

    void charge(std::size_t external_bytes);
    void* place() const { return place_; }
    Wrapper& join(NativeHalf& half);

   private:
    Heap& heap_;
    Charge external_;
    FinalizerHandle* handle_ = nullptr;
    void* place_ = nullptr;
  };

  NativeHalf* half_ = nullptr;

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
