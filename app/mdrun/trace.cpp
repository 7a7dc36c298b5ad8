#include "app/mdrun/trace.hpp"

#include <fmt/format.h>

#include <map>

namespace lockstep::mdrun {

// Every name here is Lockstep's own, so nothing needs escaping; a JSON tree would take ten times the memory.
std::string formatTrace(const RankLayout& ranks, const RunResult& result) {
    std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
    const auto out = std::back_inserter(text);
    for (int rank = 0; rank < std::ssize(result.traceByRank); ++rank) {
        fmt::format_to(
            out, R"json({}{{"ph":"M","name":"process_name","pid":{},"args":{{"name":"Rank {} ({})"}}}})json",
            rank == 0 ? "\n" : ",\n", rank + 1, rank, ranks.isPmeRank(rank) ? "PME" : "PP");
        std::map<std::string, std::size_t> tracks;
        for (const TraceEvent& event : result.traceByRank[rank]) {
            const PhaseLabel& label = labelOf(event.phase);
            const bool isMessage = event.peer >= 0;
            const std::string name =
                isMessage ? fmt::format("{} messages to rank {}", label.track, event.peer)
                          : fmt::format("{} {}", event.side == Side::Device ? "GPU" : "CPU", label.track);
            const auto [track, isNew] = tracks.try_emplace(name, tracks.size() + 1);
            const std::string where =
                fmt::format(R"("pid":{},"tid":{})", rank + 1, 1000 * (rank + 1) + track->second);
            if (isNew) {
                fmt::format_to(out, R"({}{{"ph":"M","name":"thread_name",{},"args":{{"name":"{}"}}}})", ",\n",
                               where, name);
            }
            fmt::format_to(
                out,
                R"({}{{"ph":"X","name":"{}","cat":"{}",{},"ts":{:.3f},"dur":{:.3f},"args":{{"step":{}{}}}}})",
                ",\n", label.name, isMessage ? "message" : label.kind, where,
                std::max(event.start, 0.0) * 1e6, event.duration * 1e6, event.step,
                isMessage ? fmt::format(R"(,"bytes":{})", event.bytes) : "");
        }
    }
    return text + "\n]}\n";
}

}  // namespace lockstep::mdrun
