#include "kernels/pme/listed_source.hpp"

#include <algorithm>
#include <utility>

#include "kernels/device/launch.hpp"

namespace lockstep {

ListedSource::ListedSource(const Stream& stream, std::unique_ptr<MeshSource> plain,
                           std::vector<std::unique_ptr<MeshSource>> byGrid)
    : stream_(stream), plain_(std::move(plain)), byGrid_(std::move(byGrid)) {}

void ListedSource::setAtoms(MeshAtoms atoms) {
    all_ = atoms;
    plain_->setAtoms(atoms);
}

void ListedSource::setListedCharges(const std::vector<ListedCharge>& charges) {
    count_ = static_cast<int>(charges.size());
    charges_.reserve(stream_, count_);
    positions_.reserve(stream_, count_);
    forces_.reserve(stream_, count_);
    stream_.copy(charges_.data(), charges.data(), count_);
    stream_.synchronize();

    lists_.clear();
    for (int grid = 0; grid < std::ssize(byGrid_); ++grid) {
        if (const auto run = std::ranges::equal_range(charges, grid, {}, &ListedCharge::grid); !run.empty()) {
            const List list{byGrid_[grid].get(), static_cast<int>(run.begin() - charges.begin()),
                            static_cast<int>(run.size())};
            list.source->setAtoms(listedAtoms(list.first, list.count));
            lists_.push_back(list);
        }
    }
}

void ListedSource::copyPositions() const {
    launch(stream_, count_, CopyListedPosition{charges_.data(), all_, listedAtoms(0, count_)});
}

void ListedSource::regroup() {
    plain_->regroup();
    copyPositions();
    for (const List& list : lists_) {
        list.source->regroup();
    }
}

void ListedSource::spread() {
    plain_->spread();
    copyPositions();
    for (const List& list : lists_) {
        list.source->spread();
    }
}

void ListedSource::gather() {
    plain_->gather();
    for (const List& list : lists_) {
        list.source->gather();
        launch(stream_, list.count,
               ReturnListedForce{charges_.data() + list.first, all_, listedAtoms(list.first, list.count)});
    }
}

}  // namespace lockstep
