// A list of cells that needs no memory of its own, however long it is. Each cell names the next in its page,
// and each page the next page. A cell is on one list at a time.
#pragma once

#include <cstdint>
#include <utility>

#include "engine/heap/cell.h"
#include "engine/heap/guard.h"

namespace coalmine {

class CellList {
 public:
  // A page's header has links for one list of each kind.
  enum Kind : std::uint8_t { untraced, with_weak_fields };

  explicit CellList(Kind kind) : kind_(kind) {}

  static bool is_listed(const Cell& cell) { return cell.link_ != 0; }

  // Only for a cell that has a trace function.
  void add(const Cell& cell) {
    const void* slot = slot_of(&cell);
    Page& page = Page::of(slot);
    const std::uint16_t next = std::exchange(page.first_listed[kind_], page.index_of(slot) + 1);
    if (next == 0) page.next_listed[kind_] = std::exchange(pages_, &page);
    cell.link_ = next != 0 ? next : last_in_page;
  }

  // Null if the list is empty.
  const Cell* take() {
    if (pages_ == nullptr) return nullptr;
    std::uint16_t& first = pages_->first_listed[kind_];
    const auto* cell = static_cast<const Cell*>(body_in(pages_->slot(first - 1)));
    first = std::exchange(cell->link_, 0);
    if (first == last_in_page) {
      first = 0;
      pages_ = pages_->next_listed[kind_];
    }
    return cell;
  }

 private:
  static constexpr std::uint16_t last_in_page = UINT16_MAX;  // any other link is a slot's index plus one

  Page* pages_ = nullptr;
  Kind kind_;
};

}  // namespace coalmine
