#include "app/compare/hash_trace.hpp"

namespace lockstep::compare {
namespace {

std::uint64_t hashOf(const Energies& energies) {
    Hash hash;
    for (const auto& [name, value] : energies.terms) {
        hash.add(value);
    }
    hash.add(energies.virial);
    return hash.value();
}

/// The hash includes the forces, so that a fault shows in its own step rather than in the next.
std::uint64_t hashOf(const Snapshot& state) {
    Hash hash;
    hash.add(state.hash());
    hash.addBytes(std::as_bytes(std::span(state.forces)));
    return hash.value();
}

double forceGap(const Snapshot& expected, const Snapshot& found, int atom) {
    return length(found.forces[atom].as<double>() - expected.forces[atom].as<double>());
}

}  // namespace

void HashTrace::add(const StepReport& report) {
    reached_ = report.work.step;
    if (report.energies == nullptr && report.snapshot == nullptr) {
        return;
    }
    const Hashes wanted = expected_ != nullptr && expected_->steps_.contains(reached_)
                              ? expected_->steps_.at(reached_)
                              : Hashes{};
    const auto note = [&](const auto* found, std::optional<std::uint64_t>& hash,
                          std::optional<std::uint64_t> wantedHash, auto& kept) {
        if (found == nullptr) {
            return;
        }
        hash = hashOf(*found);
        const bool differs = wantedHash && wantedHash != hash;
        if (!kept && (differs || expected_ == nullptr)) {
            kept = *found;
        }
        if (differs && !difference_) {
            difference_ = {agreed_, reached_};
        }
    };
    Hashes& hashes = steps_[reached_];
    note(report.energies, hashes.energies, wanted.energies, energies_);
    note(report.snapshot, hashes.state, wanted.state, state_);
    if (wanted.state && hashes.state) {
        agreed_ = reached_;  // Equal energies do not prove equal states.
    }
}

void HashTrace::markFailed() {
    if (difference_) {
        return;
    }
    difference_ = {agreed_, reached_ + 1};
    if (expected_ != nullptr && expected_->steps_.upper_bound(reached_) != expected_->steps_.end()) {
        difference_->last = expected_->steps_.upper_bound(reached_)->first;
    }
}

std::optional<AtomDifference> differingAtoms(const Snapshot& expected, const Snapshot& found) {
    AtomDifference difference{found.step};
    double largest = -1;
    for (int atom = 0; atom < std::ssize(found.positions); ++atom) {
        if (ticksBetween(expected.positions[atom], found.positions[atom]) == Int3{} &&
            expected.velocities[atom] == found.velocities[atom] &&
            expected.forces[atom] == found.forces[atom]) {
            continue;
        }
        if (const double gap = forceGap(expected, found, atom); ++difference.count == 1 || gap > largest) {
            largest = gap;
            difference.atom = atom + 1;
            difference.position = expected.positions[atom];
        }
    }
    return difference.count > 0 ? std::optional(difference) : std::nullopt;
}

std::string differingTerm(const Energies& expected, const Energies& found) {
    for (const auto& [name, value] : expected.terms) {
        if (found[name] != value) {
            return name;
        }
    }
    return {};
}

}  // namespace lockstep::compare
