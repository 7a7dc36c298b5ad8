#include "app/host/failure.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <sstream>

namespace lockstep {
namespace {

constexpr std::size_t kLongestMessage = 400, kLongestGuess = 300;

std::string messageIn(const std::string& output) {
    // GROMACS's error stands between a paragraph that names the program and a pointer to its website.
    const std::string text = output.substr(0, output.find("For more information and tips"));
    const std::size_t heading = text.find("\n\n", text.rfind("\nProgram:"));
    if (text.size() < output.size() && heading != std::string::npos) {
        return text.substr(heading, kLongestMessage);
    }
    constexpr std::string_view kOpening = "lockstep: ";
    if (const std::size_t at = text.find(kOpening); at != std::string::npos) {
        return text.substr(at + kOpening.size(), kLongestMessage);
    }
    // Other output says most in its last lines.
    return text.substr(text.size() - std::min(text.size(), kLongestGuess));
}

}  // namespace

std::string describeFailure(const ProcessResult& process) {
    if (process.timedOut) {
        return "it did not end in time";
    }
    const std::string message = messageIn(process.output);
    std::istringstream stream(message.substr(0, message.find("\n====")));  // MPICH's launcher adds a banner.
    const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
    return fmt::format("exit code {}{}{}", process.code, words.empty() ? "" : ": ", fmt::join(words, " "));
}

}  // namespace lockstep
