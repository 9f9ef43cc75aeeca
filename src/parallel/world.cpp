#include "faultline/parallel/world.hpp"

#include <cstdlib>
#include <stdexcept>

namespace faultline {

void SingleRank::post(int /*to*/, std::string bytes) { posted_.push_back(std::move(bytes)); }

std::optional<World::Message> SingleRank::poll() {
  if (posted_.empty()) return std::nullopt;
  Message message{.from = 0, .bytes = std::move(posted_.front())};
  posted_.pop_front();
  return message;
}

void SingleRank::send(int /*to*/, const std::string& /*bytes*/) {
  throw std::logic_error("a single rank has no other rank to send to");
}

std::string SingleRank::receive(int /*from*/) {
  throw std::logic_error("a single rank has no other rank to receive from");
}

void SingleRank::abort(int status) { std::_Exit(status); }

}  // namespace faultline
