#pragma once

#include <string>

#include <runnel/exchange/request.hpp>

namespace runnel::detail {

/// Appends what a request adds to its conversation, as elements of a JSON array that `out` has
/// open: the function results, then the files and the prompt.
void append_input(std::string& out, const request& asked);

/// Appends a comma, unless `out` ends in an opening bracket.
void separate(std::string& out);

}  // namespace runnel::detail
