#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace trestle::detail {

template <class Signature>
class function_ref;

/// A callback parameter that never allocates. It must not outlive the callable.
template <class Result, class... Args>
class function_ref<Result(Args...)> {
 public:
  template <class Callable>
    requires(!std::is_same_v<std::remove_cvref_t<Callable>, function_ref> &&
             std::is_invocable_r_v<Result, Callable&, Args...>)
  function_ref(Callable&& callable) noexcept  // NOLINT(bugprone-forwarding-reference-overload)
      : callable_{const_cast<void*>(static_cast<const void*>(std::addressof(callable)))},
        call_{[](void* target, Args... args) -> Result {
          return static_cast<Result>((*static_cast<std::remove_reference_t<Callable>*>(target))(
              std::forward<Args>(args)...));
        }} {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  void* callable_;
  Result (*call_)(void*, Args...);
};

}  // namespace trestle::detail
