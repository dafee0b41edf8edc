#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace runnel {

template <class Signature>
class function_ref;

/// Refers to a function or function object without owning it, as C++26's `std::function_ref` does.
template <class Result, class... Args>
class function_ref<Result(Args...)> {
 public:
  template <class F>
    requires(!std::same_as<std::remove_cvref_t<F>, function_ref> &&
             std::is_invocable_r_v<Result, F&, Args...>)
  function_ref(F&& function) noexcept
      : object_(reinterpret_cast<const void*>(std::addressof(function))),
        call_([](const void* object, Args... args) -> Result {
          auto& callee = *reinterpret_cast<std::remove_reference_t<F>*>(const_cast<void*>(object));
          return static_cast<Result>(callee(std::forward<Args>(args)...));
        }) {}

  Result operator()(Args... args) const { return call_(object_, std::forward<Args>(args)...); }

 private:
  const void* object_;
  Result (*call_)(const void*, Args...);
};

}  // namespace runnel
