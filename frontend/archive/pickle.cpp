#include "frontend/archive/pickle.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "runtime/fail.h"

namespace braze::archive {
namespace {

using Kind = Pickled::Kind;

/// Each opcode takes a bounded amount of memory, beside the text that it holds.
constexpr int kMostOpcodes = 8'000'000;

// clang-format off
enum class Opcode : std::uint8_t {
  Mark = '(', Stop = '.', Pop = '0', PopMark = '1', Protocol = 0x80, Frame = 0x95,
  None = 'N', True = 0x88, False = 0x89, Int = 'J', Int1 = 'K', Int2 = 'M', Long1 = 0x8a, Float = 'G',
  Text = 'X', Text1 = 0x8c, OldText = 'T', OldText1 = 'U', Bytes = 'B', Bytes1 = 'C', ByteArray8 = 0x96,
  EmptyTuple = ')', Tuple = 't', Tuple1 = 0x85, Tuple2 = 0x86, Tuple3 = 0x87,
  EmptyList = ']', Append = 'a', Appends = 'e', EmptyDict = '}', SetItem = 's', SetItems = 'u',
  EmptySet = 0x8f, AddItems = 0x90, FrozenSet = 0x91,
  Put1 = 'q', Put = 'r', Memoize = 0x94, Get1 = 'h', Get = 'j',
  Global = 'c', StackGlobal = 0x93, Reduce = 'R', NewObject = 0x81, NewObjectEx = 0x92, Build = 'b',
  PersistentId = 'Q',
};
// clang-format on

class Reader {
 public:
  Reader(std::string_view bytes, std::deque<Pickled>& parts)
      : bytes_(bytes), rest_(bytes), parts_(parts) {}

  const Pickled* read() {
    for (int count = 0; count < kMostOpcodes; ++count) {
      const auto opcode = static_cast<Opcode>(number<std::uint8_t>());
      if (opcode == Opcode::Stop) return pop();
      step(opcode);
    }
    fail("", "the pickle has over {} parts", kMostOpcodes);
  }

 private:
  using Items = std::vector<const Pickled*>;

  [[noreturn]] void malformed(std::string_view fault) const {
    fail("", "the pickle is damaged at byte {}: {}", bytes_.size() - rest_.size(), fault);
  }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) malformed("it ends too early");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <class Number>
  Number number() {
    Number value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  template <class Length>
  std::string counted() {
    return std::string(take(number<Length>()));
  }

  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  Pickled& push(Kind kind, Items items = {}) {
    return *stack_.emplace_back(&parts_.emplace_back(Pickled{kind, {}, std::move(items)}));
  }
  void push(Value value) { push(Kind::Plain).value = std::move(value); }

  Items pop(std::size_t count) {
    if (count > stack_.size() - (marks_.empty() ? 0 : marks_.back()))
      malformed("a value is missing");
    Items items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }
  const Pickled* pop() { return pop(1).front(); }

  Items pop_to_mark() {
    if (marks_.empty()) malformed("a mark is missing");
    Items items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  Pickled& top() {
    if (stack_.empty()) malformed("a value is missing");
    return *stack_.back();
  }

  void add(Kind container, const Items& items) {
    if (container == Kind::Dict && items.size() % 2 != 0) malformed("a key has no value");
    if (!top().is(container) && !top().is(Kind::Call)) malformed("items go to no container");
    // Of the objects that take items, only dicts are ever looked into.
    if (container == Kind::Dict || top().is(Kind::List)) {
      top().items.insert(top().items.end(), items.begin(), items.end());
    }
  }

  void push_long(std::string bytes) {
    if (bytes.size() > sizeof(std::int64_t)) return void(push(Kind::Other));
    const bool is_negative = !bytes.empty() && (bytes.back() & 0x80) != 0;
    bytes.resize(sizeof(std::int64_t), is_negative ? '\xff' : '\0');
    std::int64_t value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    push(value);
  }

  void push_global(std::string_view module, std::string_view name) {
    constexpr std::size_t kLongestName = 4096;
    if (module.size() + name.size() > kLongestName) malformed("a name is too long");
    push(Kind::Global).value = fmt::format("{}.{}", module, name);
  }

  void push_call(const Items& operands) {
    Pickled& call = push(Kind::Call);
    call.value = operands[0]->is(Kind::Global) ? operands[0]->value : Value("a computed function");
    // TorchScript gives an enum its value without a tuple round it.
    call.arguments = operands[1]->is(Kind::Tuple)
                         ? operands[1]
                         : &parts_.emplace_back(Pickled{Kind::Tuple, {}, {operands[1]}});
  }

  void recall(std::uint32_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) malformed("it refers to a value that it has not made");
    stack_.push_back(found->second);
  }

  void step(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case Protocol: take(1); break;
      case Frame: take(sizeof(std::uint64_t)); break;
      case Mark: marks_.push_back(stack_.size()); break;
      case Pop: pop(); break;
      case PopMark: pop_to_mark(); break;

      case None: push(Value()); break;
      case True:
      case False: push(opcode == True); break;
      case Int: push(number<std::int32_t>()); break;
      case Int1: push(number<std::uint8_t>()); break;
      case Int2: push(number<std::uint16_t>()); break;
      case Long1: push_long(counted<std::uint8_t>()); break;
      case Float: push(std::bit_cast<double>(__builtin_bswap64(number<std::uint64_t>()))); break;
      case Text:
      case OldText: push(counted<std::uint32_t>()); break;
      case Text1:
      case OldText1: push(counted<std::uint8_t>()); break;
      case Bytes:
      case Bytes1:
      case ByteArray8:
        take(opcode == Bytes1  ? number<std::uint8_t>()
             : opcode == Bytes ? number<std::uint32_t>()
                               : number<std::uint64_t>());
        [[fallthrough]];
      case EmptySet: push(Kind::Other); break;

      case EmptyTuple: push(Kind::Tuple); break;
      case Tuple: push(Kind::Tuple, pop_to_mark()); break;
      case Tuple1: push(Kind::Tuple, pop(1)); break;
      case Tuple2: push(Kind::Tuple, pop(2)); break;
      case Tuple3: push(Kind::Tuple, pop(3)); break;
      case EmptyList: push(Kind::List); break;
      case Append: add(Kind::List, pop(1)); break;
      case Appends: add(Kind::List, pop_to_mark()); break;
      case EmptyDict: push(Kind::Dict); break;
      case SetItem: add(Kind::Dict, pop(2)); break;
      case SetItems: add(Kind::Dict, pop_to_mark()); break;
      case AddItems: add(Kind::Other, pop_to_mark()); break;
      case FrozenSet: push(Kind::Other, pop_to_mark()); break;

      case Put1: memo_[number<std::uint8_t>()] = &top(); break;
      case Put: memo_[number<std::uint32_t>()] = &top(); break;
      case Memoize: memo_.emplace(memo_.size(), &top()); break;
      case Get1: recall(number<std::uint8_t>()); break;
      case Get: recall(number<std::uint32_t>()); break;

      case Global: {
        const std::string_view module = line();
        push_global(module, line());
        break;
      }
      case StackGlobal: {
        const Items names = pop(2);
        push_global(names[0]->text(), names[1]->text());
        break;
      }
      case Reduce:
      case NewObject: push_call(pop(2)); break;
      case NewObjectEx: push_call(pop(3)); break;
      case Build: {
        const Pickled* state = pop();
        if (!top().is(Kind::Call)) malformed("a state goes to no object");
        top().state = state;
        break;
      }
      case PersistentId: push(Kind::Persistent, pop(1)); break;
      default: malformed(fmt::format("opcode 0x{:02x} is unknown", static_cast<int>(opcode)));
    }
  }

  std::string_view bytes_;
  std::string_view rest_;
  std::deque<Pickled>& parts_;
  std::vector<Pickled*> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint32_t, Pickled*> memo_;
};

}  // namespace

std::string_view Pickled::name() const {
  return is(Kind::Global) || is(Kind::Call) ? std::string_view(text()) : "";
}

const Pickled& Pickled::operator[](std::size_t item) const {
  if (item >= items.size()) fail("", "expected a tuple of at least {} items", item + 1);
  return *items[item];
}

const Pickled& Pickled::argument(std::size_t position) const {
  if (arguments == nullptr || position >= arguments->items.size()) {
    fail("", "expected a call of '{}' with at least {} arguments", name(), position + 1);
  }
  return *arguments->items[position];
}

Pickle::Pickle(std::string_view bytes) { root = Reader(bytes, parts).read(); }

const Pickled& untagged(const Pickled& part) {
  const std::string_view name = part.name();
  const bool is_wrapper = name == "torch.jit._pickle.restore_type_tag" ||
                          (name.starts_with("torch.jit._pickle.build_") && name.ends_with("list"));
  return is_wrapper ? part.argument(0) : part;
}

}  // namespace braze::archive
