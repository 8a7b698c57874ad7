#include "engine/values/array.h"
#include "engine/values/object.h"
#include "properties/support/native_heap.h"
#include "properties/support/script.h"
#include "properties/support/steps.h"

namespace coalmine {
namespace {

Value number(std::size_t n) { return Value::integer(static_cast<std::int64_t>(n)); }

struct Stores : testing::Test, NativeHeap {
  Stores() : NativeHeap(64 * MiB) {}

  // The next request fits only after a collection.
  void leave_only_garbage_for_room() {
    string(1000);
    fill(0);
  }
};

TEST_F(Stores, APropertyWithAShortKeyCostsAtMost56BytesAndGrowthIsGeometric) {
  auto& object = Object::make(heap);
  const std::size_t empty = budget.used();
  int growths = 0;
  for (std::size_t count = 1; count <= 200'000; ++count) {
    const NurseryScope nursery(heap);
    const std::size_t before = object.properties.block_bytes();
    object.put(heap, String::make(heap, std::to_string(count)), {});
    growths += object.properties.block_bytes() != before ? 1 : 0;
    ASSERT_LE(budget.used() - empty, 56 * count) << count << " properties";
  }
  EXPECT_EQ(growths, 33);
}

TEST_F(Stores, CompactionRemovesTombstones) {
  auto& object = Object::make(heap);
  for (std::size_t key = 0; key < 100'000; ++key) {
    object.put(heap, number(key), {});
    if (key >= 20) object.properties.remove(heap, object, number(key - 20));
  }
  EXPECT_EQ(object.properties.size(), 20U);
  EXPECT_LE(object.properties.entries().size(), 32U);
}

TEST_F(Stores, AKeyThatComesAndGoesKeepsOneSlotOfTheIndex) {
  auto& object = Object::make(heap);
  for (std::size_t key = 1; key <= 70'000; ++key) object.put(heap, number(key), {});
  const PropertyStore& store = object.properties;
  // The index is the end of the block, and has 2^17 slots at this size.
  const auto slots_taken = [&] {
    const auto* end = static_cast<const std::uint32_t*>(store.block()) + store.block_bytes() / 4;
    return std::count_if(end - (1 << 17), end, [](std::uint32_t slot) { return slot != 0; });
  };
  ASSERT_EQ(slots_taken(), 70'000);
  for (std::size_t round = 0; round < 10'000; ++round) {
    object.put(heap, number(0), number(round));
    ASSERT_EQ(object.properties.remove(heap, object, number(0)), number(round));
  }
  EXPECT_EQ(slots_taken(), 70'001);
  for (std::size_t key = 1; key <= 70'000; ++key) ASSERT_NE(store.find(number(key)), nullptr) << key;
}

TEST_F(Stores, AStoreThatDoesNotGrowConsultsNothing) {
  auto& object = Object::make(heap);
  auto& array = Array::make(heap);
  object.put(heap, number(0), {});
  array.push(heap, {});
  fill(0);
  object.put(heap, number(0), number(1));
  object.put(heap, number(1), number(1));
  array.push(heap, number(1));
  EXPECT_EQ(walks(), 0U);
}

TEST_F(Stores, PropertyGrowthRootsOwnerKeyAndValue) {
  auto& object = loose<Object>();
  object.prototype = canary();
  const Value key = canary();
  const Value value = canary();
  leave_only_garbage_for_room();
  object.put(heap, key, value);
  EXPECT_EQ(walks(), 1U);
  EXPECT_EQ(ledger.recycled, 0U);
  EXPECT_TRUE(ledger.frame_only);
}

TEST_F(Stores, ElementGrowthRootsOwnerAndValue) {
  auto& array = loose<Array>();
  array.push(heap, canary());
  const Value value = canary();
  leave_only_garbage_for_room();
  array.set(heap, 50, value);
  EXPECT_EQ(walks(), 1U);
  EXPECT_EQ(ledger.recycled, 0U);
}

TEST_F(Stores, DefiningAnAccessorRootsGetterAndSetter) {
  auto& object = loose<Object>();
  const PropertyDescriptor descriptor{.getter = canary(), .setter = canary()};
  leave_only_garbage_for_room();
  define_own(heap, object, number(0), descriptor);
  EXPECT_EQ(walks(), 1U);
  EXPECT_EQ(ledger.recycled, 0U);
}

TEST(StoreFunctions, LeaveTheFrameAtTheGateAsTheOnlyRoot) {
  struct Witness : Seam, CanaryLedger {};
  for (const std::string store : {"set(o, 0, canary())", "set(o, canary(), 0)", "push(a, canary())",
                                  "set(a, 9, canary())", "accessor(o, 0, canary())", "object(0, canary())"}) {
    for (const ExecutorKind kind : executors) {
      Witness witness;
      // Room for the canary and an object, but for a store only once the garbage has gone.
      const std::string slack = store.starts_with("object") ? "64" : "24";
      Script script(fmt::format(R"(
          ceiling 64KiB
          automatic off
          o = object(); a = array(); garbage = string(1000); fill({}); garbage = nil
          {})",
                                slack, store),
                    {.seam = &witness});
      EXPECT_EQ(script.run(kind).ending, Ending::completes) << store;
      EXPECT_TRUE(witness.frame_only) << store << " in " << name_of(kind);
    }
  }
}

// Takes the room away now and then, so that growths are refused, and collects young and old in between.
struct StoreMachine : NativeHeap {
  enum Action { squeeze, relax, collect, first_store_action };

  void disturb(const Step& step) {
    if (step.action == squeeze) fill(std::min<std::size_t>(budget.room(), step.first % 600));
    if (step.action == relax) ballast.release();
    if (step.action == collect) heap.collect({step.first % 2 == 0 ? Scope::young : Scope::full});
  }
  // Odd numbers are boxed in new strings, which only the store then holds.
  Value encode(std::uint32_t n) {
    return n % 2 == 0 ? number(n) : Value(String::make(heap, std::to_string(n)));
  }
  static std::uint32_t decode(Value value) {
    return value.is_integer() ? value.as_integer() : std::stoul(std::string(value.as<String>()->text()));
  }
};

TEST(StoreModel, PropertiesAreAListInInsertionOrderAndARefusalChangesNothing) {
  enum { remove = StoreMachine::first_store_action, put, actions = put + 5 };
  for_all_steps(actions, [](Steps steps) {
    StoreMachine machine;
    Heap& heap = machine.heap;
    auto& object = Object::make(heap);
    std::vector<std::pair<std::uint32_t, std::uint32_t>> model;
    for (const Step& step : steps) {
      machine.disturb(step);
      const std::uint32_t key = step.first % 60;
      const auto known =
          std::find_if(model.begin(), model.end(), [&](auto pair) { return pair.first == key; });
      refusal_of([&] {
        const NurseryScope nursery(heap);
        if (step.action >= put) {
          object.put(heap, machine.encode(key), machine.encode(step.second));
          (known != model.end() ? *known : model.emplace_back(key, 0)).second = step.second;
        } else if (step.action == remove) {
          EXPECT_EQ(object.properties.remove(heap, object, machine.encode(key)).is_hole(),
                    known == model.end());
          if (known != model.end()) model.erase(known);
        }
      });
      decltype(model) stored;
      for (const auto& entry : object.properties.entries()) {
        if (entry.key.is_hole()) continue;
        stored.emplace_back(machine.decode(entry.key), machine.decode(entry.value));
        ASSERT_EQ(object.properties.find(entry.key), &entry);
      }
      ASSERT_EQ(stored, model);
      stored.clear();
      object.properties.for_each(
          [&](Value name, Value value) { stored.emplace_back(machine.decode(name), machine.decode(value)); });
      ASSERT_EQ(stored, model);
      ASSERT_EQ(object.properties.size(), model.size());
    }
  });
}

TEST(StoreModel, ElementsAreAVectorWithHolesAndARefusalChangesNothing) {
  enum { set = StoreMachine::first_store_action, push, take, resize, actions };
  constexpr std::uint32_t hole = UINT32_MAX;
  for_all_steps(actions, [&](Steps steps) {
    StoreMachine machine;
    Heap& heap = machine.heap;
    auto& array = Array::make(heap);
    std::vector<std::uint32_t> model;
    for (const Step& step : steps) {
      machine.disturb(step);
      const std::size_t index = step.action == push ? model.size() : step.first % 200;
      refusal_of([&] {
        const NurseryScope nursery(heap);
        if (step.action == set || step.action == push) {
          array.set(heap, index, machine.encode(step.second));
          model.resize(std::max(model.size(), index + 1), hole);
          model[index] = step.second;
        } else if (step.action == take) {
          const bool absent = index >= model.size() || std::exchange(model[index], hole) == hole;
          EXPECT_EQ(array.take(heap, index).is_nil(), absent);
        } else if (step.action == resize) {
          array.resize(heap, index);
          model.resize(index, hole);
        }
      });
      decltype(model) stored;
      for (const Value element : array.elements())
        stored.push_back(element.is_hole() ? hole : machine.decode(element));
      ASSERT_EQ(stored, model);
    }
  });
}

}  // namespace
}  // namespace coalmine
