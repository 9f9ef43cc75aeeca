#include "workload/transformer.hpp"

#include <random>

#include "support/catch.hpp"
#include "workload/examples.hpp"

namespace faultline::test {
namespace {

using workload::Transformer;

TransformerSpec small_transformer() {
  TransformerSpec spec;
  spec.layers = 1;
  spec.hidden = 256;
  spec.heads = 4;
  spec.sequence = 4096;
  spec.vocabulary = 1000;
  return spec;
}

TEST_CASE("a query sees as many keys as its mask lets through", "[workload]") {
  std::mt19937 random(18);
  for (int trial = 0; trial < 40; ++trial) {
    TransformerSpec spec = small_transformer();
    const auto reach = std::int64_t{128} << (random() % 7);  // up to two sequences
    const auto mask = random() % 3;
    (mask == 0 ? spec.window : mask == 1 ? spec.attention_chunk : spec.top_keys) = reach;
    double all = 0;
    double most = 0;
    for (std::int64_t query = 0; query < *spec.sequence; ++query) {
      const auto seen =
          static_cast<double>(mask == 1 ? query % reach + 1 : std::min(query + 1, reach));
      all += seen;
      most = std::max(most, seen);
    }
    const workload::Attention attention = *Transformer(spec).kinds.at(0).attention;
    CAPTURE(mask, reach);
    CHECK(attention.keys == most);
    // The model leaves out half of the diagonal.
    CHECK(std::abs(attention.causal_keys - all / 4096) <= 0.5);
  }
}

TEST_CASE("only attention without a window costs more in a longer sequence", "[workload]") {
  const auto growth = [](TransformerSpec spec) {
    const double before = Transformer(spec).flops_per_token();
    spec.sequence = *spec.sequence + 1000;
    return Transformer(spec).flops_per_token() - before;
  };
  TransformerSpec spec = small_transformer();
  CHECK(growth(spec) == 12 * 256 * 1000);
  spec.window = 512;
  CHECK(growth(spec) == 0);
  spec.key_stride = 8;
  CHECK(growth(spec) == 12 * 256 * 1000 / 8.0);
  spec.top_keys = 64;
  spec.index_size = 32;
  CHECK(growth(spec) == 6 * 32 * 1000 / 8.0);
  spec = small_transformer();
  spec.recurrence = RecurrenceKind::delta;
  spec.state_heads = 4;
  CHECK(growth(spec) == 0);
}

TEST_CASE("a pattern's size and FLOPs are the sums over its layers", "[workload]") {
  std::map<char, LayerSpec> kinds;
  kinds['a'].window = 128;
  kinds['b'].recurrence = RecurrenceKind::mamba2;
  kinds['b'].state_heads = 8;
  kinds['b'].mlp = MlpKind::none;
  kinds['c'].experts = 8;
  kinds['c'].active_experts = 2;
  kinds['d'].tied_weights = true;
  kinds['e'].attention = false;
  kinds['e'].mlp = MlpKind::none;
  const auto model_of = [&](const std::string& pattern, std::int64_t layers) {
    TransformerSpec spec = small_transformer();
    spec.kinds = kinds;
    spec.pattern = pattern;
    spec.layers = layers;
    return Transformer(spec);
  };
  const Transformer empty = model_of("e", 1);
  CHECK(empty.parameters() == 1000 * 256 + 256);
  std::mt19937 random(18);
  for (int trial = 0; trial < 40; ++trial) {
    std::string pattern(1 + random() % 6, ' ');
    for (char& letter : pattern) letter = static_cast<char>('a' + random() % 4);
    const std::size_t layers = 1 + random() % 20;
    const Transformer whole = model_of(pattern, static_cast<std::int64_t>(layers));
    for (const auto figure : {&Transformer::parameters, &Transformer::active_parameters,
                              &Transformer::flops_per_token}) {
      double sum = (empty.*figure)();
      for (std::size_t layer = 0; layer < layers; ++layer) {
        const Transformer one = model_of({pattern[layer % pattern.size()]}, 1);
        sum += (one.*figure)() - (empty.*figure)();
      }
      CAPTURE(pattern, layers);
      CHECK((whole.*figure)() == sum);
    }
  }
}

TEST_CASE("multi-token prediction is trained but is not in the model's size", "[workload]") {
  const auto deepseek = [](std::int64_t layers, std::int64_t modules) {
    TransformerSpec spec = shipped("deepseek-v3-like").workload->model;
    spec.layers = layers;
    spec.mtp_layers = modules;
    return Transformer(spec);
  };
  CHECK(deepseek(61, 1).parameters() == deepseek(61, 0).parameters());
  CHECK(deepseek(61, 1).active_parameters() == deepseek(61, 0).active_parameters());
  CHECK(deepseek(61, 1).mtp_parameters() == near(11.5e9, 0.02));  // as its authors state
  const double projection_and_output = (2 * 7168.0 + 129280) * 7168;
  CHECK(deepseek(61, 2).flops_per_token() ==
        near(deepseek(63, 0).flops_per_token() + 2 * 6 * projection_and_output, 1e-12));
}

}  // namespace
}  // namespace faultline::test
