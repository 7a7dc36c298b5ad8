// NVML, NVIDIA's management library. It is loaded at run time, so that the build does not need it.
#pragma once

#include <array>
#include <string>

namespace lockstep {

/// Keeps NVML initialised while it exists. Callers name the functions, and must pass their exact types.
class Nvml {
public:
    using Device = void*;

    explicit Nvml(const std::string& library = "libnvidia-ml.so.1");
    ~Nvml();
    Nvml(const Nvml&) = delete;
    Nvml& operator=(const Nvml&) = delete;

    /// Empty if NVML can be used. Otherwise every call fails.
    [[nodiscard]] const std::string& whyUnusable() const { return whyUnusable_; }

    /// Whether the function exists and succeeds. Old drivers, containers and MIG refuse many.
    template <class... Arguments>
    bool call(const char* name, Arguments... arguments) const {
        const auto function = reinterpret_cast<int (*)(Arguments...)>(find(name));
        return function != nullptr && function(arguments...) == 0;
    }

    /// What the function writes to its last argument, or zeros.
    template <class Answer, class... Arguments>
    Answer ask(const char* name, Arguments... arguments) const {
        Answer answer{};
        return call(name, arguments..., &answer) ? answer : Answer{};
    }

    template <class... Arguments>
    std::string askText(const char* name, Arguments... arguments) const {
        constexpr unsigned kLongest = 96;
        std::array<char, kLongest + 1> text{};
        return call(name, arguments..., text.data(), kLongest) ? text.data() : "";
    }

private:
    [[nodiscard]] void* find(const char* name) const;

    void* library_;
    std::string whyUnusable_;
};

/// The version of NVIDIA's driver, such as "580.65.06". Empty if there is none.
std::string driverVersion();

}  // namespace lockstep
