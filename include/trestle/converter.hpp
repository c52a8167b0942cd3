#pragma once

namespace trestle {

/// Specialise this to store a type of your own as one that trestle knows, with
///
///     static Stored store(const T&);
///     static T load(Stored);
///
/// A partial specialisation serves a container template. Keys, conditions and updates work on the
/// stored form. Whatever either function throws is reported with the field's name.
template <class T>
struct converter;

}  // namespace trestle
