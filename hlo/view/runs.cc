#include "hlo/view/runs.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"

namespace hlopipe {
namespace {

// The copies after the first must have this many symbols together.
constexpr int64_t kMinRepeated = 12;
// A match of this length is worth following even if it is less than a period.
constexpr int64_t kMinPartialMatch = 24;
// The copies of a shorter period must be exact.
constexpr int64_t kMinInexactPeriod = 8;
// A period shows as the distance between equal phrases, of a length at which
// some phrase comes only once in each copy.
constexpr int64_t kPhraseLengths[] = {1, 8, 64};
constexpr int64_t kStepsPerSymbol = 64;

int64_t Modulo(int64_t value, int64_t period) {
  return (value % period + period) % period;
}

// The copies at the ends may lack a quarter of a period, and after many whole
// ones just under half: a schedule mixes the outermost layer with other work.
int64_t CountOfCopies(int64_t span, int64_t period) {
  constexpr int64_t kMany = 8;
  if (period < kMinInexactPeriod) return span / period;
  return (span + (span < kMany * period ? period / 4 : (period - 1) / 2)) /
         period;
}

// The `matched` symbols from `start` on come again `period` later.
struct Seed {
  bool is_whole() const { return matched >= period; }
  bool is_promising() const {
    return matched >= (is_whole() ? 1 : kMinPartialMatch);
  }

  int64_t start;
  int64_t period;
  int64_t matched;
};

// The symbol at `position` would be at `ideal` if all copies were exact.
struct Match {
  int64_t position;
  int64_t ideal;
};

class RunFinder {
 public:
  RunFinder(absl::Span<const int32_t> symbols, CutCosts cut_costs)
      : symbols_(symbols),
        size_(std::ssize(symbols)),
        cut_costs_(cut_costs),
        taken_(size_) {}

  std::vector<RunBounds> Find() && {
    std::vector<Seed> seeds = FindSeeds();
    absl::c_sort(seeds, [](const Seed& a, const Seed& b) {
      return std::tuple(b.is_whole(), b.matched, a.start, a.period) <
             std::tuple(a.is_whole(), a.matched, b.start, b.period);
    });
    std::vector<RunBounds> runs;
    steps_left_ = kStepsPerSymbol * size_;
    for (const Seed& found : seeds) {
      if (steps_left_ < 0) break;
      const Seed seed = FreePartOf(found);
      if (!seed.is_promising()) continue;
      RunBounds run = Cut(seed, Align(seed));
      if (run.empty()) continue;
      std::fill(taken_.begin() + run.front(), taken_.begin() + run.back(),
                true);
      runs.push_back(std::move(run));
    }
    absl::c_sort(runs);
    return runs;
  }

 private:
  using Phrase = std::array<int32_t, 3>;
  // Where a period has each phrase, counted in the direction of a walk.
  using Places = absl::flat_hash_map<Phrase, std::vector<int64_t>>;

  struct Skip {
    int64_t extra;    // Symbols that the pattern lacks.
    int64_t missing;  // Symbols of the pattern that are not there.
  };

  std::vector<Seed> FindSeeds() {
    std::vector<Seed> seeds;
    // By period: the end of its last match, so that none is followed twice.
    std::vector<int64_t> followed(size_);
    for (const int64_t length : kPhraseLengths) {
      steps_left_ = kStepsPerSymbol * size_;
      absl::c_fill(followed, 0);
      absl::flat_hash_map<absl::Span<const int32_t>, int64_t> last_seen;
      for (int64_t i = 0; i + length <= size_ && steps_left_ >= 0; ++i) {
        const int64_t period =
            i -
            std::exchange(last_seen.try_emplace(symbols_.subspan(i, length), i)
                              .first->second,
                          i);
        if (period == 0 || i < followed[period]) continue;
        int64_t begin = i, end = i;
        while (end < size_ && symbols_[end] == symbols_[end - period]) ++end;
        while (begin > period &&
               symbols_[begin - 1] == symbols_[begin - 1 - period])
          --begin;
        steps_left_ -= end - begin;
        followed[period] = end;
        const Seed seed = {begin - period, period, end - begin};
        if (seed.matched >= kMinInexactPeriod && seed.is_promising())
          seeds.push_back(seed);
      }
    }
    return seeds;
  }

  bool IsFree(int64_t position) const {
    return position >= 0 && position < size_ && !taken_[position];
  }

  // Its longest stretch that no run has taken.
  Seed FreePartOf(const Seed& seed) {
    Seed best = {seed.start, seed.period, 0};
    const int64_t end = seed.start + seed.period + seed.matched;
    for (int64_t i = seed.start, start = i; i < end; ++i, --steps_left_) {
      if (taken_[i]) {
        // A partial match needs all of its first period.
        if (!seed.is_whole()) return best;
        start = i + 1;
      } else if (i + 1 - start - seed.period > best.matched) {
        best = {start, seed.period, i + 1 - start - seed.period};
      }
    }
    return best;
  }

  // The pattern is the seed's first period, repeated for ever both ways.
  int32_t PatternAt(const Seed& seed, int64_t ideal) const {
    return symbols_[seed.start + Modulo(ideal - seed.start, seed.period)];
  }

  // All symbols around the seed that follow its pattern, in order.
  std::vector<Match> Align(const Seed& seed) {
    std::vector<Match> matches = Walk(seed, seed.start - 1, -1);
    absl::c_reverse(matches);
    const std::vector<Match> ahead = Walk(seed, seed.start, 1);
    matches.insert(matches.end(), ahead.begin(), ahead.end());
    return matches;
  }

  // Follows the pattern across differences, and ends where matches outweighed
  // them most.
  std::vector<Match> Walk(const Seed& seed, int64_t from, int64_t direction) {
    Places places;
    for (int64_t i = 0; i < seed.period; ++i) {
      const auto at = [&](int64_t offset) {
        return PatternAt(seed, direction * (i + offset));
      };
      places[{at(0), at(1), at(2)}].push_back(i);
    }
    steps_left_ -= seed.period;

    std::vector<Match> matches;
    int64_t score = 0, best_score = 0, best_size = 0;
    Match next = {from, from};
    while (IsFree(next.position) && score > best_score - seed.period) {
      Skip skip = {1, 1};
      if (symbols_[next.position] == PatternAt(seed, next.ideal)) {
        matches.push_back(next);
        if (++score > best_score) {
          best_score = score;
          best_size = std::ssize(matches);
        }
      } else if (const std::optional<Skip> found =
                     Resume(seed, places, next, direction)) {
        skip = *found;
        score -= 1 + skip.extra / 2 + skip.missing;
      } else {
        break;
      }
      --steps_left_;
      next.position += direction * skip.extra;
      next.ideal += direction * skip.missing;
    }
    matches.resize(best_size);
    return matches;
  }

  // The least that must be skipped for a phrase to match again.
  std::optional<Skip> Resume(const Seed& seed, const Places& places, Match at,
                             int64_t direction) {
    if (seed.period < kMinInexactPeriod) return std::nullopt;
    const int64_t expected = Modulo(direction * at.ideal, seed.period);
    std::optional<Skip> best;
    for (int64_t extra = 0, limit = seed.period; extra < limit; ++extra) {
      --steps_left_;
      const int64_t position = at.position + direction * extra;
      if (!IsFree(position + direction) || !IsFree(position + 2 * direction))
        break;
      const auto found =
          places.find(Phrase{symbols_[position], symbols_[position + direction],
                             symbols_[position + 2 * direction]});
      if (found == places.end()) continue;
      const auto place = absl::c_lower_bound(found->second, expected);
      const int64_t missing = Modulo(
          (place == found->second.end() ? found->second[0] : *place) - expected,
          seed.period);
      if (missing > seed.period / 4 || extra + missing >= limit) continue;
      best = {extra, missing};
      limit = extra + missing;
    }
    return best;
  }

  // Empty if too little repeats.
  RunBounds Cut(const Seed& seed, absl::Span<const Match> matches) const {
    const int64_t period = seed.period;
    const int64_t span = matches.back().ideal + 1 - matches.front().ideal;
    const int64_t count = CountOfCopies(span, period);
    if (count < (seed.is_whole() ? 2 : 3) ||
        (count - 1) * period < kMinRepeated)
      return {};

    const std::vector<int64_t> costs = cut_costs_(seed.start, period);
    const auto cost = [&](int64_t ideal) {
      return costs[Modulo(ideal - seed.start, period)];
    };
    const int64_t slack = span - count * period;
    const int64_t first = matches.front().ideal;
    int64_t start = first;
    for (int64_t shift = std::min<int64_t>(slack, 0);
         shift <= std::max<int64_t>(slack, 0); ++shift) {
      if (cost(first + shift) < cost(start)) start = first + shift;
    }

    const auto match_from = [&](int64_t ideal) {
      return absl::c_partition_point(
          matches, [&](const Match& match) { return match.ideal < ideal; });
    };
    RunBounds run;
    for (int64_t copy = 0; copy < count; ++copy)
      run.push_back(match_from(start + copy * period)->position);
    run.push_back((match_from(start + count * period) - 1)->position + 1);
    return run;
  }

  const absl::Span<const int32_t> symbols_;
  const int64_t size_;
  const CutCosts cut_costs_;
  std::vector<bool> taken_;
  int64_t steps_left_ = 0;
};

}  // namespace

std::vector<RunBounds> FindRuns(absl::Span<const int32_t> symbols,
                                CutCosts cut_costs) {
  if (std::ssize(symbols) <= kMinRepeated) return {};
  return RunFinder(symbols, cut_costs).Find();
}

}  // namespace hlopipe
